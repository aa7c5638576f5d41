package job

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

const (
	// requests is the state in which start steps leave their requests, by flow.
	requests = "weir starts"
	// lastFired is the state that holds when each schedule was last acted on.
	lastFired = "weir schedules"

	pollInterval = time.Second
	// troubleDelay is the wait after a job could not be started.
	troubleDelay = 10 * time.Second
	// onTime is how late a schedule without catch_up may still fire.
	onTime = time.Minute

	bySchedule, byWatch = "schedule", "watch"
)

// startRequest is what a start step leaves in the store.
type startRequest struct {
	By     string
	Params saved
}

// RequestStart stages a run of a job, which begins once the present flow has ended well.
func RequestStart(f *executor.Frame, flow *dsl.Flow, params *value.Object) {
	f.Staged().Write(store.StateWrite{
		State: requests, Key: flow.Path + "\x00" + f.Message().ID + "\x00" + f.DerivedID(),
		Value: encode(startRequest{By: "flow " + f.Flow().Name, Params: save(params)}),
	})
}

// Followers runs the jobs that a run has asked for, and those that they ask for, and tells ended of each.
func (r *Runner) Followers(ctx context.Context, of *store.Run, ended func(*dsl.Flow, *store.Run)) error {
	for _, flow := range r.Plan.Flows {
		for {
			run, err := r.requested(ctx, flow, of.ID+"\x00")
			if errors.Is(err, ErrRunning) {
				r.Edges.Log.Warn("the job is running, so its next run is left to weir run", "flow", flow.Name)
				break
			} else if err != nil {
				return err
			} else if run == nil {
				break
			}
			ended(flow, run)
			if err := r.Followers(ctx, run, ended); err != nil {
				return err
			}
		}
	}
	return nil
}

// requested starts one run that a start step asked for, if there is any.
func (r *Runner) requested(ctx context.Context, flow *dsl.Flow, from string) (*store.Run, error) {
	first := func(ctx context.Context) (found *store.StateWrite, err error) {
		err = r.Store.ScanState(ctx, requests, flow.Path+"\x00"+from, func(w store.StateWrite) (bool, error) {
			found = &w
			return false, nil
		})
		return found, err
	}
	if found, err := first(ctx); found == nil {
		return nil, err
	}
	return r.alone(ctx, flow, func(ctx context.Context) (*store.Run, error) {
		found, err := first(ctx)
		if found == nil {
			return nil, err
		}
		var asked startRequest
		if err := json.Unmarshal(found.Value, &asked); err != nil {
			return nil, err
		}
		load := loader{plan: r.Plan}
		params := load.object(asked.Params)
		if load.err != nil {
			return nil, load.err
		}
		return r.startOrResume(ctx, Request{Flow: flow, By: asked.By, Params: params, claim: &store.StateWrite{State: requests, Key: found.Key}})
	})
}

// startOrResume is start, after first finishing a run that must not be abandoned. If
// that one fails again, or the params are refused, the cause is used up all the same.
func (r *Runner) startOrResume(ctx context.Context, request Request) (*store.Run, error) {
	run, err := r.start(ctx, request)
	if errors.Is(err, ErrUnfinished) {
		if run, err = r.resume(ctx, Request{Flow: request.Flow}); err != nil || run.Status == store.RunInterrupted {
			return run, err
		} else if run.Status == store.RunComplete {
			return r.start(ctx, request)
		}
		err = value.Technicalf("unfinished_run", "%s asked for a run, but run %d must be resumed or abandoned first", request.By, run.Number)
	}
	if failure, refused := errors.AsType[*value.Error](err); refused {
		a := r.newAttempt(ctx, request.Flow, &store.Run{}, request)
		record := a.errorOf(store.NewID(), failure, store.Parked)
		delete(record.Details, "run")
		err = errors.Join(err, r.Store.Apply(ctx, store.Effects{Errors: []store.Error{record}, State: []store.StateWrite{*request.claim}}))
	}
	return run, err
}

// Serve runs the site's jobs as they fall due, unless they are paused, until ctx
// ends. A run that this stops is resumed when weir next serves the site.
func (r *Runner) Serve(ctx context.Context) error {
	var jobs sync.WaitGroup
	started := targets(r.Plan, "start")
	for _, flow := range Jobs(r.Plan) {
		if flow.Trigger != nil || started[flow] {
			jobs.Go(func() { r.serve(ctx, flow) })
		}
	}
	jobs.Wait()
	return nil
}

