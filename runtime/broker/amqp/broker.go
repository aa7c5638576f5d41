// Package amqp is the broker for production: RabbitMQ, with quorum queues.
//
// A session consumes on one connection and publishes on another, so that a
// broker that blocks publishers still hears acknowledgements. An input is
// acknowledged only when the broker has confirmed all its outputs.
package amqp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

// DefaultConfirmTimeout is the ConfirmTimeout of Options that name none.
const DefaultConfirmTimeout = 30 * time.Second

// Options say where RabbitMQ is.
type Options struct {
	// URLs are the nodes of one cluster, tried in turn.
	URLs []string
	// Queues say how to read and reach those that were declared by another process.
	Queues []broker.Queue
	// ConfirmTimeout is how long a broker that is not blocked may confirm nothing
	// before its connection counts as lost.
	ConfirmTimeout time.Duration
	Logger         *slog.Logger
}

// Broker implements broker.Broker.
type Broker struct {
	addresses      []address
	confirmTimeout time.Duration
	logger         *slog.Logger
	life           context.Context
	end            context.CancelCauseFunc

	// The pools are apart because a connection that publishes may be blocked.
	control, publishing *pool

	preferred   atomic.Int64
	unreachable atomic.Pointer[error]
	connections sync.Map // of *connection
	sessions    sync.Map // of *session
	queues      sync.Map // of broker.Queue, by name
}

// Open checks the options. It does not connect: each call does so when it needs to.
func Open(options Options) (*Broker, error) {
	if len(options.URLs) == 0 {
		return nil, errors.New("no broker URL")
	}
	b := &Broker{
		confirmTimeout: cmp.Or(options.ConfirmTimeout, DefaultConfirmTimeout),
		logger:         cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
	}
	for i, url := range options.URLs {
		a, err := parseAddress(url)
		if err != nil {
			return nil, fmt.Errorf("broker URL %d is not valid: %w", i+1, err)
		}
		b.addresses = append(b.addresses, a)
	}
	b.life, b.end = context.WithCancelCause(context.Background())
	b.control, b.publishing = newPool(b, "control"), newPool(b, "publish")
	b.learn(options.Queues)
	go b.probe()
	return b, nil
}

// Publish implements broker.Broker.
func (b *Broker) Publish(ctx context.Context, messages ...broker.Outgoing) error {
	return b.publishing.with(ctx, func(c *connection) (err error) {
		if c.publisher == nil || c.publisher.spent() {
			if c.publisher, err = b.newPublisher(c, c.publisher); err != nil {
				return err
			}
		}
		_, err = c.publisher.await(c.publisher.send([]broker.Work{{Outputs: messages}}))
		return err
	})
}

// Depth implements broker.Broker.
func (b *Broker) Depth(ctx context.Context, queue string) (int, error) {
	q, err := b.inspect(ctx, queue)
	return q.Messages, err
}

func (b *Broker) inspect(ctx context.Context, queue string) (q amqp091.Queue, err error) {
	err = b.withChannel(ctx, func(ch channel) (err error) {
		q, err = ch.inspect(queue)
		return err
	})
	return q, err
}

// Health reports a resource alarm that has blocked a publisher, or that the
// last attempt to connect failed.
func (b *Broker) Health() error {
	for key := range b.connections.Range {
		c := key.(*connection)
		if reason := c.blocked.Load(); reason != nil {
			return fmt.Errorf("RabbitMQ at %s has blocked publishing: %s", c.hostPort, *reason)
		}
	}
	if err := b.unreachable.Load(); err != nil {
		return *err
	}
	return nil
}

// Close implements broker.Broker.
func (b *Broker) Close() error {
	var closing sync.WaitGroup
	for s := range b.sessions.Range {
		closing.Go(func() { _ = s.(*session).Close() })
	}
	for _, c := range append(b.control.takeIdle(), b.publishing.takeIdle()...) {
		closing.Go(func() { c.close() })
	}
	closing.Wait()
	b.end(broker.ErrClosed)
	return nil
}

func (b *Broker) usable(ctx context.Context) error { return cmp.Or(context.Cause(b.life), ctx.Err()) }

// withChannel gives f a channel of its own, since the broker answers an error by closing it.
func (b *Broker) withChannel(ctx context.Context, f func(channel) error) error {
	return b.control.with(ctx, func(c *connection) error {
		ch, err := c.channel()
		if err != nil {
			return err
		}
		defer ch.Close()
		return f(ch)
	})
}
