package amqp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

const (
	// closeLimit bounds the wait for the broker to agree to a close.
	closeLimit    = 3 * time.Second
	frameSize     = 128 << 10
	probeInterval = 2 * time.Second
)

// connection is an AMQP connection that can be cut at any moment. A cut ends
// every call that waits on it, which is how all of them get their time limits.
type connection struct {
	amqp     *amqp091.Connection
	socket   *socket
	hostPort string
	// life ends with the connection; its cause says why.
	life context.Context
	cut  context.CancelCauseFunc

	blocked  atomic.Pointer[string] // the broker's reason
	progress atomic.Uint64
	// publisher is kept between uses of a pooled connection.
	publisher *publisher
}

// dial connects to the first address that answers, starting with the last that
// did. budget may be nil on a connection that consumes nothing.
func (b *Broker) dial(ctx context.Context, purpose string, budget *budget) (*connection, error) {
	var failures []error
	for i, first := 0, int(b.preferred.Load()); i < len(b.addresses); i++ {
		at := (first + i) % len(b.addresses)
		c, err := b.dialAddress(ctx, b.addresses[at], purpose, budget)
		if err == nil {
			b.preferred.Store(int64(at))
			b.unreachable.Store(nil)
			return c, nil
		}
		if err := b.usable(ctx); err != nil {
			return nil, err
		}
		failures = append(failures, fmt.Errorf("cannot connect to RabbitMQ at %s: %w", b.addresses[at].hostPort, err))
	}
	err := errors.Join(failures...)
	b.unreachable.Store(&err)
	return nil, err
}

// probe dials for as long as Health says that no address answers. Nothing else
// might, if the connections in use have lasted, or no flow consumes.
func (b *Broker) probe() {
	for ticks := time.Tick(probeInterval); ; {
		select {
		case <-b.life.Done():
			return
		case <-ticks:
		}
		if b.unreachable.Load() == nil {
			continue
		}
		if c, err := b.dial(b.life, "probe", nil); err == nil {
			c.close()
		}
	}
}

func (b *Broker) dialAddress(ctx context.Context, a address, purpose string, budget *budget) (*connection, error) {
	c := &connection{hostPort: a.hostPort}
	c.life, c.cut = context.WithCancelCause(b.life)
	ctx, cancel := context.WithTimeoutCause(ctx, a.dialTimeout, fmt.Errorf("no answer in %s", a.dialTimeout))
	defer cancel()
	if err := c.during(ctx, func() error { return c.open(b, a, purpose, budget) }); err != nil {
		c.cut(err)
		return nil, err
	}
	b.connections.Store(c, nil)
	context.AfterFunc(c.life, func() { b.connections.Delete(c) })
	go func(notices <-chan amqp091.Blocking) {
		for notice := range notices {
			c.progress.Add(1)
			if notice.Active {
				c.blocked.Store(&notice.Reason)
			} else {
				c.blocked.Store(nil)
			}
		}
	}(c.amqp.NotifyBlocked(make(chan amqp091.Blocking, 1)))
	return c, nil
}

func (c *connection) open(b *Broker, a address, purpose string, budget *budget) error {
	tlsConfig, tlsErr := a.tlsConfig()
	mechanisms, saslErr := a.mechanisms()
	if err := errors.Join(tlsErr, saslErr); err != nil {
		return err
	}
	tcp, err := new(net.Dialer).DialContext(c.life, "tcp", a.hostPort)
	if err != nil {
		return err
	}
	in := &intake{conn: tcp, lost: c.life.Done(), logger: b.logger, spilled: time.Now()}
	context.AfterFunc(c.life, func() {
		_ = tcp.Close()
		in.discardFiles()
	})
	if tlsConfig != nil {
		secure := tls.Client(tcp, tlsConfig)
		if err := secure.Handshake(); err != nil {
			return err
		}
		in.conn = secure
	}
	in.silence.Store(int64(max(a.dialTimeout, 2*a.heartbeat)))
	c.socket = newSocket(in, budget, c.cut)
	c.amqp, err = amqp091.Open(c.socket, amqp091.Config{
		SASL: mechanisms, Vhost: a.uri.Vhost, ChannelMax: a.uri.ChannelMax, FrameSize: frameSize, Heartbeat: a.heartbeat, Locale: "en_US",
		Properties: amqp091.Table{"product": "weir", "connection_name": "weir " + purpose},
	})
	if err != nil {
		return err
	}
	in.silence.Store(int64(2 * c.amqp.Config.Heartbeat))
	return nil
}

