package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	jsonformat "github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

const defaultFailures = 20

// runJSON is a run as --json prints it.
type runJSON struct {
	Flow      string    `json:"flow"`
	Number    int       `json:"run"`
	Status    string    `json:"status"`
	Attempts  int       `json:"attempts"`
	StartedBy string    `json:"started_by,omitempty"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Threads   int       `json:"threads"`
	Done      int       `json:"done"`
	Dropped   int       `json:"dropped"`
	Failed    int       `json:"failed"`
	Error     string    `json:"error,omitempty"`

	Next     time.Time          `json:"next,omitzero"`
	Paused   bool               `json:"paused,omitempty"`
	Params   json.RawMessage    `json:"params,omitempty"`
	Files    []store.RunFile    `json:"files,omitempty"`
	Failures []store.RunFailure `json:"failures,omitempty"`
	Health   []job.Level        `json:"health,omitempty"`
}

func runJSONOf(flow *dsl.Flow, r store.Run) runJSON {
	return runJSON{
		Flow: flow.Name, Number: r.Number, Status: cmp.Or(string(r.Status), "never run"), Attempts: r.Attempt, StartedBy: r.StartedBy,
		Started: r.Started, Ended: r.Ended, Threads: r.Threads, Done: r.Done, Dropped: r.Dropped, Failed: r.Failed, Error: r.Error,
	}
}

func (a *app) jobList() *cobra.Command {
	var asJSON bool
	var limit int
	cmd := &cobra.Command{
		Use: "list [FLOW]", Args: operands(0, 1), ValidArgsFunction: a.completeFirst(jobNames),
		Short: "List the jobs with their last runs, or the runs of one job",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withJob(cmd.Context(), withoutRows, args, func(h *host.Host, flow *dsl.Flow) error {
				if flow != nil {
					return a.listRuns(cmd.Context(), h.Jobs(), []*dsl.Flow{flow}, limit, asJSON)
				}
				return a.listRuns(cmd.Context(), h.Jobs(), job.Jobs(h.Plan), 1, asJSON)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	cmd.Flags().IntVar(&limit, "limit", 20, "the most runs of one job to list; 0 is all")
	return cmd
}

func (a *app) listRuns(ctx context.Context, jobs *job.Runner, flows []*dsl.Flow, limit int, asJSON bool) error {
	t := a.table()
	t.row("JOB", "RUN", "STATUS", "STARTED", "DONE", "FAILED", "NEXT")
	for _, flow := range flows {
		runs, err := jobs.Runs(ctx, flow, 0, limit)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			runs = []store.Run{{}}
		}
		paused, err := jobs.Paused(ctx, flow)
		if err != nil {
			return err
		}
		for i, run := range runs {
			row, next := runJSONOf(flow, run), any("-")
			if schedule := trigger.ScheduleOf(flow); i == 0 && paused {
				row.Paused, next = true, "paused"
			} else if i == 0 && schedule != nil {
				row.Next = schedule.Next(time.Now())
				next = orDash(row.Next)
			}
			if t.row(row.Flow, orDash(row.Number), row.Status, orDash(row.Started), row.Done, row.Failed, next); asJSON {
				if err := a.printJSON(row); err != nil {
					return err
				}
			}
		}
	}
	if asJSON {
		return nil
	}
	return t.Flush()
}

func orDash[T comparable](cell T) any {
	if cell == *new(T) {
		return "-"
	}
	return cell
}

// runView says how a run is printed.
type runView struct {
	json, detailed bool
	failures       int
}

func (a *app) jobStatus() *cobra.Command {
	view := runView{detailed: true}
	cmd := &cobra.Command{
		Use: "status [FLOW [RUN]]", Args: operands(0, 2), ValidArgsFunction: a.completeFirst(jobNames),
		Short: "Show a run, by default the last of each job: its params, files, failed items and health",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			number, err := runNumber(args)
			if err != nil {
				return err
			}
			return a.withJob(ctx, offline, args, func(h *host.Host, flow *dsl.Flow) error {
				if err := h.SyncDVMs(ctx); err != nil {
					return err
				}
				flows := []*dsl.Flow{flow}
				if flow == nil {
					flows = job.Jobs(h.Plan)
				}
				for _, flow := range flows {
					if err := a.printRun(ctx, h.Jobs(), flow, number, view); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&view.json, "json", false, "print one JSON object a line")
	cmd.Flags().IntVar(&view.failures, "failures", defaultFailures, "the most failed items to show")
	return cmd
}

func (a *app) printRun(ctx context.Context, jobs *job.Runner, flow *dsl.Flow, number int, view runView) error {
	report, err := jobs.Report(ctx, flow, number, max(view.failures, 0))
	if err != nil {
		return err
	}
	run := runJSONOf(flow, report.Run)
	run.Files, run.Failures = report.Files, report.Failures
	if view.detailed {
		run.Health = jobs.Judge(ctx, flow, report)
	}
	if view.json {
		if report.Params != nil {
			run.Params, _ = jsonformat.Format{}.Append(nil, report.Params) // a reference has no JSON form, and then they are left out
		}
		return a.printJSON(run)
	}
	fmt.Fprintln(a.stdout, diag.OneLine(report.Summary(flow)))
	t := a.table()
	if view.detailed && run.Number > 0 {
		t.row("  started", fmt.Sprintf("%s by %s, %s", run.Started.Format(time.RFC3339), run.StartedBy, diag.Plural(run.Attempts, "attempt")))
		var params []string
		for name, v := range report.Params.All() {
			params = append(params, name+"="+value.Show(v))
		}
		if len(params) > 0 {
			t.row("  params", strings.Join(params, " "))
		}
	}
	for _, level := range run.Health {
		t.row("  "+strings.ReplaceAll(level.Name, "_", " "), strings.TrimSuffix(level.Level+": "+level.Reason, ": "))
	}
	for _, file := range run.Files {
		t.row("  file", fmt.Sprintf("%s (%s, %s, in %s)", file.Name, diag.Plural(file.Records, "record"), diag.Plural(file.Size, "byte"), file.Connection))
	}
	for _, failed := range run.Failures {
		t.row("  failed", fmt.Sprintf("%s (%s)", failed.Text, strings.TrimSuffix(failed.Code+" at "+failed.At, " at ")))
	}
	if more := run.Failed - len(run.Failures); more > 0 {
		t.row("  failed", fmt.Sprintf("%d more; see weir errors list", more))
	}
	if run.Error != "" {
		t.row("  error", run.Error)
	}
	return t.Flush()
}
