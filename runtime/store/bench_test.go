package store_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

// reading is 2 KB of XML, in which the numbers differ each time.
func reading(r *rand.Rand, id int) []byte {
	body := fmt.Appendf(nil, "<sync><servicePoint>%010d</servicePoint>", id)
	for len(body) < 2000 {
		body = fmt.Appendf(body, `<read uom="KWH"><meter>M%07d</meter><quantity>%.2f</quantity><status>ACTUAL</status></read>`, r.IntN(1e7), r.Float64()*1000)
	}
	return append(body, "</sync>"...)
}

func loop(b *testing.B, name string, op func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			op()
		}
	})
}

func BenchmarkAmong100000Errors(b *testing.B) {
	storetest.Each(b, func(b *testing.B, s *store.Store) {
		r := rand.New(rand.NewPCG(1, 2))
		for batch := range 200 {
			var list []store.Error
			for i := batch * 500; i < (batch+1)*500; i++ {
				list = append(list, failure(store.NewID(), func(e *store.Error) {
					e.Flow, e.At, e.BusinessID = fmt.Sprint("flow", i%10), fmt.Sprint("main.hcl:", i%7), fmt.Sprint(i)
					e.OrderKey, e.Message.Body = e.BusinessID, reading(r, i*7919)
				}))
			}
			record(b, s, list...)
		}
		for _, c := range []struct {
			name   string
			filter store.ErrorFilter
			want   int
		}{
			{"newest", store.ErrorFilter{Statuses: store.Waiting}, 100},
			{"flow", store.ErrorFilter{Flow: "flow3"}, 100},
			{"business id", store.ErrorFilter{BusinessID: "17"}, 1},
			{"absent code", store.ErrorFilter{Code: "timeout"}, 0},
			{"early time", store.ErrorFilter{Until: noon.Add(-time.Hour)}, 0},
			{"rare text", store.ErrorFilter{Text: fmt.Sprintf(">%010d<", 17*7919)}, 1},
			{"rare number", store.ErrorFilter{Text: fmt.Sprintf("%010d", 54321*7919)}, 1},
			{"absent text", store.ErrorFilter{Text: "ESTIMATED"}, 0},
			{"absent short text", store.ErrorFilter{Text: "GAS"}, 0},
			{"common text", store.ErrorFilter{Text: "actual"}, 100},
		} {
			loop(b, c.name, func() { equal(b, len(must(s.Errors(ctx, c.filter, 100))), c.want) })
		}
		loop(b, "groups", func() { equal(b, len(must(s.ErrorGroups(ctx, store.ErrorFilter{Statuses: store.Waiting}, 100))), 70) })
		loop(b, "count", func() { equal(b, must(s.CountErrors(ctx, store.ErrorFilter{Statuses: store.Waiting})), 100_000) })
		loop(b, "10000 holds", func() { equal(b, len(must(s.Holds(ctx, "flow3"))), 10_000) })
		loop(b, "nothing to sweep", func() { equal(b, must(s.NeedsSweep(ctx, "InError")), false) })
	})
}

func BenchmarkAmong1000000Trips(b *testing.B) {
	storetest.Each(b, func(b *testing.B, s *store.Store) {
		h := s.History(store.HistoryOptions{})
		for i := range 1_000_000 {
			if h.Record(trip(i)); i%500 == 0 { // the small packs of a quiet site are the worst case
				check(b, h.Flush(ctx))
			}
		}
		check(b, h.Close())
		loop(b, "business id", func() { equal(b, len(must(s.Trips(ctx, store.TripFilter{BusinessID: "sp-1234"}, 0))), 2) })
		loop(b, "recent", func() { equal(b, len(must(s.Trips(ctx, store.TripFilter{Flow: "request"}, 100))), 100) })
		loop(b, "counts", func() { equal(b, len(must(s.TripCounts(ctx, ""))), 4) })
	})
}

// BenchmarkRecordTrip includes the writing, once for each 15,000 trips.
func BenchmarkRecordTrip(b *testing.B) {
	storetest.Each(b, func(b *testing.B, s *store.Store) {
		h, one := s.History(store.HistoryOptions{}), trip(123456)
		for i := 1; b.Loop(); i++ {
			if h.Record(one); i%15_000 == 0 {
				check(b, h.Flush(ctx))
			}
		}
		check(b, h.Close())
		equal(b, h.Dropped(), 0)
	})
}

// BenchmarkStateWrite is one write to any of 100,000 keys, in batches of 250.
func BenchmarkStateWrite(b *testing.B) {
	storetest.Each(b, func(b *testing.B, s *store.Store) {
		r, value := rand.New(rand.NewPCG(1, 2)), noise(300)
		var batch []store.Effects
		for b.Loop() {
			batch = append(batch, store.Effects{State: []store.StateWrite{{State: "groups", Key: fmt.Sprint(r.IntN(100_000)), Value: value}}})
			if len(batch) == 250 {
				check(b, s.Apply(ctx, batch...))
				batch = batch[:0]
			}
		}
	})
}
