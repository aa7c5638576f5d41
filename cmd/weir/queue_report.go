package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/admin"
)

type reportFlags struct {
	entries      bool
	event, state string
}

func (a *app) queueReport() *cobra.Command {
	var flags reportFlags
	cmd := a.operateOn(offline, &cobra.Command{
		Use: "report [QUEUE...]", ValidArgsFunction: a.completeFirst(queueNames),
		Short: "Count a queue's messages by event",
		Long: "Count messages by the event that the consuming flow reads from them; by default, for every queue but the error queues.\n" +
			"READY messages wait in the queue. PROCESSED and FAILED ones come from the history of trips, for as long as it is kept.\n" +
			"A queue that no flow consumes has only READY messages, which are counted by their type.",
	}, func(ctx context.Context, o *operation, names []string) error {
		queues, err := findAll(names, o.Plan.Queue)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			queues = slices.DeleteFunc(slices.Clone(o.Plan.Queues), func(q *dsl.Queue) bool { return q.Errors == nil })
		}
		if flags.entries || flags.state != "any" {
			return o.reportEntries(ctx, queues, flags)
		}
		return o.reportCounts(ctx, queues, flags)
	})
	cmd.Flags().BoolVar(&flags.entries, "entries", false, "list the messages instead of counting them")
	cmd.Flags().StringVar(&flags.event, "event", "", "only this `EVENT`")
	cmd.Flags().Var(oneOf(&flags.state, "any", "ready", "processed", "failed"), "state", "list the messages in this state")
	return cmd
}

func (o *operation) reportCounts(ctx context.Context, queues []*dsl.Queue, flags reportFlags) error {
	var counts []admin.EventCount
	for _, queue := range queues {
		found, err := admin.Report(ctx, o.Engine, queue)
		if err != nil {
			return err
		}
		counts = append(counts, slices.DeleteFunc(found, func(c admin.EventCount) bool { return flags.event != "" && c.Event != flags.event })...)
	}
	if len(counts) == 0 {
		o.notef("There are no such messages, waiting or in the history.")
	}
	return printList(o.app, o.json, counts, []any{"QUEUE", "EVENT", admin.Ready, admin.Processed, admin.Failed}, func(c admin.EventCount) []any {
		return []any{c.Queue, c.Event, c.Ready, c.Processed, c.Failed}
	})
}

func (o *operation) reportEntries(ctx context.Context, queues []*dsl.Queue, flags reportFlags) error {
	list := newList(o.app, o.json, []any{"QUEUE", "EVENT", "STATE", "TIME", "ID", "MESSAGE"}, func(e admin.Entry) []any {
		return []any{e.Queue, e.Event, e.State, e.Time, e.BusinessID, e.MessageID}
	})
	for _, queue := range queues {
		err := admin.EachEntry(ctx, o.Engine, queue, func(e admin.Entry) error {
			if flags.event != "" && e.Event != flags.event || flags.state != "any" && !strings.EqualFold(flags.state, string(e.State)) {
				return nil
			}
			return list.add(e)
		})
		if err != nil {
			return err
		}
	}
	return list.Flush()
}
