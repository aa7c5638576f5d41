package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

var _ = register(func(a *app) *cobra.Command {
	return group(operating, "job", "Run jobs, resume them and see how they went", a.jobRun(), a.jobResume(), a.jobList(), a.jobStatus())
})

func jobNames(p *dsl.Plan) []string {
	return collect(job.Jobs(p), func(f *dsl.Flow) string { return f.Name })
}

// withJob connects the site, and finds the job that args name, if they do.
func (a *app) withJob(ctx context.Context, how dsl.Options, args []string, do func(*host.Host, *dsl.Flow) error) (err error) {
	plan, err := a.load(how)
	if err != nil {
		return err
	}
	var flow *dsl.Flow
	if len(args) > 0 {
		if flow, err = plan.Flow(args[0]); err != nil {
			return err
		}
	}
	h, err := a.open(ctx, plan, host.Config{Traced: !how.Offline})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	return do(h, flow)
}

// jobLaunch is what job run and job resume share.
type jobLaunch struct {
	request job.Request
	params  []string
	json    bool
}

func (l *jobLaunch) flags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArrayVar(&l.params, "param", nil, "set a param, as `NAME=VALUE`; an empty value stands for its default")
	cmd.Flags().BoolVar(&l.json, "json", false, "print each run as one JSON object")
	return cmd
}

func (a *app) jobRun() *cobra.Command {
	var l jobLaunch
	cmd := &cobra.Command{
		Use: "run FLOW", Args: operands(1, 1), ValidArgsFunction: a.completeFirst(jobNames),
		Short: "Run a job to its end, and then any that it starts",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.launch(cmd.Context(), args, &l, "job run", (*job.Runner).Start)
		},
	}
	cmd.Flags().BoolVar(&l.request.Abandon, "abandon", false, "give up an unfinished run even though that loses records")
	return l.flags(cmd)
}

func (a *app) jobResume() *cobra.Command {
	var l jobLaunch
	var committed []string
	cmd := &cobra.Command{
		Use: "resume FLOW [RUN]", Args: operands(1, 2), ValidArgsFunction: a.completeFirst(jobNames),
		Short: "Go on with a run that failed or was stopped, by default the last",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if l.request.Number, err = runNumber(args); err != nil {
				return err
			}
			if l.request.Committed, err = admin.ParseCommitted(committed); err != nil {
				return fmt.Errorf("--committed %w", err)
			}
			return a.launch(cmd.Context(), args, &l, "job resume", (*job.Runner).Resume)
		},
	}
	cmd.Flags().StringSliceVar(&committed, "committed", nil, "the `THREADS` whose last commit happened, or none, where weir has said that it cannot tell")
	return l.flags(cmd)
}

// runNumber reads the operand after the flow. Zero is the last run.
func runNumber(args []string) (int, error) {
	if len(args) < 2 {
		return 0, nil
	}
	number, err := strconv.Atoi(args[1])
	if err != nil || number < 1 {
		return 0, fmt.Errorf("a run is known by its number, not %q", args[1])
	}
	return number, nil
}

func (a *app) launch(ctx context.Context, args []string, l *jobLaunch, action string, begin func(*job.Runner, context.Context, job.Request) (*store.Run, error)) error {
	return a.withJob(ctx, online, args, func(h *host.Host, flow *dsl.Flow) (err error) {
		request, jobs := l.request, h.Jobs()
		request.Flow, request.Progress = flow, new(job.Progress)
		request.By = job.ByHand + operator()
		if request.Params, err = job.ParseParams(flow, l.params); err != nil {
			return err
		}
		if err := h.Prepare(ctx); err != nil {
			return err
		}
		hide := a.showProgress(flow, request.Progress)
		run, err := begin(jobs, ctx, request)
		if hide(); err != nil {
			return err
		}
		detail := strings.Join(append([]string{"run " + strconv.Itoa(run.Number)}, l.params...), " ")
		err = h.Store.Audit(context.WithoutCancel(ctx), store.Change{Who: operator(), Action: action, Subject: flow.Path, Detail: detail})
		var failed error
		ended := func(flow *dsl.Flow, run *store.Run) {
			err = errors.Join(err, a.printRun(context.WithoutCancel(ctx), jobs, flow, run.Number, runView{json: l.json, failures: defaultFailures}))
			if run.Status != store.RunComplete {
				a.notef("To go on from its last checkpoint: weir job resume %s\nTo start afresh, as a rejected file needs: weir job run %[1]s", flow.Name)
				failed = failure
			}
		}
		if ended(flow, run); run.Status == store.RunInterrupted {
			return cmp.Or(err, failed)
		}
		followErr := jobs.Followers(ctx, run, ended)
		return cmp.Or(errors.Join(err, followErr), failed)
	})
}

// showProgress keeps one line on a terminal up to date, until the function that it returns is called.
func (a *app) showProgress(flow *dsl.Flow, progress *job.Progress) (hide func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	const clearLine = "\r\x1b[K"
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker, started := time.NewTicker(200*time.Millisecond), time.Now()
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				fmt.Fprintf(a.stderr, "%s%s %s\r", clearLine, flow.Name, progressLine(progress, time.Since(started)))
			case <-stop:
				fmt.Fprint(a.stderr, clearLine)
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

func progressLine(p *job.Progress, elapsed time.Duration) string {
	const width = 24
	turns, total := p.Turns.Load(), p.Total.Load()
	line := diag.Plural(turns, "item")
	if total > 0 {
		filled := int(min(turns, total) * width / total)
		line = fmt.Sprintf("%s%s %d/%d", strings.Repeat("█", filled), strings.Repeat("░", width-filled), turns, total)
	}
	if records := p.Records.Load(); records > 0 {
		line += ", " + diag.Plural(records, "record")
	}
	if failed := p.Failed.Load(); failed > 0 {
		line += fmt.Sprintf(", %d failed", failed)
	}
	return line + "  " + elapsed.Truncate(time.Second).String()
}
