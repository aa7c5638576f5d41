package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

var (
	storeUp         = newGauge("weir_store_up", "1 if the store answered this scrape.")
	errorsUnsettled = newGauge("weir_errors_unsettled", "Errors that are parked, held or being retried.", "flow", "status")
	oldestError     = newGauge("weir_errors_oldest_timestamp_seconds", "When a flow's oldest unsettled error arose.", "flow")
	mailsFailing    = newGauge("weir_notifications_failing", "Notifications whose last mail about a flow failed.")

	jobRuns        = total(newGauge("weir_job_runs_total", "Runs that a job has begun.", "flow"))
	jobStatus      = newGauge("weir_job_status", "1 for the status of a job's last run, and 0 for the others.", "flow", "status")
	jobItems       = newGauge("weir_job_items", "Items of a job's last run, as of its last checkpoint.", "flow", "outcome")
	jobStarted     = newGauge("weir_job_started_timestamp_seconds", "When a job's last run began.", "flow")
	jobDuration    = newGauge("weir_job_duration_seconds", "How long a job's last run took, or has taken so far.", "flow")
	jobLastSuccess = newGauge("weir_job_success_timestamp_seconds", "When a job's last complete run ended.", "flow")
	jobDue         = newGauge("weir_job_due_timestamp_seconds", "The first time in a job's schedule after its last run began.", "flow")
)

func storeProbe(e *engine.Engine, runner *job.Runner) *probe {
	jobs := job.Jobs(e.Plan)
	return &probe{up: storeUp, read: func(ctx context.Context) ([]prometheus.Metric, error) {
		metrics, err := readErrors(ctx, e)
		if err != nil {
			return nil, err
		}
		for _, flow := range jobs {
			ofJob, err := readJob(ctx, runner, flow)
			if err != nil {
				return nil, err
			}
			metrics = append(metrics, ofJob...)
		}
		watches, err := e.Store.WatchStates(ctx)
		failing := 0.0
		for _, watch := range watches {
			failing += oneIf(watch.Trouble != "")
		}
		return append(metrics, mailsFailing.of(failing)), err
	}}
}

// readErrors gives the flow "" to errors of no flow that the site has now: those
// that other programs parked, and those of a flow that has been removed.
func readErrors(ctx context.Context, e *engine.Engine) (metrics []prometheus.Metric, err error) {
	tallies, err := e.Store.UnsettledErrors(ctx)
	labels, counts, oldest := map[string]string{}, map[string]map[store.Status]int{"": {}}, map[string]time.Time{}
	for _, flow := range e.Plan.Flows {
		labels[flow.Path] = flowLabel(e.Plan, flow)
		counts[labels[flow.Path]] = map[store.Status]int{}
	}
	for _, tally := range tallies {
		flow := labels[tally.Flow]
		counts[flow][tally.Status] += tally.Count
		if first, known := oldest[flow]; !known || tally.Oldest.Before(first) {
			oldest[flow] = tally.Oldest
		}
	}
	for flow, byStatus := range counts {
		for _, status := range store.Unsettled {
			metrics = append(metrics, errorsUnsettled.of(float64(byStatus[status]), flow, string(status)))
		}
	}
	for flow, first := range oldest {
		metrics = append(metrics, oldestError.of(timestamp(first), flow))
	}
	return metrics, err
}

func readJob(ctx context.Context, runner *job.Runner, flow *dsl.Flow) ([]prometheus.Metric, error) {
	label := flowLabel(runner.Plan, flow)
	runs, err := runner.Runs(ctx, flow, 0, 1)
	if err != nil || len(runs) == 0 {
		return []prometheus.Metric{jobRuns.of(0, label)}, err
	}
	last := runs[0]
	metrics := []prometheus.Metric{
		jobRuns.of(int64(last.Number), label), jobStarted.of(timestamp(last.Started), label),
		jobItems.of(float64(last.Done), label, "done"), jobItems.of(float64(last.Dropped), label, "dropped"), jobItems.of(float64(last.Failed), label, "failed"),
	}
	for _, status := range []store.RunStatus{store.RunRunning, store.RunComplete, store.RunFailed, store.RunInterrupted} {
		metrics = append(metrics, jobStatus.of(oneIf(last.Status == status), label, string(status)))
	}
	if last.Status == store.RunRunning {
		last.Ended = time.Now()
	}
	if !last.Ended.IsZero() {
		metrics = append(metrics, jobDuration.of(last.Ended.Sub(last.Started).Seconds(), label))
	}
	if schedule := trigger.ScheduleOf(flow); schedule != nil {
		metrics = append(metrics, jobDue.of(timestamp(schedule.Next(last.Started)), label))
	}
	complete, err := runner.Store.Runs(ctx, store.RunFilter{Flow: flow.Path, Status: store.RunComplete, Limit: 1})
	if len(complete) > 0 {
		metrics = append(metrics, jobLastSuccess.of(timestamp(complete[0].Ended), label))
	}
	return metrics, err
}

func timestamp(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
