package amqp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/grace"
)

const (
	browseBytes = 4 << 20
	// maxPage bounds how far the broker sends ahead, which takes its memory.
	maxPage = 4096
	// browsePriority lets a browse borrow a queue from its single active consumer, from RabbitMQ 4 on.
	browsePriority = 1
	browseIdle     = 500 * time.Millisecond
	browsePatience = broker.BrowsePatience
	browsePoll     = 5 * time.Millisecond
)

// Browse implements broker.Broker.
//
// AMQP cannot read without taking. A browse holds kept messages unacknowledged,
// a page to each consumer, and at its end closes those in order, which puts the
// messages back at the front. A queue with a single active consumer allows just
// one page: after broker.Window kept messages, Browse fails with broker.ErrBusy.
func (b *Broker) Browse(ctx context.Context, queue string, visit func(*broker.Message) (broker.Verdict, error)) error {
	if err := b.usable(ctx); err != nil {
		return err
	}
	w := &browser{broker: b, queue: queue, budget: newBudget(maxPage, browseBytes)}
	var err error
	if w.conn, err = b.dial(ctx, queue+" browse", w.budget); err != nil {
		return err
	}
	defer w.conn.close()
	// Even when ctx has ended, the pages get time to go back in order.
	lasting, cancel := grace.After(ctx, browsePatience)
	defer cancel()
	err = w.conn.during(lasting, func() error {
		if err := w.begin(ctx); err != nil {
			return err
		}
		stopped, err := w.walk(ctx, visit)
		if stopped {
			w.holdRest(lasting)
		}
		return cmp.Or(err, w.putBack())
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

type browser struct {
	broker *Broker
	queue  string
	conn   *connection
	budget *budget

	left        int  // of the messages that were waiting at the start
	rivals      bool // whether the queue had other consumers then
	redelivered bool // of the latest message
	pages       []*page
}

type page struct {
	*consumer
	size, kept int
}

// begin waits out other browses, which would divide the messages with this one, and counts them.
func (w *browser) begin(ctx context.Context) error {
	lock := fmt.Sprintf("weir.browse.%.12x", sha256.Sum256([]byte(w.queue)))
	for start := time.Now(); ; time.Sleep(10 * browsePoll) {
		ch, err := w.conn.channel()
		if err != nil {
			return err
		}
		const exclusive = true // it ends with this connection
		_, err = ch.QueueDeclare(lock, false, false, exclusive, false, amqp091.Table{"x-queue-type": "classic"})
		if _, locked := hasCode(err, amqp091.ResourceLocked); !locked {
			break // a user who may not declare queues goes without the lock
		}
		if time.Since(start) > browsePatience || ctx.Err() != nil {
			return broker.BeingBrowsed(w.queue)
		}
	}
	q, err := w.inspect()
	w.left, w.rivals = q.Messages, q.Consumers > 0
	if known := w.broker.queue(w.queue); w.rivals && ordered(known) && !known.Managed {
		// It may have no single active consumer, and then the other would overtake what is held here.
		return fmt.Errorf("%w: reading the unmanaged queue %s beside its consumer could change its order: pause that first", broker.ErrBusy, w.queue)
	}
	return err
}

// walk reports whether it was stopped, by visit or by ctx.
func (w *browser) walk(ctx context.Context, visit func(*broker.Message) (broker.Verdict, error)) (stopped bool, err error) {
	for {
		d, err := w.next(ctx)
		if d == nil {
			return ctx.Err() != nil, err
		}
		m := incoming(d)
		verdict, err := visit(&m)
		if err != nil || verdict == broker.Stop {
			w.last().kept++
			return true, err
		}
		if verdict != broker.Remove {
			w.last().kept++
		} else if err := w.last().acknowledge([]uint64{d.DeliveryTag}); err != nil {
			return false, err
		}
	}
}

// holdRest takes what could otherwise change places with the pages: the messages that were
// delivered before, which RabbitMQ would put ours behind, and those sent for acknowledged ones.
func (w *browser) holdRest(ctx context.Context) {
	for len(w.pages) > 0 && (w.redelivered || w.last().hasAcknowledged() && w.last().kept < w.last().size) {
		if d, _ := w.next(ctx); d == nil { // it is the best that can be done, and the visits are over
			return
		}
		w.last().kept++
	}
}

func (w *browser) last() *page { return w.pages[len(w.pages)-1] }

// next is nil at the end, and on an error.
func (w *browser) next(ctx context.Context) (*amqp091.Delivery, error) {
	if w.left == 0 || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err := w.makeRoom(); err != nil {
		return nil, err
	}
	drained := false
	for start := time.Now(); ; {
		select {
		case d, open := <-w.last().deliveries:
			if !open {
				return nil, w.last().ended()
			}
			w.budget.release(1, len(d.Body))
			w.left--
			w.redelivered = d.Redelivered
			return &d, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(browseIdle):
		}
		if drained {
			return nil, nil
		}
		q, err := w.inspect()
		if err != nil {
			return nil, err
		}
		late := time.Since(start) > browsePatience
		// With no other consumer to have taken them, the messages are on their way or have expired.
		if drained = q.Messages == 0 && (q.Consumers > len(w.pages) || late); late && !drained {
			if len(w.pages) > 1 { // the first page has it
				return nil, w.pastTheWindow()
			}
			return nil, fmt.Errorf("%w: %s serves one consumer at a time, and another has it", broker.ErrBusy, w.queue)
		}
	}
}

// inspect asks on another connection, where the reply does not wait behind deliveries.
func (w *browser) inspect() (amqp091.Queue, error) { return w.broker.inspect(w.conn.life, w.queue) }

// makeRoom starts a page if the last is full.
func (w *browser) makeRoom() error {
	size := broker.Window
	if len(w.pages) > 0 {
		if w.last().kept < w.last().size {
			return nil
		}
		if singleConsumer(w.broker.queue(w.queue)) {
			return w.pastTheWindow()
		}
		size = min(2*w.last().size, maxPage)
	}
	c, err := w.conn.consume(w.queue, size, browsePriority)
	if err == nil {
		w.pages = append(w.pages, &page{consumer: c, size: size})
	}
	return err
}

func (w *browser) pastTheWindow() error {
	return fmt.Errorf("%w: RabbitMQ shows only the first %d messages of the ordered queue %s without removing them",
		broker.ErrBusy, broker.Window, w.queue)
}

// putBack closes the pages, each only when the queue has taken the last one back.
func (w *browser) putBack() error {
	if len(w.pages) == 0 {
		return nil
	}
	w.budget.lift()
	go func(unread <-chan amqp091.Delivery) {
		for range unread {
		}
	}(w.last().deliveries)
	if err := w.finish(); err != nil {
		return w.conn.explain(err)
	}
	for i, p := range w.pages {
		if err := w.closePage(p, len(w.pages)-1-i); err != nil {
			return err
		}
	}
	return nil
}

// finish readies the pages to be closed. It cancels as few as it can: RabbitMQ puts
// what is on its way to a cancelled consumer back ahead of the rest.
func (w *browser) finish() error {
	if len(w.pages) == 1 {
		return w.last().finish()
	}
	for _, p := range w.pages {
		// The last has room for what the others put back.
		if p == w.last() || p.hasAcknowledged() {
			if err := p.cancel(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *browser) closePage(p *page, later int) error {
	q, err := w.inspect()
	if err != nil {
		return err
	}
	if err := p.ch.Close(); err != nil {
		return w.conn.explain(err)
	}
	// Others may take what comes back, and then the count never gets there.
	whileConsumed := closeLimit // by one who came just now, or still by p
	if w.rivals || q.Consumers > p.counted+later {
		if later > 0 {
			return nil
		}
		whileConsumed = browseIdle
	}
	for start, want := time.Now(), q.Messages+p.kept; err == nil && q.Messages < want; q, err = w.inspect() {
		if waited := time.Since(start); waited > browsePatience || waited > whileConsumed && q.Consumers > later {
			break
		}
		time.Sleep(browsePoll)
	}
	return err
}
