package amqp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

const (
	// safeSize is a size of body that no broker is set to refuse.
	safeSize = 128 << 10
	// maxUnconfirmed bounds the messages that await the broker's answer.
	maxUnconfirmed = 4096
)

// publisher sends messages in order on one channel, many at a time, until the
// first that fails. One goroutine may send while another awaits.
//
// RabbitMQ refuses a message that is too large, or for an exchange that is gone
// or forbidden, by closing the channel, without saying which message it was. So
// the first message to a queue, and one larger than all before it, go alone.
type publisher struct {
	broker *Broker
	ch     channel
	halted atomic.Bool

	returned atomic.Pointer[amqp091.Return] // the first message that came back
	caughtUp chan struct{}

	proven      map[string]int // by queue, the largest body known to pass
	unconfirmed []*amqp091.DeferredConfirmation
}

// receipt is a sent message, or the reason why it was not sent.
type receipt struct {
	message       *broker.Outgoing
	exchange, key string
	confirm       *amqp091.DeferredConfirmation
	err           error
}

// newPublisher opens a publisher in place of old, which may be nil.
func (b *Broker) newPublisher(c *connection, old *publisher) (*publisher, error) {
	defer c.watch(b.confirmTimeout)()
	if old != nil {
		_ = old.ch.Close() // the broker may have closed it
	}
	ch, err := c.channel()
	if err != nil {
		return nil, err
	}
	if err := ch.Confirm(false); err != nil {
		return nil, c.explain(err)
	}
	p := &publisher{broker: b, ch: ch, caughtUp: make(chan struct{}), proven: map[string]int{}}
	go p.collectReturns(ch.NotifyReturn(make(chan amqp091.Return)))
	return p, nil
}

func (p *publisher) collectReturns(returns <-chan amqp091.Return) {
	defer close(p.caughtUp)
	for {
		select {
		case p.caughtUp <- struct{}{}:
		case r, open := <-returns:
			if !open {
				return
			}
			p.returned.CompareAndSwap(nil, &r)
		}
	}
}

// firstReturn is sure to know of any confirmed message that came back: the broker
// returns a message before it confirms it, and collectReturns has no buffer.
func (p *publisher) firstReturn() *amqp091.Return {
	<-p.caughtUp
	return p.returned.Load()
}

func (p *publisher) spent() bool { return p.halted.Load() || p.ch.IsClosed() }

// send publishes the outputs of work. It stops at the first receipt with an error.
func (p *publisher) send(work []broker.Work) []receipt {
	defer p.ch.conn.watch(p.broker.confirmTimeout)()
	p.unconfirmed = slices.DeleteFunc(p.unconfirmed, (*amqp091.DeferredConfirmation).Acked)
	receipts := make([]receipt, 0, len(work))
	p.ch.conn.socket.cork()
	defer p.flush()
	for i := range work {
		for j := range work[i].Outputs {
			r := p.sendOne(&work[i].Outputs[j])
			if receipts = append(receipts, r); r.err != nil {
				p.halted.Store(true)
				return receipts
			}
		}
	}
	return receipts
}

// flush leaves a failure for the confirms to report.
func (p *publisher) flush() { _ = p.ch.conn.socket.uncork() }

func (p *publisher) sendOne(m *broker.Outgoing) receipt {
	if err := m.Check(); err != nil {
		return receipt{err: err}
	}
	largest, known := p.proven[m.Queue]
	alone := !known || len(m.Body) > largest
	if p.halted.Load() || (alone || len(p.unconfirmed) >= maxUnconfirmed) && !p.drain() {
		return receipt{err: broker.ErrSkipped}
	}
	r := p.publish(m)
	if alone && r.err == nil {
		p.flush()
		defer p.ch.conn.socket.cork()
		if _, r.err = p.await([]receipt{r}); r.err == nil {
			p.proven[m.Queue] = max(len(m.Body), safeSize)
		} else if e, ok := errors.AsType[*amqp091.Error](r.err); ok && e.Server && e.Recover {
			r.err = &broker.Refusal{Queue: m.Queue, Unroutable: e.Code == amqp091.NotFound, Reason: e.Reason}
		}
	}
	return r
}

func (p *publisher) publish(m *broker.Outgoing) receipt {
	const mandatory, immediate = true, false
	exchange, key := p.broker.route(m.Queue)
	confirm, err := p.ch.PublishWithDeferredConfirm(exchange, key, mandatory, immediate, outgoing(&m.Message))
	if err != nil {
		if !p.ch.IsClosed() {
			p.ch.conn.cut(err) // half a message may have been written
		}
		return receipt{err: p.ch.closure()}
	}
	p.ch.conn.progress.Add(1)
	p.unconfirmed = append(p.unconfirmed, confirm)
	return receipt{message: m, exchange: exchange, key: key, confirm: confirm}
}

// drain waits for all that was sent, and reports whether all of it was taken.
func (p *publisher) drain() bool {
	p.flush()
	defer p.ch.conn.socket.cork()
	for _, confirm := range p.unconfirmed {
		if !confirm.Wait() {
			return false
		}
		p.ch.conn.progress.Add(1)
	}
	p.unconfirmed = p.unconfirmed[:0]
	return p.firstReturn() == nil
}

// await counts the leading messages that are durable, and says why the next is not.
func (p *publisher) await(receipts []receipt) (durable int, err error) {
	if len(receipts) == 0 {
		return 0, nil
	}
	defer p.ch.conn.watch(p.broker.confirmTimeout)()
	for _, r := range receipts {
		if err = p.outcome(r); err != nil {
			break
		}
		durable++
	}
	if returned := p.firstReturn(); returned != nil {
		if i := slices.IndexFunc(receipts[:durable], func(r receipt) bool { return r.is(returned) }); i >= 0 {
			durable, err = i, receipts[i].unroutable()
		}
	}
	if err != nil {
		p.halted.Store(true)
	}
	return durable, err
}

func (p *publisher) outcome(r receipt) error {
	switch {
	case r.err != nil:
		return r.err
	case r.confirm.Wait():
		p.ch.conn.progress.Add(1)
		return nil
	case p.ch.IsClosed():
		return p.ch.closure()
	}
	return &broker.Refusal{Queue: r.message.Queue, Reason: "it is full, or has no quorum"}
}

// is reports whether this message came back. A return has no number, so an
// earlier twin may take the blame: that repeats the twin, and loses nothing.
func (r receipt) is(returned *amqp091.Return) bool {
	return returned.Exchange == r.exchange && returned.RoutingKey == r.key &&
		returned.MessageId == r.message.ID && bytes.Equal(returned.Body, r.message.Body)
}

func (r receipt) unroutable() error {
	reason := "there is no such queue"
	if r.exchange != "" {
		reason = fmt.Sprintf("exchange %s has no binding for the key %q", r.exchange, r.key)
	}
	return &broker.Refusal{Queue: r.message.Queue, Unroutable: true, Reason: reason}
}
