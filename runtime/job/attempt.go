package job

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/work"
)

// maxUnreported is how many failed items wait in memory for the next checkpoint.
const maxUnreported = 500

// attempt is one process's try at finishing a run. It implements executor.Job.
type attempt struct {
	*Runner
	ctx      context.Context // it lives as long as one run
	log      *slog.Logger
	flow     *dsl.Flow
	run      *store.Run
	progress *Progress
	answers  []int // see Request.Committed

	position position
	units    []*work.Unit

	mu        sync.Mutex
	databases []string

	reporting sync.Mutex
	failures  []store.Error
}

// position is the checkpoint of the flow's own steps.
type position struct {
	holdings
	// Done names the steps that have run, so that a change to them is noticed.
	Done    []string
	Body    savedBody
	Results saved
	// Dealt is set once the next step, a loop, has divided its items.
	Dealt  bool
	Shares []saved
	Total  int
}

func (r *Runner) newAttempt(ctx context.Context, flow *dsl.Flow, run *store.Run, request Request) *attempt {
	a := &attempt{
		Runner: r, ctx: ctx, flow: flow, run: run, progress: request.Progress, answers: request.Committed,
		log: r.Edges.Log.With("flow", flow.Name, "run", run.Number),
	}
	if a.progress == nil {
		a.progress = new(Progress)
	}
	return a
}

func (a *attempt) dir() string { return filepath.Join(a.Dir, "runs", a.run.ID) }

func (a *attempt) unit(thread int) *work.Unit {
	for len(a.units) < thread {
		a.units = append(a.units, &work.Unit{Thread: len(a.units) + 1, Dir: a.dir(), BeforeBegin: a.prepareDatabase})
	}
	return a.units[thread-1]
}

// lasting is for recording what has happened, which a stop must not cut short.
func (a *attempt) lasting() context.Context { return context.WithoutCancel(a.ctx) }

func (a *attempt) write(change func(*store.Tx) error) error {
	return lostStore(a.Store.Write(a.lasting(), change))
}

// report keeps a failed item. Its id is the same if the item fails again.
func (a *attempt) report(id string, failure *value.Error) error {
	a.progress.Failed.Add(1)
	a.reporting.Lock()
	a.failures = append(a.failures, a.errorOf(id, failure, store.Parked))
	full := len(a.failures) >= maxUnreported
	a.reporting.Unlock()
	if !full {
		return nil
	}
	return a.recordFailures()
}

// recordFailures returns once the store has every item reported so far, by any
// thread. It precedes each commit, since no resumed run comes back to those items.
func (a *attempt) recordFailures() error {
	a.reporting.Lock()
	defer a.reporting.Unlock()
	if len(a.failures) == 0 {
		return nil
	}
	err := a.write(func(tx *store.Tx) error { return tx.AddRunFailures(a.lasting(), a.run.ID, a.failures) })
	if err == nil {
		a.failures = nil
	}
	return err
}

func (a *attempt) errorOf(id string, failure *value.Error, status store.Status) store.Error {
	details := map[string]string{"run": strconv.Itoa(a.run.Number)}
	for name, v := range failure.Details.All() {
		text, err := value.AsText(v)
		if err != nil {
			text = value.Show(v)
		}
		details[name] = text
	}
	record := details["record"]
	delete(details, "record")
	return store.Error{
		ID: id, Flow: a.flow.Path, FlowName: a.flow.Name, BusinessID: details["item"], Time: time.Now(), Status: status,
		Class: failure.Class, Code: failure.Code, Text: failure.Message, At: failure.At, Details: details,
		Message: broker.Message{ID: id, Body: []byte(record)},
	}
}

func stepName(step *block.Step) string { return step.Kind.Keyword + " " + step.Label }

// isAt reports whether step is the struct of the flow's own step that is running.
func (a *attempt) isAt(step any) bool {
	next := len(a.position.Done)
	return next < len(a.flow.Steps) && a.flow.Steps[next].Impl == step
}

// Start implements executor.Job. It runs the steps that are left, and saves its
// position after each that reaches outside. Statements wait to commit together.
func (a *attempt) Start(f *executor.Frame) error {
	f.BusinessID = "run " + strconv.Itoa(a.run.Number)
	f.Receive(executor.NewBody(nil, json.Format{}))
	steps := a.flow.Steps
	if a.position.Body.Kind != "" {
		load := loader{plan: a.Plan}
		if f.Restore(load.body(a.position.Body), load.object(a.position.Results)); load.err != nil {
			return load.err
		}
	}
	for i := len(a.position.Done); i < len(steps); i++ {
		step := steps[i : i+1]
		err := f.Branch(i, &step)
		if executor.IsDrop(err) {
			a.log.Info("the run ends early", "reason", err.Error())
			break
		} else if err != nil {
			return err
		}
		looped := a.position.Dealt
		a.position = position{Done: append(a.position.Done, stepName(steps[i]))}
		if looped || f.Work().Database() == nil && TraitsOf(step).Effects&block.Reaches != 0 {
			if err := a.checkpoint(f, nil); err != nil {
				return err
			}
		}
	}
	if err := f.Work().Untransferred(a.flow.Path); err != nil {
		return err
	}
	for _, skipped := range steps[len(a.position.Done):] {
		a.position.Done = append(a.position.Done, stepName(skipped))
	}
	rename, err := a.doneWith(f)
	if err != nil {
		return err
	}
	return a.checkpoint(f, rename)
}

