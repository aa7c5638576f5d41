// Package engine runs a site's consuming flows, each as a handler on a Watermill
// router, and keeps the promises of delivery.
//
// A consumer feeds one flow. For as long as it has a session with the broker, a
// stint, it gives each delivery a ticket. Handlers run in parallel and only stage
// their work. The window decides the tickets in order, and the committer sends
// what they staged; the broker then has the store apply their effects, and
// acknowledges the inputs. Whatever goes wrong ends the stint, and all that is
// unacknowledged is delivered again.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/internal/grace"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// DefaultGrace fits within the 30 seconds that Kubernetes allows a pod to stop.
const DefaultGrace = 25 * time.Second

// Options are what an Engine can do without.
type Options struct {
	Log *slog.Logger
	// Grace is how long a stop waits for the messages under way.
	Grace   time.Duration
	History store.HistoryOptions
	Tracer  executor.Tracer
	// OnTrip hears of every message, once it is settled. It must be quick.
	OnTrip func(*dsl.Flow, *store.Trip)
}

// Engine runs a Plan.
type Engine struct {
	Plan   *dsl.Plan
	Broker broker.Broker
	Store  *store.Store
	Desk   *parked.Desk
	Options

	queues    []broker.Queue
	history   *store.History
	troubles  *troubles
	tables    *tables
	consumers []*consumer
	started   atomic.Bool
}

// New makes an engine, which must be closed. It starts no flow.
func New(plan *dsl.Plan, b broker.Broker, s *store.Store, options Options) *Engine {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Grace = cmp.Or(options.Grace, DefaultGrace)
	options.History.Logger = options.Log
	e := &Engine{Plan: plan, Broker: b, Store: s, Options: options, queues: Queues(plan)}
	e.Desk = parked.New(b, s, e.queues)
	e.history = s.History(options.History)
	e.troubles = &troubles{log: e.Log, current: map[string][]trouble{}}
	e.tables = newTables(e)
	for _, flow := range plan.Flows {
		if consume := trigger.Of(flow); consume != nil {
			e.consumers = append(e.consumers, newConsumer(e, flow, consume))
		}
	}
	return e
}

// Edges are the real world, for a run that no queue started.
func (e *Engine) Edges() *executor.Edges {
	return &executor.Edges{World: eval.RealWorld{}, Log: e.Log, Tracer: e.Tracer, State: patientState{e}, OnMiss: e.tables.missed, RetryQueue: e.retryQueue}
}

func (e *Engine) retryQueue(ctx context.Context, queue, who string) (int, error) {
	result, err := e.Desk.RetryQueue(ctx, queue, who)
	if refusal, refused := errors.AsType[*broker.Refusal](err); refused {
		return result.Done, RefusalError(refusal)
	}
	if _, blocked := errors.AsType[*parked.BlockedError](err); err != nil && !blocked {
		return result.Done, fmt.Errorf("%w: retrying %s: %w", executor.ErrInterrupted, queue, err)
	}
	return result.Done, nil
}

// Prepare declares the queues and reads the DVM edits, as any run needs.
func (e *Engine) Prepare(ctx context.Context) error {
	if err := e.SyncDVMs(ctx); err != nil {
		return err
	}
	return e.Broker.Declare(ctx, e.queues)
}

// Run consumes until ctx ends, and then finishes the messages under way. It
// waits for a broker or store that is away, and fails only for what waiting
// cannot mend. started is called once the queues exist.
func (e *Engine) Run(ctx context.Context, started func()) error {
	for delay := firstDelay; ; delay = grow(delay) {
		err := e.begin(ctx)
		if errors.Is(err, broker.ErrMismatch) || store.IsUnusable(err) {
			return err
		}
		if e.troubles.report(ctx, startSubject, err); err == nil {
			break
		}
		if !sleep(ctx, delay) {
			return nil
		}
	}
	e.started.Store(true)
	started()

	// Work under way outlives ctx by the grace period.
	working, abandon := grace.After(ctx, e.Grace)
	defer abandon()

	var running sync.WaitGroup
	running.Go(func() { e.keepHouse(ctx) })
	defer running.Wait()
	if len(e.consumers) == 0 {
		return nil
	}
	// Handlers never fail, so the router has nothing to say that the engine does not.
	router, err := message.NewRouter(message.RouterConfig{CloseTimeout: e.Grace}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	for _, c := range e.consumers {
		router.AddConsumerHandler(c.flow.Path, c.consume.Queue.Name, c, handle)
		running.Go(func() { c.run(ctx, working) })
	}
	// The router ends when every consumer has closed its channel.
	return router.Run(context.WithoutCancel(ctx))
}

func (e *Engine) begin(ctx context.Context) error {
	if err := e.Store.Migrate(ctx); err != nil {
		return err
	}
	if err := e.readPauses(ctx); err != nil {
		return err
	}
	return e.Prepare(ctx)
}

// Close writes what is left of the history and the counts.
func (e *Engine) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(e.tables.flushMisses(ctx), e.history.Close())
}

// Queues is a site's topology, as a broker declares it.
func Queues(plan *dsl.Plan) []broker.Queue {
	shared := map[*dsl.Queue]bool{}
	for _, flow := range plan.Flows {
		if consume := trigger.Of(flow); consume != nil && !consume.Ordered {
			shared[consume.Queue] = true
		}
	}
	queues := make([]broker.Queue, len(plan.Queues))
	for i, q := range plan.Queues {
		queues[i] = broker.Queue{Name: q.Name, Managed: q.Managed, Shared: q.Shared || shared[q], Exchange: q.Exchange, RoutingKey: q.RoutingKey}
		if q.Errors != nil {
			queues[i].ErrorQueue = q.Errors.Name
		}
		for _, binding := range q.Bindings {
			queues[i].Bindings = append(queues[i].Bindings, broker.Binding{Exchange: binding.Exchange, RoutingKey: binding.RoutingKey})
		}
	}
	return queues
}
