package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/trigger"
)

// What a flow may have taken and not yet acknowledged. A crash repeats at most this much.
const (
	maxUnsettled      = broker.Window
	maxUnsettledBytes = 8 << 20
	// A flow that calls outside takes only a few for each call it can have under
	// way, so that replicas share a backlog.
	unsettledPerCall = 8
)

// The waits between probes of a connection that is down.
const (
	firstProbeDelay   = time.Second
	longestProbeDelay = 30 * time.Second
)

// consumer feeds one flow from its queue. It is the flow's message.Subscriber.
type consumer struct {
	engine  *Engine
	flow    *dsl.Flow
	consume *trigger.Consume
	keeper  executor.Keeper // or nil
	subject string          // of its troubles

	messages chan *message.Message
	paused   atomic.Bool
	resumed  chan struct{}
	released chan struct{} // a hold may have ended
	current  atomic.Pointer[stint]
	taken    atomic.Int64                    // messages, in all its stints
	held     atomic.Pointer[map[string]bool] // the keys that the store last had holds on

	// outage is set from a message that finds a connection down until one finds it up.
	outage atomic.Pointer[outage]
	// refused is set from a refusal by the broker until it next takes something.
	refused atomic.Bool
}

// outage is a step whose connection is down. Its flow takes one message at a
// time, as a probe, and hands it back if the connection is still down.
type outage struct {
	step  *block.Step
	cause *value.Error
}

func newConsumer(e *Engine, flow *dsl.Flow, consume *trigger.Consume) *consumer {
	return &consumer{
		engine: e, flow: flow, consume: consume, keeper: executor.KeeperOf(flow), subject: "flow " + flow.Name,
		messages: make(chan *message.Message, maxUnsettled),
		resumed:  make(chan struct{}, 1), released: make(chan struct{}, 1),
	}
}

// Subscribe implements message.Subscriber.
func (c *consumer) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	return c.messages, nil
}

// Close implements message.Subscriber. The router closes only after run has ended.
func (c *consumer) Close() error { return nil }

// run works one stint after another until ctx ends. working ends later.
func (c *consumer) run(ctx, working context.Context) {
	defer close(c.messages)
	var tending sync.WaitGroup
	defer tending.Wait()
	if c.isKeyed() {
		tending.Go(func() { c.tendHolds(ctx) })
	}
	if c.keeper != nil {
		tending.Go(func() { c.watchKept(ctx) })
	}
	delay, probeDelay := firstDelay, firstProbeDelay
	var err error
	for c.awaitResume(ctx) {
		began := time.Now()
		err = c.work(ctx, working, err != nil)
		switch down := c.outage.Load(); {
		case down != nil && err == nil:
			c.report(ctx, fmt.Errorf("the connection %s is down: %s", down.cause.Down, down.cause.Public()))
			sleep(ctx, probeDelay)
			probeDelay = min(2*probeDelay, longestProbeDelay)
		case err != nil:
			if time.Since(began) > longestDelay {
				delay = firstDelay
			}
			c.report(ctx, err)
			sleep(ctx, delay)
			delay = grow(delay)
			// The queue may be gone, with the broker's disk or by someone's hand.
			if err := c.engine.Broker.Declare(ctx, c.engine.queues); errors.Is(err, broker.ErrMismatch) {
				c.engine.Log.Error("a queue was made anew, and is not safe to use", "flow", c.flow.Name, "cause", err.Error())
				c.report(ctx, err)
				c.awaitTopology(ctx)
			}
		default:
			probeDelay = firstProbeDelay
		}
	}
}

// awaitTopology waits out a queue that was made anew with arguments that could drop messages.
func (c *consumer) awaitTopology(ctx context.Context) {
	for sleep(ctx, longestDelay) && errors.Is(c.engine.Broker.Declare(ctx, c.engine.queues), broker.ErrMismatch) {
		continue
	}
}

// work runs one stint. It returns nil if that was ended on purpose.
func (c *consumer) work(ctx, working context.Context, afterFailure bool) error {
	s := newStint(working, c)
	defer s.abandon()
	session, err := c.engine.Broker.Consume(ctx, c.consume.Queue.Name, broker.ConsumeOptions{
		MaxCount: s.capacity, MaxBytes: maxUnsettledBytes, Apply: s.apply,
	})
	if err != nil {
		return err
	}
	if afterFailure { // the broker may have been out of reach when the queues were last checked
		if err := c.engine.Broker.Declare(ctx, c.engine.queues); errors.Is(err, broker.ErrMismatch) {
			return errors.Join(err, session.Close())
		}
	}
	c.current.Store(s)
	defer c.current.Store(nil)
	defer context.AfterFunc(ctx, s.drain)()
	if c.paused.Load() { // since awaitResume
		s.drain()
	}
	return errors.Join(s.run(session), session.Close())
}

func (c *consumer) report(ctx context.Context, err error) {
	c.engine.troubles.report(ctx, c.subject, err)
}

func (c *consumer) isKeyed() bool { return c.consume.OrderBy != nil }

// isGated reports whether the flow has steps that must wait for their turn.
func (c *consumer) isGated() bool { return c.flow.Effects&(block.Reaches|block.Remembers) != 0 }

// concurrency is how many messages may be past the gate at once.
func (c *consumer) concurrency() int {
	if c.consume.Ordered && !c.isKeyed() {
		return 1
	}
	return c.consume.Concurrency
}

func (c *consumer) setPaused(ctx context.Context, paused bool) {
	if c.paused.Swap(paused) == paused {
		return
	}
	if !paused {
		c.engine.Log.Info("flow resumed", "flow", c.flow.Name)
		signal(c.resumed)
		return
	}
	c.engine.Log.Info("flow paused", "flow", c.flow.Name)
	c.report(ctx, nil)
	if s := c.current.Load(); s != nil {
		s.drain()
	}
}

// awaitResume reports false if ctx has ended.
func (c *consumer) awaitResume(ctx context.Context) bool {
	for c.paused.Load() && ctx.Err() == nil {
		select {
		case <-c.resumed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// signal wakes whoever waits on a channel with room for one, and never waits itself.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
