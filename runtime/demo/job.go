package demo

import (
	"context"
	"fmt"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

// shownFailures is how many of a run's failed items a story shows.
const shownFailures = 5

var _ = declare[runJob]("run_job", "Runs a job to its end, and shows how it went.")

type runJob struct {
	Flow   *dsl.Flow       `weir:"flow,required" help:"The job."`
	Params []string        `weir:"params" help:"Its params, each as NAME=VALUE."`
	Status store.RunStatus `weir:"status" default:"complete" oneof:"complete,failed" help:"How the run ends."`
	Done   *int            `weir:"done" min:"0" help:"Exactly how many items go through. By default, any number."`
}

func (a *runJob) play(ctx context.Context, p *player) error {
	params, err := job.ParseParams(a.Flow, a.Params)
	if err != nil {
		return err
	}
	words := []string{"job run", a.Flow.Name}
	for _, param := range a.Params {
		words = append(words, "--param", param)
	}
	p.command(words...)
	jobs := p.host.Jobs()
	run, err := jobs.Start(ctx, job.Request{Flow: a.Flow, Params: params, By: job.ByHand + operator})
	if err != nil {
		return err
	}
	report, err := jobs.Report(ctx, a.Flow, run.Number, shownFailures)
	if err != nil {
		return err
	}
	p.narrate(margin, report.Summary(a.Flow))
	for _, failed := range report.Failures {
		p.narrate(margin+margin, "Failed: "+failed.Text)
	}
	for _, level := range jobs.Judge(ctx, a.Flow, report) {
		p.narrate(margin+margin, strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", level.Level, level.Name, level.Reason), ": "))
	}
	if run.Status != a.Status || a.Done != nil && run.Done != *a.Done {
		return fmt.Errorf("the story did not expect this: %s %s", report.Summary(a.Flow), run.Error)
	}
	return p.host.SyncDVMs(ctx) // the job may have written to one
}
