// Package job runs flows as jobs: each run is numbered and recorded, saves its
// progress as it goes, and can be resumed after a failure or a crash. It also
// runs the loops of any flow.
package job

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
	"github.com/weirflow/weir/runtime/work"
)

// Runner starts, resumes and reports on the runs of a site's jobs. It is safe for concurrent use.
type Runner struct {
	Plan    *dsl.Plan
	Store   *store.Store
	Edges   *executor.Edges
	Publish func(context.Context, ...broker.Outgoing) error
	// Dir holds the files of unfinished runs.
	Dir string
}

// Request asks for a run.
type Request struct {
	Flow   *dsl.Flow
	Params *value.Object
	// By says who or what asks.
	By string
	// Progress, if set, is kept up to date.
	Progress *Progress

	// Abandon lets Start give up an unfinished run even where that loses records.
	Abandon bool
	// Number is the run to Resume. Zero is the last.
	Number int
	// Committed, if not nil, lists the threads whose last commit happened, where weir cannot tell.
	Committed []int

	// file is what a watch found, and claim takes the run's cause, so that it starts only one.
	file  *value.Object
	claim *store.StateWrite
}

// Progress is how far a run has come. Total counts the items of its present loop, or
// is 0. Records counts those read from files inside its turns.
type Progress struct{ Run, Turns, Total, Records, Failed atomic.Int64 }

// ErrRunning says that the job has a run under way.
var ErrRunning = errors.New("is already running")

// ErrUnfinished says that the job's last run must be resumed or abandoned first.
var ErrUnfinished = errors.New("a new run would lose those records")

// IsJob reports whether a flow runs as a job, and not for each message or request.
func IsJob(flow *dsl.Flow) bool {
	if flow.Trigger == nil {
		return true
	}
	switch flow.Trigger.Impl.(type) {
	case *trigger.Schedule, *trigger.Watch:
		return true
	}
	return false
}

// Jobs lists a site's jobs, without the flows that only serve others.
func Jobs(plan *dsl.Plan) []*dsl.Flow {
	called, started := targets(plan, "call"), targets(plan, "start")
	return slices.DeleteFunc(slices.Clone(plan.Flows), func(f *dsl.Flow) bool { return !IsJob(f) || f.Trigger == nil && called[f] && !started[f] })
}

// targets are the flows that steps of one kind name.
func targets(plan *dsl.Plan, keyword string) map[*dsl.Flow]bool {
	named := map[*dsl.Flow]bool{}
	for _, flow := range plan.Flows {
		flow.EachStep(func(step *block.Step) {
			if step.Kind.Keyword != keyword {
				return
			}
			for _, setting := range step.Settings {
				for _, ref := range setting.Expr.Refs() {
					if target, ok := ref.(*dsl.Flow); ok {
						named[target] = true
					}
				}
			}
		})
	}
	return named
}

func lockOf(flow string) string { return "job " + flow }

// alone runs work while no other process runs the job.
func (r *Runner) alone(ctx context.Context, flow *dsl.Flow, work func(context.Context) (*store.Run, error)) (run *store.Run, err error) {
	if !IsJob(flow) {
		return nil, fmt.Errorf("the flow %s is started by its %s trigger, and is not a job", flow.Name, flow.Trigger.Kind.Keyword)
	}
	err = r.Store.WithLock(ctx, lockOf(flow.Path), func(ctx context.Context) error {
		run, err = work(ctx)
		return err
	})
	if errors.Is(err, store.ErrLocked) {
		err = fmt.Errorf("the job %s %w", flow.Name, ErrRunning)
	}
	return run, err
}

// find returns a run, or the last for number 0, or nil.
func (r *Runner) find(ctx context.Context, flow *dsl.Flow, number int) (*store.Run, error) {
	runs, err := r.Store.Runs(ctx, store.RunFilter{Flow: flow.Path, Number: number, Limit: 1})
	if len(runs) == 0 {
		return nil, err
	}
	return &runs[0], err
}

// Start makes a new run, and returns when it has ended; its Status says how. An
// error means that it did not begin, or that its end could not be recorded.
func (r *Runner) Start(ctx context.Context, request Request) (*store.Run, error) {
	return r.alone(ctx, request.Flow, func(ctx context.Context) (*store.Run, error) { return r.start(ctx, request) })
}

