package amqp

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/ThreeDotsLabs/watermill"
	watermillamqp "github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

// Declare implements broker.Broker.
func (b *Broker) Declare(ctx context.Context, queues []broker.Queue) error {
	b.learn(queues)
	return b.withChannel(ctx, func(ch channel) error {
		for _, q := range queues {
			if err := declare(ch, q); err != nil {
				return err
			}
		}
		return nil
	})
}

func declare(ch channel, q broker.Queue) error {
	if err := ensureQueue(ch, q); err != nil {
		return err
	}
	if q.Exchange != "" {
		if err := ch.ExchangeDeclarePassive(q.Exchange, amqp091.ExchangeDirect, true, false, false, false, nil); err != nil {
			return fmt.Errorf("queue %s is published to through exchange %s, which must exist: %w", q.Name, q.Exchange, ch.conn.explain(err))
		}
	}
	for _, binding := range q.Bindings {
		if err := ch.QueueBind(q.Name, binding.RoutingKey, binding.Exchange, false, nil); err != nil {
			return fmt.Errorf("cannot bind queue %s to exchange %s: %w", q.Name, binding.Exchange, ch.conn.explain(err))
		}
	}
	return nil
}

func ensureQueue(ch channel, q broker.Queue) error {
	if !q.Managed {
		_, err := ch.inspect(q.Name)
		return err
	}
	config := watermillamqp.Config{
		Queue:           watermillamqp.QueueConfig{Durable: true, Arguments: arguments(q)},
		TopologyBuilder: &watermillamqp.DefaultTopologyBuilder{},
	}
	err := config.TopologyBuilder.BuildTopology(ch.Channel, watermillamqp.BuildTopologyParams{QueueName: q.Name}, config, watermill.NopLogger{})
	if reason, _ := hasCode(err, amqp091.PreconditionFailed); strings.Contains(reason, "inequivalent") {
		return fmt.Errorf("%w: queue %s could drop or reorder messages (%s). "+
			"Empty and delete it for weir to declare again, or set managed = false to use it as it is",
			broker.ErrMismatch, q.Name, inequivalence.ReplaceAllString(reason, "it has $1 = $3, and weir needs $2"))
	}
	if err != nil {
		return fmt.Errorf("queue %s: %w", q.Name, ch.conn.explain(err))
	}
	return nil
}

// inequivalence matches RabbitMQ's complaint about an argument.
var inequivalence = regexp.MustCompile(
	`.*inequivalent arg '([^']*)'.*: received (?:the value )?(none|'[^']*').* but current is (?:the value )?(none|'[^']*').*`)

// ordered is false of an error queue: RabbitMQ shows a single consumer
// only so many messages, and error queues are browsed to their end.
func ordered(q broker.Queue) bool { return !q.Shared && q.ErrorQueue != "" }

func singleConsumer(q broker.Queue) bool { return q.Managed && ordered(q) }

func arguments(q broker.Queue) amqp091.Table {
	args := amqp091.Table{
		"x-queue-type": "quorum",
		"x-overflow":   "reject-publish",
		// RabbitMQ 4 has a limit of 20 unless told otherwise, and 3 has no way to say "none".
		"x-delivery-limit": int32(math.MaxInt32),
		// In milliseconds: 24 days. RabbitMQ before 3.12 ignores it.
		"x-consumer-timeout": int64(math.MaxInt32),
	}
	if q.ErrorQueue != "" {
		args["x-dead-letter-exchange"] = ""
		args["x-dead-letter-routing-key"] = q.ErrorQueue
		args["x-dead-letter-strategy"] = "at-least-once"
	}
	if singleConsumer(q) {
		args["x-single-active-consumer"] = true
	}
	return args
}

func (b *Broker) learn(queues []broker.Queue) {
	for _, q := range queues {
		b.queues.Store(q.Name, q)
	}
}

// queue is a queue as it was last learnt, or else unmanaged.
func (b *Broker) queue(name string) broker.Queue {
	known, _ := b.queues.Load(name)
	q, _ := known.(broker.Queue)
	return q
}

// route gives the exchange and routing key that reach a queue.
func (b *Broker) route(queue string) (exchange, key string) {
	if q := b.queue(queue); q.Exchange != "" {
		return q.Exchange, q.RoutingKey
	}
	return "", queue
}