func (r *Runner) serve(ctx context.Context, flow *dsl.Flow) {
	watcher := &watcher{Runner: r, flow: flow}
	for ctx.Err() == nil {
		run, err := r.Due(ctx, flow)
		if run == nil && err == nil && trigger.WatchOf(flow) != nil {
			run, err = watcher.next(ctx)
		}
		wait := pollInterval
		switch log := r.Edges.Log.With("flow", flow.Name); {
		case ctx.Err() != nil, errors.Is(err, ErrRunning):
		case err != nil:
			log.Error("the job cannot start", "error", err)
			wait = troubleDelay
		case run == nil:
		case run.Status == store.RunComplete:
			log.Info("the run is complete", "run", run.Number, "done", run.Done, "failed", run.Failed)
			wait = 0
		case run.Status == store.RunInterrupted:
			log.Warn("the run was interrupted, and will be resumed", "run", run.Number, "reason", run.Error)
			wait = troubleDelay
		default:
			log.Error("the run failed", "run", run.Number, "see", "weir job status "+flow.Name) // its error may quote a record
		}
		_ = executor.Alone{Context: ctx}.Sleep(wait) // the loop ends with ctx
	}
}

// Due makes one run of a job, if any is due: one that was interrupted, one that
// a start step asked for, or one that its schedule calls for.
func (r *Runner) Due(ctx context.Context, flow *dsl.Flow) (*store.Run, error) {
	if paused, err := r.Paused(ctx, flow); paused || err != nil {
		return nil, err
	}
	if run, err := r.interrupted(ctx, flow); run != nil || err != nil {
		return run, err
	}
	if run, err := r.requested(ctx, flow, ""); run != nil || err != nil {
		return run, err
	}
	if due, err := r.scheduled(ctx, flow); due == nil {
		return nil, err
	}
	return r.alone(ctx, flow, func(ctx context.Context) (*store.Run, error) {
		due, err := r.scheduled(ctx, flow) // another replica may have been first
		if due == nil {
			return nil, err
		}
		return r.startOrResume(ctx, Request{Flow: flow, By: bySchedule, claim: due})
	})
}

// Paused reports whether an operator has stopped Serve from starting runs of a job.
func (r *Runner) Paused(ctx context.Context, flow *dsl.Flow) (bool, error) {
	pauses, err := r.Store.Pauses(ctx)
	_, paused := pauses[flow.Path]
	return paused, err
}

// ByHand begins Request.By for a run that only an operator resumes.
const ByHand = "user "

func (r *Runner) interrupted(ctx context.Context, flow *dsl.Flow) (*store.Run, error) {
	wanted := func(run *store.Run) bool {
		return run != nil && (run.Status == store.RunRunning || run.Status == store.RunInterrupted) && !strings.HasPrefix(run.StartedBy, ByHand)
	}
	if last, err := r.find(ctx, flow, 0); !wanted(last) {
		return nil, err
	}
	return r.alone(ctx, flow, func(ctx context.Context) (*store.Run, error) {
		last, err := r.find(ctx, flow, 0)
		if !wanted(last) {
			return nil, err
		}
		run, err := r.resume(ctx, Request{Flow: flow})
		if failure, refused := errors.AsType[*value.Error](err); refused && ctx.Err() == nil {
			// It has failed, so that it is reported once, and does not hold up later runs.
			a := r.newAttempt(ctx, flow, last, Request{})
			last.Status, last.Error = store.RunFailed, failure.Error()
			return last, a.end(store.Effects{Errors: []store.Error{a.errorOf(a.failureID(last.Attempt), failure, store.Parked)}})
		}
		return run, err
	})
}

// scheduled returns the write that takes a time that has come, or nil.
func (r *Runner) scheduled(ctx context.Context, flow *dsl.Flow) (*store.StateWrite, error) {
	schedule := trigger.ScheduleOf(flow)
	if schedule == nil {
		return nil, nil
	}
	data, err := r.Store.GetState(ctx, lastFired, flow.Path)
	if err != nil {
		return nil, err
	}
	now := r.Edges.World.Now()
	claim := store.StateWrite{State: lastFired, Key: flow.Path, Value: encode(now)}
	if data == nil { // a new schedule has missed nothing
		return nil, r.Store.Apply(ctx, store.Effects{State: []store.StateWrite{claim}})
	}
	var since time.Time
	if err := json.Unmarshal(data, &since); err != nil {
		return nil, err
	}
	if !schedule.CatchUp {
		last, err := r.find(ctx, flow, 0)
		if err != nil {
			return nil, err
		}
		if last != nil && last.Ended.After(since) && !last.Ended.After(now) {
			since = last.Ended
		}
		if recently := now.Add(-onTime); recently.After(since) {
			since = recently
		}
	}
	if next := schedule.Next(since); next.IsZero() || next.After(now) {
		return nil, nil
	}
	return &claim, nil
}
