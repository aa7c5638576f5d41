package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/view"
)

var _ = register(func(a *app) *cobra.Command {
	return group(operating, "errors", "Search recorded errors, and retry or discard them",
		a.errorsList(), a.errorsShow(), a.errorsRetry(), a.errorsDiscard(), a.errorsPurge())
})

// selection is the flags that choose errors.
type selection struct {
	filter   store.ErrorFilter
	statuses []string
	all      bool
}

func (a *app) selectionFlags(cmd *cobra.Command, s *selection, helpOfAll string) {
	flags := cmd.Flags()
	flags.StringVar(&s.filter.Flow, "flow", "", "only errors of this `FLOW`")
	flags.StringVar(&s.filter.Queue, "queue", "", "only errors of this `QUEUE` or error queue")
	flags.StringVar(&s.filter.BusinessID, "id", "", "only errors with this business `ID`")
	flags.StringVar(&s.filter.Class, "class", "", "only errors of this `CLASS`: business or technical")
	flags.StringVar(&s.filter.Code, "code", "", "only errors with this `CODE`")
	flags.StringVar(&s.filter.At, "at", "", "only errors raised at this `FILE:LINE`")
	flags.StringVar(&s.filter.Text, "text", "", "only errors with this `TEXT` in their body or cause")
	flags.StringSliceVar(&s.statuses, "status", nil, "only errors with a `STATUS` among "+spell(store.AllStatuses))
	flags.BoolVar(&s.all, "all", false, helpOfAll)
	periodFlags(cmd, &s.filter.Since, &s.filter.Until)
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("flow", a.complete(flowNames))
	_ = cmd.RegisterFlagCompletionFunc("queue", a.complete(queueNames))
	// An unset shell variable must not widen what is retried or discarded.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, name := range []string{"flow", "queue", "id", "class", "code", "at", "text", "status"} {
			if flag := flags.Lookup(name); flag.Changed && slices.Contains([]string{"", "[]"}, flag.Value.String()) {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		return nil
	}
}

func spell(statuses []store.Status) string {
	return strings.Join(collect(statuses, func(s store.Status) string { return string(s) }), ", ")
}

// read completes the filter with ids and statuses.
func (s *selection) read(o *operation, ids []string) (store.ErrorFilter, error) {
	filter := s.filter
	// Errors outlive the flows and queues that they came from, so another name is only remarked on.
	if _, err := o.Plan.Flow(filter.Flow); err != nil && filter.Flow != "" {
		o.notef("Note: %v", err)
	}
	if queue, err := o.Plan.Queue(filter.Queue); err == nil {
		filter.Queue = queue.Name
	} else if filter.Queue != "" {
		o.notef("Note: %v", err)
	}
	if filter.Class != "" {
		if _, err := value.AsClass(value.Text(filter.Class)); err != nil {
			return filter, fmt.Errorf("--class: %s", value.AsError(err).Message)
		}
	}
	for _, status := range s.statuses {
		if !slices.Contains(store.AllStatuses, store.Status(status)) {
			return filter, fmt.Errorf("there is no status %q. Choose from %s", status, spell(store.AllStatuses))
		}
		filter.Statuses = append(filter.Statuses, store.Status(status))
	}
	if len(ids) > 0 {
		filter.IDs = ids
	}
	return filter, nil
}

// target is read for an action, which is never taken on everything unasked.
func (s *selection) target(ctx context.Context, o *operation, ids []string, everything []store.Status) (store.ErrorFilter, error) {
	filter, err := s.read(o, ids)
	switch {
	case err != nil:
		return filter, err
	case !reflect.ValueOf(filter).IsZero():
	case s.all:
		filter.Statuses = everything
	default:
		return filter, errors.New("say which errors: by their ids, by flags such as --flow and --code, or with --all")
	}
	for _, id := range ids {
		found, err := o.Store.Errors(ctx, parked.ByID(id), 1)
		if err != nil || len(found) == 0 {
			return filter, cmp.Or(err, fmt.Errorf("there is no error %q", id))
		}
		if status := found[0].Status; status != store.Handled && !slices.Contains(everything, status) {
			o.notef("The error %s is %s, so it is left alone. weir errors show lists any other try of its message.", id, status)
		}
	}
	return filter, nil
}

