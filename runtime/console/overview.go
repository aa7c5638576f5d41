package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/notify"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

var overviewPage = page{path: "{$}", section: "Overview", template: "overview", show: (*Console).overview, changes: flowChanges}

var flowChanges = changes{"pause": (*Console).pause, "resume": (*Console).resume}

var _ = addPages(overviewPage, page{path: "flows/{flow}", section: "Overview", template: "flow", show: (*Console).flow, changes: flowChanges})

const (
	// shownCauses is how many causes of errors the overview names.
	shownCauses = 5
	shownText   = 240
)

type overview struct {
	Taken                time.Time
	Concerns             []concern
	Queued, Parked, Rate int
	Diagrams             []liveDiagram
	Flows                []flowView
}

// concern is something that needs attention.
type concern struct {
	Tone          tone
	Title, Detail string
	Link, Advice  string
}

type flowView struct {
	*dsl.Flow
	Trigger string
	// Queue is nil unless the flow consumes, and State is then "" unless it is paused.
	Queue               *dsl.Queue
	State               engine.State
	Cause               string
	Pause               store.Pause
	Depth, Rate, Parked int
	IsJob               bool
}

type liveDiagram struct {
	*diagram
	Boxes []liveBox
	Tone  tone
}

type liveBox struct {
	box
	IsQueue, Busy bool
	Tone          tone
	Figures, Link string
	Parked        int
	LinkOfParked  string
}

// BadgeWidth fits the count of parked messages, in the style sheet's 11px monospace.
func (b liveBox) BadgeWidth() int { return 14 + len(diag.Number(b.Parked)+" parked")*67/10 }

// AllWell reports whether the concerns are at most for information.
func (o *overview) AllWell() bool { return len(o.Concerns) == 0 || o.Concerns[0].Tone == plain }

func (c *Console) overview(r *request) (any, error) {
	p := c.currentPulse(r.Context())
	o := &overview{Taken: p.taken, Parked: total(p.waiting)}
	for _, depth := range p.depths {
		o.Queued += depth
	}
	flows := c.flowViews(p)
	for _, flow := range c.Plan.Flows {
		if o.Rate += flows[flow].Rate; flow.Trigger != nil && !flows[flow].IsJob {
			o.Flows = append(o.Flows, flows[flow])
		}
	}
	for _, d := range c.diagrams {
		live := liveDiagram{diagram: d, Tone: plain}
		for _, b := range d.boxes {
			shown := p.liveBox(b, flows)
			if live.Boxes = append(live.Boxes, shown); shown.Parked > 0 {
				live.Tone = bad
			}
			live.Tone = slices.MinFunc([]tone{live.Tone, shown.Tone}, byUrgency)
		}
		o.Diagrams = append(o.Diagrams, live)
	}
	slices.SortStableFunc(o.Diagrams, func(a, b liveDiagram) int { return byUrgency(a.Tone, b.Tone) })
	o.Concerns = slices.Concat(c.outages(p), errorConcerns(p), c.flowConcerns(p, flows), mailConcerns(p))
	slices.SortStableFunc(o.Concerns, func(a, b concern) int { return byUrgency(a.Tone, b.Tone) })
	return o, nil
}