// during runs f, and cuts the connection if ctx ends meanwhile.
func (c *connection) during(ctx context.Context, f func() error) error {
	stop := context.AfterFunc(ctx, func() { c.cut(context.Cause(ctx)) })
	err := f()
	if !stop() {
		c.cut(context.Cause(ctx))
		return context.Cause(ctx)
	}
	return err
}

// watch cuts the connection if it makes no progress for limit, unless the broker
// has said that it is blocked: then starting afresh would only make duplicates.
func (c *connection) watch(limit time.Duration) (stop func()) {
	var stopped atomic.Bool
	var timer atomic.Pointer[time.Timer]
	var arm func()
	arm = func() {
		before := c.progress.Load()
		timer.Store(time.AfterFunc(limit, func() {
			switch {
			case stopped.Load():
			case c.progress.Load() != before || c.blocked.Load() != nil:
				arm()
			default:
				c.cut(fmt.Errorf("no confirmation in %s", limit))
			}
		}))
	}
	arm()
	return func() {
		stopped.Store(true)
		timer.Load().Stop()
	}
}

// explain turns an error of amqp091 into the reason for it.
func (c *connection) explain(err error) error {
	cause := context.Cause(c.life)
	switch {
	case errors.Is(cause, broker.ErrClosed):
		return broker.ErrClosed
	case fromBroker(err) || cause == nil:
		return fmt.Errorf("RabbitMQ at %s: %w", c.hostPort, err)
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrClosedPipe):
		return fmt.Errorf("RabbitMQ at %s closed the connection", c.hostPort)
	}
	return fmt.Errorf("lost RabbitMQ at %s: %w", c.hostPort, cause)
}

// close runs the farewells and closes the connection, all within closeLimit.
func (c *connection) close(farewells ...func()) {
	defer c.cut(broker.ErrClosed)
	if c.blocked.Load() != nil {
		return // the broker is not reading
	}
	defer time.AfterFunc(closeLimit, func() { c.cut(broker.ErrClosed) }).Stop()
	for _, farewell := range farewells {
		farewell()
	}
	_ = c.amqp.Close() // a cut does as well
}

func fromBroker(err error) bool {
	e, ok := errors.AsType[*amqp091.Error](err)
	return ok && e != nil && e.Server
}

// hasCode gives the broker's words if err is its reply with that code.
func hasCode(err error, code int) (string, bool) {
	if e, ok := errors.AsType[*amqp091.Error](err); ok && e != nil && e.Code == code {
		return e.Reason, true
	}
	return "", false
}

// channel is an AMQP channel that remembers why it closed.
type channel struct {
	*amqp091.Channel
	conn *connection
	// closure waits for the channel to close.
	closure func() error
}

func (c *connection) channel() (channel, error) {
	ch, err := c.amqp.Channel()
	if err != nil {
		return channel{}, c.explain(err)
	}
	closed := ch.NotifyClose(make(chan *amqp091.Error, 1))
	return channel{ch, c, sync.OnceValue(func() error {
		if err := <-closed; err != nil {
			return c.explain(err)
		}
		return c.explain(amqp091.ErrClosed)
	})}, nil
}

// inspect gives a queue's counts. The broker closes the channel if there is no such queue.
func (ch channel) inspect(queue string) (amqp091.Queue, error) {
	q, err := ch.QueueDeclarePassive(queue, true, false, false, false, nil)
	return q, ch.queueError(queue, err)
}

func (ch channel) queueError(queue string, err error) error {
	if _, missing := hasCode(err, amqp091.NotFound); missing {
		return fmt.Errorf("%w: %s", broker.ErrNoQueue, queue)
	} else if err != nil {
		return ch.conn.explain(err)
	}
	return nil
}