func (a *attempt) checkpoint(f *executor.Frame, rename *Rename) (err error) {
	a.position.holdings, a.position.Results = a.holdings(a.units...), save(f.Results())
	if a.position.Body, err = saveBody(a.Plan, f.Body()); err == nil {
		err = a.commit(f, &proposal{Progress: encode(a.position), Rename: rename})
	}
	if err == nil || f.Interrupted(err) {
		return err
	}
	return value.Final(err)
}

// prepare takes the run back to its checkpoints, if the flow still fits them.
func (a *attempt) prepare() error {
	if _, err := a.recover(); err != nil {
		return err
	}
	done, steps := a.position.Done, a.flow.Steps
	if len(steps) < len(done) || !slices.EqualFunc(done, steps[:len(done)], func(name string, step *block.Step) bool { return name == stepName(step) }) ||
		a.position.Dealt && (len(steps) == len(done) || steps[len(done)].Kind.Keyword != "for_each") {
		return Changed("the list of the flow's steps")
	}
	return nil
}

// complete runs what is left of the run, and records how that ended.
func (a *attempt) complete(params, file *value.Object) error {
	defer func() {
		for _, unit := range a.units {
			unit.Reset()
		}
	}()
	a.progress.Run.Store(int64(a.run.Number))
	names := map[string]value.Value{"run": RunValue(a.flow, a.run)}
	if file != nil {
		names["file"] = file
	}
	in := executor.Input{Flow: a.flow, Message: &broker.Message{ID: a.run.ID}, Params: params, Names: names}
	outcome := executor.RunJob(a.ctx, a.Edges, in, a, a.unit(1), a.run.ID)
	var effects store.Effects
	switch outcome.Status {
	case executor.Done, executor.Dropped:
		a.run.Status = store.RunComplete
		for earlier := 1; earlier < a.run.Attempt; earlier++ {
			effects.Resolved = append(effects.Resolved, a.failureID(earlier))
		}
	case executor.Interrupted:
		a.run.Status, a.run.Error = store.RunInterrupted, outcome.Reason
		if cause := context.Cause(a.ctx); errors.Is(cause, context.Canceled) { // whichever call noticed it is not at fault
			a.run.Error = "weir was told to stop"
		}
	default:
		a.run.Status, a.run.Error = store.RunFailed, outcome.Error.Error()
		if outcome.Status == executor.Handled {
			if err := a.Deliver(&outcome.Staged); err != nil {
				a.log.Error("what the error policy published or remembered was not delivered", "error", err)
			}
		}
		// Whatever a policy did, the run is unfinished, so its error stays open.
		effects.Errors = []store.Error{a.errorOf(a.failureID(a.run.Attempt), outcome.Error, store.Parked)}
	}
	return a.end(effects)
}

func (a *attempt) failureID(attempt int) string {
	return executor.HashID([]byte(a.run.ID + "/" + strconv.Itoa(attempt)))
}

// end records the run's status. If that is final, it tidies up.
func (a *attempt) end(effects store.Effects) error {
	if err := a.recordFailures(); err != nil {
		return err
	}
	a.run.Ended = time.Now()
	err := a.write(func(tx *store.Tx) error {
		return errors.Join(tx.EndRun(a.lasting(), a.run), tx.Apply(a.lasting(), effects))
	})
	if err != nil || a.run.Status.Unfinished() {
		return err
	}
	a.dropMarkers()
	if err := os.RemoveAll(a.dir()); err != nil {
		a.log.Warn("files that are no longer needed stay on disk", "error", err)
	}
	return nil
}

var runKeys = value.NewKeys("id", "flow", "number", "attempt", "started", "started_by")

// RunValue is a run as expressions see it.
func RunValue(flow *dsl.Flow, run *store.Run) *value.Object {
	return &value.Object{Keys: runKeys, Values: []value.Value{
		value.Text(run.ID), value.Text(flow.Name), value.Int(run.Number), value.Int(run.Attempt), value.Time{Time: run.Started.UTC()}, value.Text(run.StartedBy),
	}}
}