func byUrgency(a, b tone) int {
	order := []tone{bad, warn, plain, good}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

func total(groups []store.ErrorGroup) (n int) {
	for _, g := range groups {
		n += g.Count
	}
	return n
}

func (p *pulse) parked(matches func(*store.Error) bool) (n int) {
	for i := range p.waiting {
		if matches(&p.waiting[i].Newest) {
			n += p.waiting[i].Count
		}
	}
	return n
}

func (c *Console) flowViews(p *pulse) map[*dsl.Flow]flowView {
	views := map[*dsl.Flow]flowView{}
	for _, flow := range c.Plan.Flows {
		v := flowView{Flow: flow, Trigger: "by hand", Rate: c.rates[flow].lastMinute(), IsJob: job.IsJob(flow)}
		if v.Parked = p.parked(func(e *store.Error) bool { return e.Flow == flow.Path }); flow.Trigger != nil {
			v.Trigger = flow.Trigger.Kind.Keyword
		}
		if pause, paused := p.pauses[flow.Path]; paused {
			v.State, v.Pause = engine.Paused, pause
		}
		views[flow] = v
	}
	for _, status := range c.Flows() {
		v := views[status.Flow]
		v.Queue, v.State, v.Cause = trigger.Of(status.Flow).Queue, status.State, status.Cause
		v.Depth = p.depths[v.Queue]
		// The store knows of a pause, and of its end, a moment before the engine does.
		if _, paused := p.pauses[v.Path]; paused {
			v.State = engine.Paused
		} else if v.State == engine.Paused && p.pauses != nil {
			v.State = "resuming"
		}
		views[status.Flow] = v
	}
	return views
}

func (p *pulse) liveBox(b box, flows map[*dsl.Flow]flowView) liveBox {
	live := liveBox{box: b, IsQueue: b.queue != nil, Tone: plain}
	if b.queue != nil {
		live.Parked = p.parked(func(e *store.Error) bool { return e.Queue == b.Name })
		live.LinkOfParked = withQuery(link("errors"), "queue", b.Name)
		live.Link = withQuery(live.LinkOfParked, "status", "all")
		switch depth, counted := p.depths[b.queue]; {
		case !counted:
			live.Figures, live.Tone = "not reachable", warn
		case depth == 0:
			live.Figures = "empty"
		default:
			live.Figures, live.Busy = diag.Number(depth)+" queued", true
		}
		return live
	}
	flow := flows[b.flow]
	live.Link, live.Figures, live.Busy = link("flows", flow.Path), diag.Number(flow.Rate)+" a minute", flow.Rate > 0
	switch {
	case flow.IsJob:
		run := p.lastRuns[b.flow]
		live.Link, live.Figures = link("jobs", flow.Path), "job, "+cmp.Or(string(run.Status), "never run")
		live.Parked, live.LinkOfParked = flow.Parked, withQuery(link("errors"), "flow", flow.Path)
		if toneOf(run.Status) == bad {
			live.Tone = bad
		} else if flow.State == engine.Paused {
			live.Figures, live.Tone = "job, paused", warn
		}
	case flow.Queue != nil && flow.State != engine.Consuming:
		live.Figures, live.Tone = string(flow.State), toneOf(flow.State)
	}
	return live
}

// outages are the troubles of weir as a whole.
func (c *Console) outages(p *pulse) (concerns []concern) {
	causes := map[string]string{}
	for subject, err := range map[string]error{"broker": p.brokerErr, "store": p.storeErr} {
		if err != nil {
			causes[subject] = err.Error()
		}
	}
	for _, problem := range c.Problems() {
		causes[problem.Subject] = cmp.Or(problem.Cause, problem.Summary)
	}
	for _, outage := range [][2]string{
		{"broker", "The broker is not working, so messages are not moving"},
		{"store", "The store cannot be reached, so the figures here are incomplete"},
		{"weir", "weir has not finished starting"},
	} {
		if cause, is := causes[outage[0]]; is {
			concerns = append(concerns, concern{Tone: bad, Title: outage[1], Detail: sentence(cause) + " weir keeps trying, and loses nothing meanwhile."})
		}
	}
	return concerns
}

func errorConcerns(p *pulse) (concerns []concern) {
	for _, g := range p.waiting[:min(len(p.waiting), shownCauses)] {
		e := &g.Newest
		c := concern{
			Tone: toneOf(e.Status), Title: fmt.Sprintf("%s %s in %s", diag.Plural(g.Count, "message"), e.Status, cmp.Or(e.FlowName, e.Queue, e.ErrorQueue)),
			Detail: causeOf(g), Link: withQuery(link("errors"), "like", e.ID), Advice: "Look at them",
		}
		if g.Count == 1 {
			c.Link, c.Advice = link("errors", e.ID), "Look at it"
		}
		if e.Code == value.DVMMiss {
			c.Link, c.Advice = link("errors", e.ID), "Add the missing row"
		}
		concerns = append(concerns, c)
	}
	if rest := p.waiting[min(len(p.waiting), shownCauses):]; len(rest) > 0 {
		title := fmt.Sprintf("%s parked for %s", diag.Plural(total(rest), "more message"), diag.Plural(len(rest), "other cause"))
		concerns = append(concerns, concern{Tone: bad, Title: title, Link: link("errors"), Advice: "See all errors"})
	}
	if len(p.handled) > 0 {
		concerns = append(concerns, concern{
			Tone: plain, Title: diag.Plural(total(p.handled), "error") + " handled by policy in the last 24 hours",
			Detail: sentence("such as: " + store.Clip(p.handled[0].Newest.Text, shownText)), Link: withQuery(link("errors"), "status", "handled"), Advice: "See why",
		})
	}
	return concerns
}

func (c *Console) flowConcerns(p *pulse, flows map[*dsl.Flow]flowView) (concerns []concern) {
	for _, flow := range c.Plan.Flows {
		v, run := flows[flow], p.lastRuns[flow]
		switch {
		case v.State == engine.Paused && v.IsJob:
			detail := fmt.Sprintf("Paused by %s, %s. It starts no run by itself.", v.Pause.Who, ago(v.Pause.Time))
			concerns = append(concerns, concern{warn, v.Name + " is paused", detail, link("jobs", v.Path), "Open the job"})
		case v.State == engine.Paused:
			detail := fmt.Sprintf("Paused by %s, %s. Its queue has %s.", v.Pause.Who, ago(v.Pause.Time), diag.Plural(v.Depth, "message"))
			concerns = append(concerns, concern{warn, v.Name + " is paused", detail, link("flows", v.Path), "Open the flow"})
		case v.State == engine.Waiting && p.brokerErr == nil:
			concerns = append(concerns, concern{bad, v.Name + " cannot go on", sentence(v.Cause), link("flows", v.Path), "Open the flow"})
		}
		if toneOf(run.Status) == bad {
			title := fmt.Sprintf("Run %d of the job %s did not finish", run.Number, v.Name)
			concerns = append(concerns, concern{bad, title, store.Clip(run.Error, shownText), link("jobs", v.Path, strconv.Itoa(run.Number)), "Open the run"})
		}
	}
	return concerns
}

func mailConcerns(p *pulse) (concerns []concern) {
	for _, w := range p.watches {
		switch w.Status() {
		case notify.Halted:
			concerns = append(concerns, concern{warn, "An open task has halted the mails about " + w.FlowName, w.Task.Subject, link("notifications"), "See the task"})
		case notify.Failing:
			concerns = append(concerns, concern{warn, "Mails about " + w.FlowName + " are failing", store.Clip(w.Trouble, shownText), link("notifications"), "See notifications"})
		}
	}
	return concerns
}

func (c *Console) flow(r *request) (any, error) {
	flow, err := found(c.Plan.Flow(r.PathValue("flow")))
	if err != nil {
		return nil, err
	}
	const shownTrips = 20
	trips, err := c.Store.Trips(r.Context(), store.TripFilter{Flow: flow.Path}, shownTrips)
	return struct {
		flowView
		Trips []tripView
	}{c.flowViews(c.currentPulse(r.Context()))[flow], c.tripViews(trips)}, err
}

func (c *Console) pause(r *request) (string, error) {
	flow, err := c.Plan.Flow(r.PostForm.Get("flow"))
	if err == nil {
		err = admin.CheckPausable(flow)
	}
	if err != nil {
		return "", err
	}
	_, err = c.Store.Pause(r.Context(), flow.Path, r.user.Name)
	return flow.Name + " is paused. What comes for it waits.", err
}

func (c *Console) resume(r *request) (string, error) {
	flow, err := c.Plan.Flow(r.PostForm.Get("flow"))
	if err != nil {
		return "", err
	}
	_, err = c.Store.Resume(r.Context(), flow.Path, r.user.Name)
	return flow.Name + " is resumed.", err
}
