package console

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

var _ = addPages(
	page{path: "trips", section: "Trips", template: "trips", show: (*Console).trips},
	page{path: "changes", section: "Changes", template: "changes", show: (*Console).auditLog},
)

type tripsView struct {
	ID       string
	Flows    []*dsl.Flow
	Outcomes []string
	Trips    []tripView
	More     bool
	Errors   []store.Error
}

type tripView struct {
	store.Trip
	FlowName, Queue string
	// ErrorID is the error that it ended in, if that is known.
	ErrorID string
}

// ShownOut is the first few bodies that it published.
func (t tripView) ShownOut() [][]byte { return t.Out[:min(len(t.Out), 3)] }

func (c *Console) tripViews(trips []store.Trip) []tripView {
	views := make([]tripView, len(trips))
	for i, trip := range trips {
		views[i] = tripView{Trip: trip, FlowName: trip.Flow}
		if flow, err := c.Plan.Flow(trip.Flow); err == nil {
			if views[i].FlowName = flow.Name; trigger.Of(flow) != nil {
				views[i].Queue = trigger.Of(flow).Queue.Name
			}
		}
	}
	return views
}

func (c *Console) trips(r *request) (any, error) {
	query := r.URL.Query()
	v := &tripsView{ID: strings.TrimSpace(query.Get("id")), Flows: c.Plan.Flows, Outcomes: []string{"done", "dropped", "handled", "parked", "held"}}
	trips, err := c.Store.Trips(r.Context(), store.TripFilter{BusinessID: v.ID, Flow: query.Get("flow"), Outcome: query.Get("outcome")}, pageSize+1)
	if v.Trips, v.More = c.tripViews(trips[:min(len(trips), pageSize)]), len(trips) > pageSize; err != nil || v.ID == "" {
		return v, err
	}
	slices.Reverse(v.Trips) // a story is told from its start
	v.Errors, err = c.Store.Errors(r.Context(), store.ErrorFilter{BusinessID: v.ID}, pageSize)
	for i := range v.Trips {
		trip := &v.Trips[i]
		for _, e := range v.Errors {
			if during := !e.Time.Before(trip.Started) && !e.Time.After(trip.Started.Add(trip.Took)); during && e.Flow == trip.Flow && e.Code == trip.Code {
				trip.ErrorID = e.ID
			}
		}
	}
	return v, err
}

func (c *Console) auditLog(r *request) (any, error) {
	log, err := c.Store.AuditLog(r.Context(), r.numberIn("before"), pageSize+1)
	log, older := firstPage(r, log, func(change store.Change) int64 { return change.Seq })
	// The log has addresses, and every other page has names.
	names := map[string]string{}
	for _, flow := range c.Plan.Flows {
		if _, err := c.Plan.Flow(flow.Name); err == nil {
			names[flow.Path] = flow.Name
		}
	}
	for _, table := range c.Plan.DVMs {
		if _, err := c.Plan.DVM(table.Name); err == nil {
			names[table.Path] = table.Name
		}
	}
	return struct {
		Changes []store.Change
		Names   map[string]string // of the addresses whose name is theirs alone
		Older   string
	}{log, names, older}, err
}
