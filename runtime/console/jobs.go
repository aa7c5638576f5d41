package console

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

var _ = addPages(
	page{path: "jobs", section: "Jobs", template: "jobs", show: (*Console).allJobs},
	page{path: "jobs/{flow}", section: "Jobs", template: "job", show: (*Console).oneJob, changes: changes{
		"start": (*Console).startJob, "pause": (*Console).pause, "resume": (*Console).resume,
	}},
	page{path: "jobs/{flow}/{run}", section: "Jobs", template: "run", show: (*Console).oneRun, changes: changes{"resume": (*Console).resumeRun}},
)

// jobView is a job with one of its runs, whose Number is 0 if there is none.
type jobView struct {
	Flow     *dsl.Flow
	Run      job.Report
	Levels   []job.Level
	Schedule *trigger.Schedule
	Next     time.Time
	Watches  bool
	Pause    store.Pause // its Who is "" unless the job is paused
	// Turns of Total is the progress of a run that this console started. Total is 0 if it is not known.
	Turns, Total int64
	Runs         []store.Run
}

// Resumable reports whether the run has stopped short of its end.
func (v *jobView) Resumable() bool {
	return v.Run.Number > 0 && v.Run.Status.Unfinished() && v.Run.Status != store.RunRunning
}

// AsksCommitted reports whether only an operator can tell what the run's last commit did.
func (v *jobView) AsksCommitted() bool { return strings.Contains(v.Run.Error, "--committed") }

// Otherwise says what a param is if it is left empty.
func (v *jobView) Otherwise(param *dsl.Param) string {
	switch last := v.Run.Params.Get(param.Label); {
	case param.Keep && last != nil:
		return value.Show(last) + ", as last time"
	case param.Default == nil:
		return ""
	}
	constant, known := param.Default.Constant()
	if !known {
		return "worked out for each run"
	}
	text, _ := value.AsText(constant)
	return text
}

func (c *Console) jobView(ctx context.Context, flow *dsl.Flow, number, failures int) (_ *jobView, err error) {
	v := &jobView{Flow: flow, Schedule: trigger.ScheduleOf(flow), Watches: trigger.WatchOf(flow) != nil}
	if v.Schedule != nil {
		v.Next = v.Schedule.Next(time.Now())
	}
	pauses, err := c.Store.Pauses(ctx)
	if err != nil {
		return nil, err
	}
	v.Pause = pauses[flow.Path]
	if v.Run, err = c.jobs.Report(ctx, flow, number, failures); err != nil {
		return nil, err
	}
	if progress := c.launcher.progressOf(flow); progress != nil && progress.Run.Load() == int64(v.Run.Number) {
		v.Turns, v.Total = progress.Turns.Load(), progress.Total.Load()
	}
	v.Levels = c.levels.of(ctx, c.jobs, flow, v.Run)
	return v, nil
}

func (c *Console) allJobs(r *request) (any, error) {
	var views []*jobView
	for _, flow := range job.Jobs(c.Plan) {
		v, err := c.jobView(r.Context(), flow, 0, 0)
		if err != nil {
			return nil, err
		}
		views = append(views, v)
	}
	slices.SortStableFunc(views, func(a, b *jobView) int { return byUrgency(a.urgency(), b.urgency()) })
	return views, nil
}

func (v *jobView) urgency() tone {
	if v.Resumable() {
		return bad
	}
	return plain
}

// jobOf finds the job that the address names, and the number of its run, or 0.
func (c *Console) jobOf(r *request) (*dsl.Flow, int, error) {
	flow, err := found(c.Plan.Flow(r.PathValue("flow")))
	if err != nil {
		return nil, 0, err
	}
	if !slices.Contains(job.Jobs(c.Plan), flow) {
		return nil, 0, notFound{fmt.Errorf("the flow %s is not a job", flow.Name)}
	}
	if r.PathValue("run") == "" {
		return flow, 0, nil
	}
	number, _ := strconv.Atoi(r.PathValue("run"))
	runs, err := c.jobs.Runs(r.Context(), flow, number, 1)
	if err == nil && (number < 1 || len(runs) == 0) {
		err = notFound{fmt.Errorf("the job %s has no such run", flow.Name)}
	}
	return flow, number, err
}

func (c *Console) oneJob(r *request) (any, error) {
	flow, _, err := c.jobOf(r)
	if err != nil {
		return nil, err
	}
	v, err := c.jobView(r.Context(), flow, 0, 0)
	if err == nil {
		v.Runs, err = c.jobs.Runs(r.Context(), flow, 0, pageSize)
	}
	return v, err
}

func (c *Console) oneRun(r *request) (any, error) {
	flow, number, err := c.jobOf(r)
	if err != nil {
		return nil, err
	}
	return c.jobView(r.Context(), flow, number, pageSize)
}

func (c *Console) startJob(r *request) (string, error) {
	return c.launch(r, "job run", "Started", c.jobs.Start)
}

func (c *Console) resumeRun(r *request) (string, error) {
	return c.launch(r, "job resume", "Resumed", c.jobs.Resume)
}

func (c *Console) launch(r *request, action, did string, begin beginning) (string, error) {
	flow, number, err := c.jobOf(r)
	if err != nil {
		return "", err
	}
	asked := job.Request{Flow: flow, Number: number, By: job.ByHand + r.user.Name, Abandon: r.PostForm.Has("abandon")}
	var pairs []string
	for _, label := range flow.ParamLabels() {
		if text := r.PostForm.Get("param." + label); text != "" {
			pairs = append(pairs, label+"="+text)
		}
	}
	if asked.Params, err = job.ParseParams(flow, pairs); err != nil {
		return "", err
	}
	if asked.Committed, err = admin.ParseCommitted(strings.Fields(strings.ReplaceAll(r.PostForm.Get("committed"), ",", " "))); err != nil {
		return "", fmt.Errorf("the field for commits %w", err)
	}
	if number, err = c.launcher.launch(r.Context(), c.Log, begin, asked); err != nil {
		return "", err
	}
	r.next = link("jobs", flow.Path, strconv.Itoa(number))
	detail := strings.Join(append([]string{"run " + strconv.Itoa(number)}, pairs...), " ")
	return fmt.Sprintf("%s run %d of %s.", did, number, flow.Name), c.Store.Audit(r.Context(), store.Change{Who: r.user.Name, Action: action, Subject: flow.Path, Detail: detail})
}

// levelCache keeps a page that refreshes itself from running health steps, which may call outside, each time.
type levelCache struct {
	mu     sync.Mutex
	since  time.Time
	levels map[judged][]job.Level
}

type judged struct {
	flow            *dsl.Flow
	number, attempt int
	status          store.RunStatus
}

func (l *levelCache) of(ctx context.Context, jobs *job.Runner, flow *dsl.Flow, report job.Report) []job.Level {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > time.Minute {
		l.since, l.levels = time.Now(), map[judged][]job.Level{}
	}
	key := judged{flow, report.Number, report.Attempt, report.Status}
	levels, known := l.levels[key]
	if !known {
		if levels = jobs.Judge(ctx, flow, report); ctx.Err() == nil {
			l.levels[key] = levels
		}
	}
	return levels
}
