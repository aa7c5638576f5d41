package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

var recently = time.Now().UTC().Truncate(time.Second).Add(-time.Hour)

func trip(i int) store.Trip {
	return store.Trip{
		Flow: []string{"request", "response"}[i%2], BusinessID: fmt.Sprint("sp-", i/2), MessageID: fmt.Sprintf("%036d", i),
		Event: []string{"create", "update", "update"}[i%3], Outcome: "delivered",
		Started: recently.Add(time.Duration(i) * time.Millisecond), Took: 1500 * time.Microsecond,
	}
}

func TestTripsAreFoundAcrossFlows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		h := s.History(store.HistoryOptions{})
		for i := range 9000 {
			h.Record(trip(i))
		}
		audited := store.Trip{
			Flow: "audited", BusinessID: "\x00\xff", Event: "\xff", Outcome: "parked", Code: "dvm_miss",
			Started: recently, In: []byte{}, Out: [][]byte{[]byte("a"), {0}},
		}
		h.Record(audited)
		check(t, h.Close())

		equal(t, must(s.Trips(ctx, store.TripFilter{BusinessID: "sp-2100"}, 0)), []store.Trip{trip(4201), trip(4200)})
		equal(t, must(s.Trips(ctx, store.TripFilter{BusinessID: "\x00\xff"}, 0)), []store.Trip{audited})
		equal(t, must(s.Trips(ctx, store.TripFilter{}, 3)), []store.Trip{trip(8999), trip(8998), trip(8997)})
		equal(t, must(s.Trips(ctx, store.TripFilter{Flow: "request", Event: "create"}, 2)), []store.Trip{trip(8994), trip(8988)})
		equal(t, must(s.Trips(ctx, store.TripFilter{Since: trip(10).Started, Until: trip(12).Started}, 0)), []store.Trip{trip(11), trip(10)})
		equal(t, must(s.TripCounts(ctx, "request")), []store.TripCount{
			{Flow: "request", Event: "create", Outcome: "delivered", Count: 1500},
			{Flow: "request", Event: "update", Outcome: "delivered", Count: 3000},
		})

		stream := func(f store.TripFilter) (trips []store.Trip) {
			check(t, s.EachTrip(ctx, f, func(t store.Trip) error {
				trips = append(trips, t)
				return nil
			}))
			return trips
		}
		equal(t, stream(store.TripFilter{Audited: true}), []store.Trip{audited})
		responses := stream(store.TripFilter{Flow: "response"})
		equal(t, len(responses), 4500)
		for i, got := range responses {
			equal(t, got, trip(2*i+1))
		}
	})
}

func TestAQuietFlowSharesOneRow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		h := s.History(store.HistoryOptions{})
		for i := range 10 {
			h.Record(trip(2 * i))
			check(t, h.Flush(ctx))
			equal(t, len(must(s.Trips(ctx, store.TripFilter{}, 0))), i+1)
		}
		check(t, h.Close())
		var rows int
		must(s.Get(ctx, `SELECT count(*) FROM weir_trips`, nil, &rows))
		equal(t, rows, 1)
	})
}

func TestHistoryIsBoundedWhileItCannotBeWritten(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		must(s.Exec(ctx, `ALTER TABLE weir_trips RENAME TO away`))
		h := s.History(store.HistoryOptions{MaxBytes: 10_000, Interval: 10 * time.Millisecond})
		for i := range 1000 {
			h.Record(trip(i))
		}
		fails(t, h.Flush(ctx), "weir_trips")
		kept := 1000 - int(h.Dropped())
		equal(t, kept > 100 && kept < 200, true)

		must(s.Exec(ctx, `ALTER TABLE away RENAME TO weir_trips`))
		check(t, store.Poll(t.Context(), func() (bool, error) {
			trips, err := s.Trips(ctx, store.TripFilter{}, 1000)
			return len(trips) == kept, err
		}))
		check(t, h.Flush(ctx))
		h.Record(trip(1000))
		check(t, h.Close())
		equal(t, len(must(s.Trips(ctx, store.TripFilter{}, 1000))), kept+1)
	})
}

func TestRetention(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for i := range 5 {
			h := s.History(store.HistoryOptions{Interval: time.Hour})
			h.Record(trip(i))
			check(t, h.Close())
		}
		left := func() int { return len(must(s.Trips(ctx, store.TripFilter{}, 0))) }
		check(t, s.PruneTrips(ctx, trip(1).Started, 100))
		equal(t, left(), 4)
		check(t, s.PruneTrips(ctx, recently, 2))
		equal(t, must(s.Trips(ctx, store.TripFilter{}, 0)), []store.Trip{trip(4), trip(3)})

		h := s.History(store.HistoryOptions{Retention: time.Minute, Interval: time.Millisecond})
		check(t, store.Poll(t.Context(), func() (bool, error) { return left() == 0, nil }))
		check(t, h.Close())
	})
}
