package amqp

import (
	"cmp"
	"context"
	"fmt"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

// Survey implements broker.Surveyor. AMQP shows no queue's arguments, so a managed
// queue that exists is declared again: RabbitMQ either agrees or says what differs.
func (b *Broker) Survey(ctx context.Context, q broker.Queue) (depth int, err error) {
	// A missing exchange goes first: it stops weir whether or not the queue exists.
	for _, binding := range append([]broker.Binding{{Exchange: q.Exchange}}, q.Bindings...) {
		if binding.Exchange != "" {
			err = cmp.Or(err, b.withChannel(ctx, func(ch channel) error { return ch.inspectExchange(binding.Exchange) }))
		}
	}
	queueErr := b.withChannel(ctx, func(ch channel) error {
		found, err := ch.inspect(q.Name)
		if depth = found.Messages; err != nil || !q.Managed {
			return err
		}
		return ensureQueue(ch, q)
	})
	return depth, cmp.Or(err, queueErr)
}

func (ch channel) inspectExchange(name string) error {
	err := ch.ExchangeDeclarePassive(name, amqp091.ExchangeDirect, true, false, false, false, nil)
	if _, missing := hasCode(err, amqp091.NotFound); missing {
		return fmt.Errorf("%w: %s", broker.ErrNoExchange, name)
	} else if err != nil {
		return ch.conn.explain(err)
	}
	return nil
}