func (a *app) errorsRetry() *cobra.Command {
	var chosen selection
	var bodyFile string
	cmd := a.operate(&cobra.Command{
		Use:   "retry [ERROR...]",
		Short: "Send failed messages back to their queues",
		Long: "Send failed messages back to their queues, in the order they first came.\n" +
			"Flags select among the parked and held errors; a handled one is retried only by its id or with --status handled.",
	}, func(ctx context.Context, o *operation, ids []string) error {
		filter, err := chosen.target(ctx, o, ids, store.Waiting)
		if err != nil {
			return err
		}
		var edited []byte
		if bodyFile != "" {
			if edited, err = o.readOperand(bodyFile); err != nil {
				return err
			}
		}
		if err := o.declare(ctx); err != nil {
			return err
		}
		result, err := o.Desk.Retry(ctx, filter, edited, operator())
		return o.settled(ctx, "retried", result, err)
	})
	a.selectionFlags(cmd, &chosen, "every parked or held error")
	cmd.Flags().StringVar(&bodyFile, "body", "", "send this `FILE` in place of the body, for one error; the original is kept")
	return cmd
}

func (a *app) errorsDiscard() *cobra.Command {
	var chosen selection
	cmd := a.operate(&cobra.Command{
		Use:   "discard [ERROR...]",
		Short: "Give failed messages up",
		Long:  "Give failed messages up. They leave their error queue and stay in the store, and the messages held behind them go on.",
	}, func(ctx context.Context, o *operation, ids []string) error {
		filter, err := chosen.target(ctx, o, ids, store.Waiting)
		if err != nil {
			return err
		}
		result, err := o.Desk.Discard(ctx, filter, operator())
		return o.settled(ctx, "discarded", result, err)
	})
	a.selectionFlags(cmd, &chosen, "every parked or held error")
	return cmd
}

// settled reports a retry or a discard, even one that failed midway, and sweeps up after it.
func (o *operation) settled(ctx context.Context, verb string, result parked.Result, err error) error {
	if err != nil && result.Done == 0 {
		return err
	}
	for _, errorQueue := range result.ErrorQueues {
		if err := o.Desk.Sweep(ctx, errorQueue); err != nil {
			o.notef("Settled messages are still in %s, until weir run removes them: %v", errorQueue, err)
		}
	}
	for _, sentence := range result.Left() {
		o.notef("%s", sentence)
	}
	return errors.Join(err, o.done(map[string]any{verb: result.Done, "left": result.Blocked + result.NoQueue},
		"%s %s.", strings.ToUpper(verb[:1])+verb[1:], diag.Plural(result.Done, "message")))
}

func (a *app) errorsPurge() *cobra.Command {
	var chosen selection
	var archive string
	cmd := a.operate(&cobra.Command{
		Use:   "purge [ERROR...]",
		Short: "Delete settled errors from the store",
		Long:  "Delete settled errors from the store: those that are " + spell(store.Settled) + ". No other is ever deleted.",
	}, func(ctx context.Context, o *operation, ids []string) error {
		filter, err := chosen.target(ctx, o, ids, store.Settled)
		if err != nil {
			return err
		}
		var keep func([]store.Error) error
		if archive != "" {
			keep = func(batch []store.Error) error { return view.AppendErrors(archive, batch) }
		}
		purged, err := o.Store.PurgeErrors(ctx, filter, keep)
		if purged == 0 && err != nil {
			return err
		}
		if purged > 0 {
			err = errors.Join(err, o.Store.Audit(ctx, store.Change{Who: operator(), Action: "errors purge", Subject: archive, Detail: diag.Plural(purged, "error")}))
		}
		return errors.Join(err, o.done(map[string]any{"purged": purged}, "Purged %s.", diag.Plural(purged, "error")))
	})
	a.selectionFlags(cmd, &chosen, "every settled error")
	cmd.Flags().StringVar(&archive, "archive", "", "first add them, with their messages, to this `FILE` of JSON lines")
	return cmd
}
