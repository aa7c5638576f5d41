package amqp

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

const consumerTag = "weir"

// consumer is one channel that consumes one queue.
type consumer struct {
	ch         channel
	queue      string
	deliveries <-chan amqp091.Delivery
	counted    int // how many of the queue's consumers may be this channel's: a cancelled one counts while it holds messages

	floor uint64          // all tags up to here are acknowledged
	above map[uint64]bool // and so are these
}

func (c *connection) consume(queue string, prefetch int, priority int32) (*consumer, error) {
	ch, err := c.channel()
	if err != nil {
		return nil, err
	}
	if err := ch.Qos(min(prefetch, math.MaxUint16), 0, false); err != nil {
		return nil, c.explain(err)
	}
	deliveries, err := ch.Consume(queue, consumerTag, false, false, false, false, amqp091.Table{"x-priority": priority})
	if err != nil {
		return nil, ch.queueError(queue, err)
	}
	return &consumer{ch: ch, queue: queue, deliveries: deliveries, counted: 1, above: map[uint64]bool{}}, nil
}

// ended says why deliveries was closed.
func (c *consumer) ended() error {
	if c.ch.IsClosed() {
		return c.ch.closure()
	}
	return fmt.Errorf("RabbitMQ stopped delivering from queue %s, as it does when a queue is deleted", c.queue)
}

// acknowledge covers with one frame the tags that leave no gap below them.
func (c *consumer) acknowledge(tags []uint64) error {
	if len(tags) == 0 {
		return nil
	}
	slices.Sort(tags)
	var upTo uint64
	var err error
	c.ch.conn.socket.cork()
	for _, tag := range tags {
		if tag != c.floor+1 {
			c.above[tag] = true
			err = cmp.Or(err, c.ch.Ack(tag, false))
			continue
		}
		for upTo, c.floor = tag, tag; c.above[c.floor+1]; c.floor++ {
			delete(c.above, c.floor+1)
		}
	}
	if upTo > 0 {
		err = cmp.Or(err, c.ch.Ack(upTo, true))
	}
	if err := cmp.Or(c.ch.conn.socket.uncork(), err); err != nil {
		return c.ch.conn.explain(err)
	}
	return nil
}

// finish waits until the queue has every acknowledgement: a busy channel holds
// them back, and drops them if it closes. The caller must be discarding
// deliveries, since the broker's replies come behind them.
//
// Both cancelling a consumer and adding one wait for the queue. Cancelling a
// single active consumer could start the next before our messages are back,
// while an added one only stands by.
func (c *consumer) finish() error {
	if !c.hasAcknowledged() {
		return nil
	}
	if err := c.ch.Qos(1, 0, false); err != nil {
		return err
	}
	c.counted++
	_, err := c.ch.Consume(c.queue, consumerTag+"-closing", false, false, false, false, amqp091.Table{"x-priority": int32(-1)})
	return err
}

// cancel is finish for a consumer that must be given no more.
func (c *consumer) cancel() error { return c.ch.Cancel(consumerTag, false) }

func (c *consumer) hasAcknowledged() bool { return c.floor > 0 || len(c.above) > 0 }
