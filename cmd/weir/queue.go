package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/view"
)

var _ = register(func(a *app) *cobra.Command {
	return group(operating, "queue", "Look into queues, and put messages in or take them out",
		a.operate(&cobra.Command{Use: "list", Short: "List the queues, with how many messages wait in each", Args: operands(0, 0)}, listQueues),
		a.queueSend(),
		a.queuePeek(),
		a.operate(&cobra.Command{
			Use: "take QUEUE", Args: operands(1, 1), ValidArgsFunction: a.completeFirst(queueNames),
			Short: "Remove all of a queue's messages, and print them",
			Long: "Remove all of a queue's messages, and print their bodies; only --json keeps their ids and headers too.\n" +
				"A message is removed only after it has been written, so write to a file: what a pipe took and never showed is gone.\n" +
				"Taking a parked message discards its error.",
		}, takeQueue),
		a.operate(&cobra.Command{
			Use: "retry QUEUE", Args: operands(1, 1), ValidArgsFunction: a.completeFirst(queueNames),
			Short: "Move what is in a queue's error queue back, in order",
		}, retryQueue),
		a.queueReport(),
	)
})

type queueJSON struct {
	Name      string   `json:"name"`
	Messages  int      `json:"messages"`
	Exists    bool     `json:"exists"`
	ErrorsOf  string   `json:"error_queue_of,omitempty"`
	Consumers []string `json:"consumers"`
}

func listQueues(ctx context.Context, o *operation, _ []string) error {
	var queues []queueJSON
	for _, queue := range o.Plan.Queues {
		depth, err := o.Broker.Depth(ctx, queue.Name)
		if err != nil && !errors.Is(err, broker.ErrNoQueue) {
			return err
		}
		listed := queueJSON{
			Name: queue.Name, Messages: depth, Exists: err == nil,
			Consumers: collect(admin.Consumers(o.Plan, queue), func(f *dsl.Flow) string { return f.Name }),
		}
		if queue.ErrorsOf != nil {
			listed.ErrorsOf = queue.ErrorsOf.Name
		}
		queues = append(queues, listed)
	}
	return printList(o.app, o.json, queues, []any{"QUEUE", "MESSAGES", "CONSUMED BY"}, func(q queueJSON) []any {
		if !q.Exists {
			return []any{q.Name, "not declared", strings.Join(q.Consumers, ", ")}
		}
		return []any{q.Name, q.Messages, strings.Join(q.Consumers, ", ")}
	})
}

func (a *app) queuePeek() *cobra.Command {
	var limit int
	cmd := a.operate(&cobra.Command{
		Use: "peek QUEUE", Short: "Print a queue's messages, and leave them as they are", Args: operands(1, 1), ValidArgsFunction: a.completeFirst(queueNames),
	}, func(ctx context.Context, o *operation, args []string) error {
		queue, err := o.Plan.Queue(args[0])
		if err != nil {
			return err
		}
		seen := 0
		err = admin.Browse(ctx, o.Engine, queue, func(m *broker.Message) (bool, error) {
			seen++
			return seen != limit, o.printMessage(m)
		})
		if err == nil && seen == 0 {
			o.notef("%s is empty.", queue.Name)
		}
		return err
	})
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "print only the first `N`")
	return cmd
}

func (o *operation) printMessage(m *broker.Message) error {
	if o.json {
		return o.printJSON(view.OfMessage("", m))
	}
	return o.printBody(m.Body)
}

func takeQueue(ctx context.Context, o *operation, args []string) error {
	queue, err := o.Plan.Queue(args[0])
	if err != nil {
		return err
	}
	taken, err := o.Desk.Take(ctx, queue.Name, operator(), o.printMessage)
	if err = admin.UnlessUndeclared(queue, err); !o.json && (err == nil || taken > 0) {
		o.notef("Took %s from %s.", diag.Plural(taken, "message"), queue.Name)
	}
	return err
}

func retryQueue(ctx context.Context, o *operation, args []string) error {
	queue, err := o.Plan.Queue(args[0])
	if err != nil {
		return err
	}
	if err := o.declare(ctx); err != nil {
		return err
	}
	result, err := o.Desk.RetryQueue(ctx, queue.Name, operator())
	return o.settled(ctx, "retried", result, err)
}

// declare makes the queues exist, as publishing needs.
func (o *operation) declare(ctx context.Context) error {
	return o.Broker.Declare(ctx, engine.Queues(o.Plan))
}
