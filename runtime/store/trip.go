package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

func (e *encoder) trip(t *Trip) {
	e.text(t.BusinessID, t.MessageID, t.Event, t.Outcome, t.Code)
	e.time(t.Started)
	e.int(int64(t.Took))
	e.bytes(t.In)
	e.count(len(t.Out))
	for _, body := range t.Out {
		e.bytes(body)
	}
}

func (d *decoder) trip() (t Trip) {
	d.text(&t.BusinessID, &t.MessageID, &t.Event, &t.Outcome, &t.Code)
	t.Started = d.time()
	t.Took = time.Duration(d.Int())
	t.In = d.bytes()
	d.each(func() { t.Out = append(t.Out, d.bytes()) })
	return t
}

// tallies reads a pack's counts.
func (d *decoder) tallies(visit func(tally, int)) error {
	for d.More() {
		var key tally
		d.text(&key.event, &key.outcome)
		visit(key, int(d.Int()))
	}
	return d.Err
}

// TripFilter selects the trips that match all of its fields that are set.
type TripFilter struct {
	Flow, BusinessID, Event, Outcome string
	Since, Until                     time.Time // from Since, and before Until
	Audited                          bool      // only those with bodies
}

func (f *TripFilter) matchesTally(key tally) bool {
	return (f.Event == "" || f.Event == key.event) && (f.Outcome == "" || f.Outcome == key.outcome)
}

func (f *TripFilter) matches(t *Trip) bool {
	return f.matchesTally(tally{t.Event, t.Outcome}) &&
		(f.BusinessID == "" || f.BusinessID == t.BusinessID) &&
		!t.Started.Before(f.Since) && (f.Until.IsZero() || t.Started.Before(f.Until)) &&
		(!f.Audited || t.audited())
}

// packHead is enough of a pack to decide when to read it.
type packHead struct {
	id, flow         string
	earliest, latest time.Time
}

// packsFor lists the packs that may hold a matching trip.
func (s *Store) packsFor(ctx context.Context, f *TripFilter) (heads []packHead, err error) {
	var c conditions
	given(&c, "flow = ?", f.Flow)
	given(&c, "latest >= ?", toMicros(f.Since))
	given(&c, "earliest <= ?", toMicros(f.Until))
	given(&c, "audited = ?", f.Audited)
	if f.BusinessID != "" {
		c.add(fmt.Sprintf(s.dialect.contains, "hashes"), appendHash(nil, f.BusinessID))
	}
	err = s.Query(ctx, `SELECT id, flow, earliest, latest, counts FROM weir_trips`+c.where(), c.args, func(r Row) error {
		var head packHead
		var counts decoder
		if err := r.Scan(&head.id, &head.flow, &head.earliest, &head.latest, &counts.Rest); err != nil {
			return err
		}
		wanted := false
		err := counts.tallies(func(key tally, _ int) { wanted = wanted || f.matchesTally(key) })
		if wanted {
			heads = append(heads, head)
		}
		return err
	})
	return heads, err
}

func (s *Store) readPack(ctx context.Context, head packHead, f *TripFilter) ([]Trip, error) {
	var d decoder
	if _, err := s.Get(ctx, `SELECT data FROM weir_trips WHERE id = ?`, []any{head.id}, &d.Rest); err != nil {
		return nil, err
	}
	var trips []Trip
	for d.More() {
		t := d.trip()
		if t.Flow = head.flow; f.matches(&t) {
			trips = append(trips, t)
		}
	}
	return trips, d.Err
}

// Trips returns the newest trips that match, newest first.
func (s *Store) Trips(ctx context.Context, f TripFilter, limit int) ([]Trip, error) {
	limit = orDefault(limit)
	heads, err := s.packsFor(ctx, &f)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(heads, func(a, b packHead) int { return b.latest.Compare(a.latest) })
	var newest []Trip
	for _, head := range heads {
		if len(newest) == limit && !head.latest.After(newest[limit-1].Started) {
			break
		}
		trips, err := s.readPack(ctx, head, &f)
		if err != nil {
			return nil, err
		}
		slices.Reverse(trips)
		newest = append(newest, trips...)
		slices.SortStableFunc(newest, func(a, b Trip) int { return b.Started.Compare(a.Started) })
		newest = newest[:min(len(newest), limit)]
	}
	return newest, nil
}

// EachTrip streams the trips that match, each flow's in the order recorded.
func (s *Store) EachTrip(ctx context.Context, f TripFilter, visit func(Trip) error) error {
	heads, err := s.packsFor(ctx, &f)
	if err != nil {
		return err
	}
	slices.SortFunc(heads, func(a, b packHead) int { return cmp.Or(a.earliest.Compare(b.earliest), cmp.Compare(a.id, b.id)) })
	for _, head := range heads {
		trips, err := s.readPack(ctx, head, &f)
		if err != nil {
			return err
		}
		for _, t := range trips {
			if err := visit(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// TripCount is how many of the trips in the history had a flow, event and outcome.
type TripCount struct {
	Flow, Event, Outcome string
	Count                int
}

// TripCounts counts one flow's trips, or every flow's for "", sorted by name.
func (s *Store) TripCounts(ctx context.Context, flow string) ([]TripCount, error) {
	var c conditions
	given(&c, "flow = ?", flow)
	sums := map[TripCount]int{}
	err := s.Query(ctx, `SELECT flow, counts FROM weir_trips`+c.where(), c.args, func(r Row) error {
		var flow string
		var counts decoder
		if err := r.Scan(&flow, &counts.Rest); err != nil {
			return err
		}
		return counts.tallies(func(key tally, n int) { sums[TripCount{Flow: flow, Event: key.event, Outcome: key.outcome}] += n })
	})
	var list []TripCount
	for count, n := range sums {
		count.Count = n
		list = append(list, count)
	}
	slices.SortFunc(list, func(a, b TripCount) int {
		return cmp.Or(cmp.Compare(a.Flow, b.Flow), cmp.Compare(a.Event, b.Event), cmp.Compare(a.Outcome, b.Outcome))
	})
	return list, err
}

// PruneTrips deletes the trips from before a time, and those beyond the newest
// keep. A pack goes only when all of its trips can.
func (s *Store) PruneTrips(ctx context.Context, before time.Time, keep int) error {
	var oldestKept time.Time
	_, err := s.Get(ctx, `SELECT max(latest) FROM
		(SELECT latest, sum(trips) OVER (ORDER BY latest DESC) AS newer FROM weir_trips) packs WHERE newer >= ?`, []any{keep}, &oldestKept)
	if err != nil {
		return err
	}
	_, err = s.execInPages(ctx, `DELETE FROM weir_trips WHERE id IN (SELECT id FROM weir_trips WHERE latest < ? LIMIT ?)`,
		max(toMicros(before), toMicros(oldestKept)))
	return err
}
