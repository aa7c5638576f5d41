package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// HealthKind is the health block.
var HealthKind = &block.Kind{
	Keyword: "health", Role: block.InFlow,
	Help: "Steps that judge a job whenever `weir job status` asks. The body is its run: `number`, `status`, `started`, `ended`, `done`, `dropped`, `failed` and `error`. " +
		"They leave `level` (Normal, Warning, Error or Disabled) and `reason`. If they fail, the level is Disabled.",
	Example: `health "on_time" {
  map { body = { level = body.status == "complete" ? "Normal" : "Error", reason = body.error } }
}`,
	New: func() any { return new(Health) },
}

// Health judges a job's runs.
type Health struct {
	block.Decl
	Steps block.Steps `weir:"steps,required"`
}

var levels = []string{"Normal", "Warning", "Error", "Disabled"}

// Level is what a Health made of a run.
type Level struct {
	Name   string `json:"name"`
	Level  string `json:"level"`
	Reason string `json:"reason"`
}

// Report is all that is known of one run.
type Report struct {
	store.Run
	Params   *value.Object
	Failures []store.RunFailure
	Files    []store.RunFile
}

// Summary tells of the run in one line.
func (r *Report) Summary(flow *dsl.Flow) string {
	if r.Number == 0 {
		return flow.Name + " has never run."
	}
	line := fmt.Sprintf("%s run %d %s: %d done", flow.Name, r.Number, r.Status, r.Done)
	if r.Dropped > 0 {
		line += fmt.Sprintf(", %d dropped", r.Dropped)
	}
	line += fmt.Sprintf(", %d failed", r.Failed)
	if r.Threads > 1 {
		line += fmt.Sprintf(", on %d threads", r.Threads)
	}
	if !r.Ended.IsZero() {
		line += fmt.Sprintf(", in %.1fs", r.Ended.Sub(r.Started).Seconds())
	}
	return line + "."
}

// Runs lists a job's runs, the newest first. One whose process has died shows as interrupted.
func (r *Runner) Runs(ctx context.Context, flow *dsl.Flow, number, limit int) ([]store.Run, error) {
	runs, err := r.Store.Runs(ctx, store.RunFilter{Flow: flow.Path, Number: number, Limit: limit})
	for i := 0; i < len(runs) && err == nil; i++ {
		if runs[i].Status == store.RunRunning {
			runs[i], err = r.checkAlive(ctx, runs[i])
		}
	}
	return runs, err
}

func (r *Runner) checkAlive(ctx context.Context, run store.Run) (store.Run, error) {
	if alive, err := r.Store.Locked(ctx, lockOf(run.Flow)); alive || err != nil {
		return run, err
	}
	// It may have ended in good order since it was read.
	again, err := r.Store.Runs(ctx, store.RunFilter{Flow: run.Flow, Number: run.Number, Limit: 1})
	if len(again) > 0 {
		run = again[0]
	}
	if run.Status == store.RunRunning {
		run.Status, run.Error = store.RunInterrupted, "its process ended without a word"
	}
	return run, err
}

// Report describes a run, or the last for number 0, with its first failed items. A job
// that has never run gives the zero Report.
func (r *Runner) Report(ctx context.Context, flow *dsl.Flow, number, failures int) (report Report, err error) {
	runs, err := r.Runs(ctx, flow, number, 1)
	if err != nil {
		return report, err
	}
	if len(runs) == 0 && number == 0 {
		return report, nil
	} else if len(runs) == 0 {
		return report, noRun(flow, number)
	}
	report.Run = runs[0]
	if report.Params, err = decodeObject(r.Plan, report.Run.Params); err != nil {
		return report, err
	}
	if report.Failures, err = r.Store.RunFailures(ctx, report.ID, failures); err != nil {
		return report, err
	}
	report.Files, err = r.Store.RunFiles(ctx, report.ID)
	return report, err
}

// Judge runs a job's health blocks on one of its runs. Nothing that they publish or remember takes effect.
func (r *Runner) Judge(ctx context.Context, flow *dsl.Flow, report Report) (found []Level) {
	facts := RunValue(flow, &report.Run)
	var ended value.Value
	if !report.Ended.IsZero() {
		ended = value.Time{Time: report.Ended}
	}
	for _, field := range []value.Field{
		{Name: "status", Value: value.Text(report.Status)}, {Name: "ended", Value: ended}, {Name: "error", Value: value.TextOrNull(report.Error)},
		{Name: "done", Value: value.Int(report.Done)}, {Name: "dropped", Value: value.Int(report.Dropped)}, {Name: "failed", Value: value.Int(report.Failed)},
	} {
		facts = facts.With(field.Name, field.Value)
	}
	for _, declared := range flow.Declared {
		health, ok := declared.(*Health)
		if !ok {
			continue
		}
		judge := &dsl.Flow{
			Decl: flow.Decl, Name: flow.Name, Effects: flow.Effects, Steps: health.Steps,
			Trigger: &block.Step{Impl: given{facts}}, Policy: &dsl.ErrorPolicy{Retry: &dsl.Retry{Attempts: 1}},
		}
		if report.Number == 0 {
			found = append(found, Level{health.Label, "Disabled", "there is no run to judge"})
			continue
		}
		names := map[string]value.Value{"run": facts, "param": report.Params}
		level, err := levelOf(executor.Run(ctx, r.Edges, executor.Input{Flow: judge, Message: &broker.Message{ID: report.ID}, Names: names}))
		if level.Name = health.Label; err != nil {
			level.Level, level.Reason = "Disabled", err.Error()
		}
		found = append(found, level)
	}
	return found
}

// given starts a flow with a value as its body.
type given struct{ body value.Value }

func (g given) Open(f *executor.Frame) error {
	f.Receive(executor.NewBody(g.body, json.Format{}))
	return nil
}

func levelOf(outcome executor.Outcome) (level Level, err error) {
	if outcome.Error != nil {
		return level, outcome.Error
	}
	if outcome.Status != executor.Done {
		return level, fmt.Errorf("its steps ended early: %s", outcome.Reason)
	}
	body, err := outcome.Body.Value()
	fields, _ := body.(*value.Object)
	level.Level, _ = value.AsText(fields.Get("level"))
	level.Reason, _ = value.AsText(fields.Get("reason"))
	if err == nil && !slices.Contains(levels, level.Level) {
		err = fmt.Errorf("its steps must leave a level that is one of %s, but it is %s", strings.Join(levels, ", "), value.Show(fields.Get("level")))
	}
	return level, err
}