func (r *Runner) start(ctx context.Context, request Request) (*store.Run, error) {
	flow := request.Flow
	if trigger.WatchOf(flow) != nil && request.file == nil {
		return nil, fmt.Errorf("the job %s starts when a file arrives, while weir run is up", flow.Name)
	}
	last, err := r.find(ctx, flow, 0)
	if err != nil {
		return nil, err
	}
	run := &store.Run{ID: store.NewID(), Flow: flow.Path, Number: 1, Attempt: 1, StartedBy: request.By, Started: time.Now().Truncate(time.Microsecond)}
	if last != nil {
		run.Number += last.Number
	}
	params, kept, err := r.bind(ctx, flow, run, request.Params)
	if failure, refused := errors.AsType[*value.Error](err); refused {
		return nil, errors.Join(err, r.newAttempt(ctx, flow, run, request).refuse(request.Params, failure))
	} else if err != nil {
		return nil, err
	}
	// The runs of a watch are each about their own file, so none takes another's place.
	if last != nil && last.Status.Unfinished() && last.File == nil {
		if err := r.newAttempt(ctx, flow, last, request).abandon(request.Abandon); err != nil {
			return nil, err
		}
	}
	if run.Params = encode(save(params)); request.file != nil {
		run.File = encode(save(request.file))
	}
	err = r.Store.Write(ctx, func(tx *store.Tx) error {
		writes := kept
		if request.claim != nil {
			writes = append(writes, *request.claim)
		}
		return errors.Join(tx.BeginRun(ctx, run), tx.Apply(ctx, store.Effects{State: writes}))
	})
	if err != nil {
		return nil, err
	}
	return r.newAttempt(ctx, flow, run, request).carryOut(params, request.file)
}

// refuse lets the flow's policy tell of params that keep a run from starting. There is no run, so nothing is remembered.
func (a *attempt) refuse(given *value.Object, failure *value.Error) error {
	names := map[string]value.Value{"run": RunValue(a.flow, a.run)}
	in := executor.Input{Flow: a.flow, Message: &broker.Message{ID: a.run.ID}, Params: given, Names: names}
	return a.publish(executor.Fail(a.ctx, a.Edges, in, failure).Outputs)
}

func (a *attempt) carryOut(params, file *value.Object) (*store.Run, error) {
	if err := a.complete(params, file); err != nil {
		return nil, err
	}
	return a.find(a.lasting(), a.flow, a.run.Number)
}

// abandon gives up an unfinished run, once what it committed has been carried through.
func (a *attempt) abandon(forced bool) error {
	_, held, err := a.load()
	if err != nil && (!forced || errors.Is(err, executor.ErrInterrupted)) {
		return err
	}
	for _, series := range held.Files {
		if len(held.Databases) > 0 && !forced && slices.ContainsFunc(series, func(s work.Series) bool { return len(s.Files) > 0 }) {
			return fmt.Errorf("run %d of %s has changed a database and has not delivered its files, so %w. Resume it, or start one with --abandon",
				a.run.Number, a.flow.Name, ErrUnfinished)
		}
	}
	a.log.Warn("a new run takes the place of this unfinished one")
	a.run.Status = store.RunAbandoned
	return a.end(store.Effects{})
}

// Resume goes on with an unfinished run from its checkpoints, as Start does with a new
// one. It keeps its params, except those given.
func (r *Runner) Resume(ctx context.Context, request Request) (*store.Run, error) {
	return r.alone(ctx, request.Flow, func(ctx context.Context) (*store.Run, error) { return r.resume(ctx, request) })
}

func (r *Runner) resume(ctx context.Context, request Request) (*store.Run, error) {
	flow := request.Flow
	run, err := r.find(ctx, flow, request.Number)
	switch {
	case err != nil:
		return nil, err
	case run == nil:
		return nil, noRun(flow, request.Number)
	case !run.Status.Unfinished():
		return nil, fmt.Errorf("run %d of %s is %s, so there is nothing to resume", run.Number, flow.Name, run.Status)
	}
	params, paramsErr := decodeObject(r.Plan, run.Params)
	file, fileErr := decodeObject(r.Plan, run.File)
	if err := cmp.Or(paramsErr, fileErr); err != nil {
		return nil, err
	}
	before := params
	for name, v := range request.Params.All() {
		params = params.With(name, v)
	}
	if params, _, err = r.bind(ctx, flow, run, params); err != nil {
		return nil, err
	}
	a := r.newAttempt(ctx, flow, run, request)
	if err := a.prepare(); err != nil {
		return nil, err
	}
	for _, name := range paramsMapped(flow.Steps[:len(a.position.Done)]) {
		if !bytes.Equal(encode(save(before.Get(name))), encode(save(params.Get(name)))) {
			return nil, fmt.Errorf("run %d of %s has already worked with the param %s, so only a new run can change it", run.Number, flow.Name, name)
		}
	}
	run.Attempt, run.Params, run.Error = run.Attempt+1, encode(save(params)), ""
	if err := r.Store.Write(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.BeginRun(ctx, run), tx.DropLayers(ctx, run.ID+"/"))
	}); err != nil {
		return nil, err
	}
	return a.carryOut(params, file)
}

func noRun(flow *dsl.Flow, number int) error {
	if number == 0 {
		return fmt.Errorf("the job %s has never run", flow.Name)
	}
	return fmt.Errorf("the job %s has no run %d", flow.Name, number)
}
