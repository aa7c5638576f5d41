package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/view"
)

var _ = register(func(a *app) *cobra.Command {
	var filter store.TripFilter
	trace := a.operate(&cobra.Command{
		Use: "trace ID", GroupID: operating, Args: operands(1, 1),
		Short: "Show the trips of a business id through the flows",
		Long:  "Show the trips of a business id through the flows, oldest first.\nWith --json, those of a flow with audit = true have the bodies that came in and went out.",
	}, func(ctx context.Context, o *operation, args []string) error {
		filter.BusinessID = args[0]
		return o.trace(ctx, filter)
	})
	export := a.operate(&cobra.Command{
		Use: "export DIR", Args: operands(1, 1),
		Short: "Write recorded messages to a folder, for weir plan --replay",
		Long:  "Write the messages that flows with audit = true have received into a new or empty folder:\na folder for each flow's address, with a file for each message.",
	}, func(ctx context.Context, o *operation, args []string) error {
		return o.exportTrips(ctx, filter, args[0])
	})
	for _, cmd := range []*cobra.Command{trace, export} {
		cmd.Flags().StringVar(&filter.Flow, "flow", "", "only this `FLOW`")
		periodFlags(cmd, &filter.Since, &filter.Until)
		_ = cmd.RegisterFlagCompletionFunc("flow", a.complete(flowNames)) // fails only for a flag that does not exist
	}
	export.Flags().StringVar(&filter.BusinessID, "id", "", "only this business `ID`")
	trace.AddCommand(export)
	return trace
})

type tripJSON struct {
	Time       time.Time   `json:"time"`
	Flow       string      `json:"flow"`
	FlowName   string      `json:"flow_name"`
	BusinessID string      `json:"business_id"`
	MessageID  string      `json:"message_id"`
	Event      string      `json:"event,omitempty"`
	Outcome    string      `json:"outcome"`
	Code       string      `json:"code,omitempty"`
	Seconds    float64     `json:"seconds"`
	In         *view.Body  `json:"in,omitempty"`
	Out        []view.Body `json:"out,omitempty"`
}

// byAddress gives the filter the flow's address, which is what the history keeps.
func (o *operation) byAddress(filter *store.TripFilter) error {
	if filter.Flow == "" {
		return nil
	}
	flow, err := o.Plan.Flow(filter.Flow)
	if err == nil {
		filter.Flow = flow.Path
	}
	return err
}

func (o *operation) trace(ctx context.Context, filter store.TripFilter) error {
	if filter.BusinessID == "" {
		return errors.New("the business id is empty")
	}
	if err := o.byAddress(&filter); err != nil {
		return err
	}
	names := map[string]string{}
	for _, flow := range o.Plan.Flows {
		names[flow.Path] = flow.Name
	}
	var trips []tripJSON
	err := o.Store.EachTrip(ctx, filter, func(t store.Trip) error {
		trip := tripJSON{t.Started.UTC(), t.Flow, cmp.Or(names[t.Flow], t.Flow), t.BusinessID, t.MessageID, t.Event, t.Outcome, t.Code, t.Took.Seconds(), nil, collect(t.Out, view.OfBody)}
		if t.In != nil {
			trip.In = new(view.OfBody(t.In))
		}
		trips = append(trips, trip)
		return nil
	})
	if err != nil {
		return err
	}
	if len(trips) == 0 {
		return fmt.Errorf("the history has no trip with the business id %q", filter.BusinessID)
	}
	slices.SortStableFunc(trips, func(a, b tripJSON) int { return a.Time.Compare(b.Time) })
	return printList(o.app, o.json, trips, []any{"TIME", "FLOW", "OUTCOME", "CODE", "TOOK", "MESSAGE"}, func(t tripJSON) []any {
		return []any{t.Time, t.FlowName, t.Outcome, t.Code, fmt.Sprintf("%.1f ms", t.Seconds*1000), t.MessageID}
	})
}

func (o *operation) exportTrips(ctx context.Context, filter store.TripFilter, dir string) error {
	if err := o.byAddress(&filter); err != nil {
		return err
	}
	counts, err := admin.ExportTrips(ctx, o.Engine, filter, dir)
	if err != nil {
		return err
	}
	total := 0
	for _, n := range counts {
		total += n
	}
	if total == 0 {
		return errors.New("the history has no such messages. Only a flow whose trigger has audit = true keeps them")
	}
	return o.done(map[string]any{"messages": total, "flows": counts}, "Wrote %s of %s to %s.", diag.Plural(total, "message"), diag.Plural(len(counts), "flow"), dir)
}
