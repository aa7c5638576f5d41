package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/view"
)

const (
	errorsPage = 1000
	// shownCause is how much of an error's text a list shows.
	shownCause = 100
)

func (a *app) errorsList() *cobra.Command {
	var chosen selection
	var grouped bool
	var limit int
	cmd := a.operate(&cobra.Command{
		Use: "list", Args: operands(0, 0),
		Short: "List errors, newest first, and the keys that they hold",
		Long:  "List errors, newest first, and the order keys that they hold back.\nBy default it leaves out those that were retried to their end or discarded.",
	}, func(ctx context.Context, o *operation, _ []string) error {
		filter, err := chosen.read(o, nil)
		if err != nil {
			return err
		}
		if len(filter.Statuses) == 0 && !chosen.all {
			filter.Statuses = append(slices.Clone(store.Unsettled), store.Handled)
		}
		if limit <= 0 {
			if limit = store.DefaultLimit; o.json {
				limit = math.MaxInt32
			}
		}
		if grouped {
			return o.listCauses(ctx, filter, limit)
		}
		return o.listErrors(ctx, filter, limit)
	})
	a.selectionFlags(cmd, &chosen, "errors of every status")
	cmd.Flags().BoolVar(&grouped, "group", false, "count them by cause: flow, code and line")
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, fmt.Sprintf("list at most `N`; by default %d, or all with --json", store.DefaultLimit))
	return cmd
}

func (o *operation) listErrors(ctx context.Context, filter store.ErrorFilter, limit int) error {
	list := newList(o.app, o.json, []any{"ERROR", "TIME", "STATUS", "FLOW", "ID", "CODE", "CAUSE"}, func(e view.Error) []any {
		return []any{e.ID, e.Time, e.Status, e.FlowName, e.BusinessID, e.Code, store.Clip(e.Message, shownCause)}
	})
	listed := map[string]map[string]bool{} // order keys, by flow
	for page := filter; list.length < limit; {
		found, err := o.Store.Errors(ctx, page, min(limit-list.length, errorsPage))
		if err != nil {
			return err
		}
		if len(found) == 0 {
			break
		}
		for _, e := range found {
			if err := list.add(view.OfError(&e)); err != nil {
				return err
			}
			if !o.json && e.OrderKey != "" {
				if listed[e.Flow] == nil {
					listed[e.Flow] = map[string]bool{}
				}
				listed[e.Flow][e.OrderKey] = true
			}
		}
		page.Before = found[len(found)-1].Seq
	}
	if err := list.Flush(); err != nil || o.json {
		return err
	}
	total, err := o.Store.CountErrors(ctx, filter)
	switch {
	case err != nil:
		return err
	case total == 0:
		o.notef("There are no such errors.")
	case total > list.length:
		o.notef("These are the newest %d of %d. --group counts them by cause.", list.length, total)
	}
	return o.listHolds(ctx, listed)
}

// listHolds shows which of the listed errors' order keys are held back.
func (o *operation) listHolds(ctx context.Context, listed map[string]map[string]bool) error {
	t := o.table()
	for _, flow := range o.Plan.Flows {
		if listed[flow.Path] == nil {
			continue
		}
		holds, err := o.Store.Holds(ctx, flow.Path)
		if err != nil {
			return err
		}
		waiting := map[string]int{}
		for _, hold := range holds {
			waiting[hold.Key]++
		}
		for _, hold := range holds {
			if n, first := waiting[hold.Key]; first && listed[flow.Path][hold.Key] {
				t.row("hold:", flow.Name, "key "+hold.Key, "by error "+hold.ErrorID, diag.Plural(n-1, "message")+" behind it")
				delete(waiting, hold.Key)
			}
		}
	}
	return t.Flush()
}

type causeJSON struct {
	Count  int        `json:"count"`
	First  time.Time  `json:"first"`
	Last   time.Time  `json:"last"`
	Newest view.Error `json:"newest"`
}

func (o *operation) listCauses(ctx context.Context, filter store.ErrorFilter, limit int) error {
	groups, err := o.Store.ErrorGroups(ctx, filter, limit)
	if err != nil {
		return err
	}
	if len(groups) == 0 {
		o.notef("There are no such errors.")
	}
	causes := collect(groups, func(g store.ErrorGroup) causeJSON {
		return causeJSON{g.Count, g.First.UTC(), g.Last.UTC(), view.OfError(&g.Newest)}
	})
	return printList(o.app, o.json, causes, []any{"COUNT", "FLOW", "CODE", "AT", "FIRST", "LAST", "NEWEST CAUSE"}, func(c causeJSON) []any {
		return []any{c.Count, cmp.Or(c.Newest.FlowName, c.Newest.Queue), c.Newest.Code, c.Newest.At, c.First, c.Last, store.Clip(c.Newest.Message, shownCause)}
	})
}

func (a *app) errorsShow() *cobra.Command {
	var onlyBody bool
	cmd := a.operate(&cobra.Command{
		Use: "show ERROR", Short: "Show an error, with its message and its earlier tries", Args: operands(1, 1),
	}, func(ctx context.Context, o *operation, args []string) error {
		e, err := o.Store.GetError(ctx, args[0])
		switch {
		case err != nil:
			return err
		case o.json:
			return o.printJSON(view.OfErrorInFull(e))
		case onlyBody:
			return o.printExactly(e.Message.Body)
		}
		return o.showError(ctx, e)
	})
	cmd.Flags().BoolVar(&onlyBody, "body", false, "print only the original body, byte for byte, to edit it")
	cmd.MarkFlagsMutuallyExclusive("body", "json")
	return cmd
}

func (o *operation) showError(ctx context.Context, e *store.Error) error {
	history, err := o.Store.ErrorHistory(ctx, e.ID)
	if err != nil {
		return err
	}
	t := o.table()
	field := func(name string, shown any) {
		if shown != "" {
			t.row(name, shown)
		}
	}
	field("error", e.ID)
	field("status", e.Status)
	field("changed by", e.ChangedBy)
	field("time", e.Time)
	field("flow", e.FlowName)
	field("queue", e.Queue)
	field("business id", e.BusinessID)
	field("order key", e.OrderKey)
	field("class", e.Class)
	field("code", e.Code)
	field("cause", e.Text)
	field("at", e.At)
	for _, name := range slices.Sorted(maps.Keys(e.Details)) {
		field("  "+name, e.Details[name])
	}
	field("message id", e.Message.ID)
	field("correlation id", e.Message.CorrelationID)
	for name, header := range executor.HeadersValue(e.Message.Headers).All() {
		field("header "+name, value.Show(header))
	}
	for _, other := range history {
		if other.ID != e.ID {
			field("other try", fmt.Sprintf("%s %s %s, %s", other.ID, other.Time.UTC().Format(time.RFC3339), other.Code, other.Status))
		}
	}
	if err := t.Flush(); err != nil {
		return err
	}
	text := "\n" + string(e.Message.Body)
	if e.Edited != nil {
		text += "\n\nIt was retried with this body:\n\n" + string(e.Edited)
	}
	return o.printBody([]byte(diag.Printable(text)))
}
