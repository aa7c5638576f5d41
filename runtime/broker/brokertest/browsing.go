package brokertest

import (
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/runtime/broker"
)

func stopAt(place int) func(int) broker.Verdict {
	return func(i int) broker.Verdict {
		if i == place {
			return broker.Stop
		}
		return broker.Keep
	}
}

var browseCases = []testCase{
	{"a browse removes some, and keeps the rest in order", func(f Fixture) {
		for queue, count := range map[string]int{"in": 200, "errors": 3000} {
			f.Fill(queue, count, 1)
			var kept []string
			all := IDs(0, count)
			f.Same(f.Browse(queue, func(i int) broker.Verdict {
				if i%3 == 0 {
					return broker.Remove
				}
				kept = append(kept, all[i])
				return broker.Keep
			}), all)
			f.Holds(queue, kept)
		}
	}},
	{"a short browse after a long one keeps order", func(f Fixture) {
		f.Fill("errors", 2000, 1)
		for _, place := range []int{1000, 2, 1999, 0} {
			f.Same(f.Browse("errors", stopAt(place)), IDs(0, place+1))
		}
		f.Holds("errors", IDs(0, 2000))
	}},
	{"browses at once each see all, in order", func(f Fixture) {
		f.Fill("errors", 1000, 1)
		var browses errgroup.Group
		seen := make([][]string, 3)
		for i := range seen {
			browses.Go(func() error {
				return f.Broker.Browse(f.Context(), "errors", func(m *broker.Message) (broker.Verdict, error) {
					seen[i] = append(seen[i], m.ID)
					return broker.Keep, nil
				})
			})
		}
		f.Must(browses.Wait())
		for _, ids := range seen {
			f.Same(ids, IDs(0, 1000))
		}
	}},
	{"peeks between sessions keep order", func(f Fixture) {
		f.Fill("in", 1000, 1)
		for i := range 3 {
			f.Same(f.Browse("in", stopAt(4)), IDs(i*10, i*10+5))
			s := f.Consume("in", broker.ConsumeOptions{})
			f.Relay(s, "out", 10)
			f.Must(s.Close())
			f.Depth("in", 990-i*10)
		}
		f.Same(f.Browse("in", func(int) broker.Verdict { return broker.Remove }), IDs(30, 1000))
		f.Holds("in", nil)
	}},
	{"a browse does not see what arrives meanwhile", func(f Fixture) {
		f.Fill("errors", 3, 1)
		f.Same(f.Browse("errors", func(i int) broker.Verdict {
			f.Must(f.Broker.Publish(f.Context(), Numbered("errors", i+3, i+4, 1)...))
			return broker.Remove
		}), IDs(0, 3))
		f.Holds("errors", IDs(3, 6))
	}},
	{"a failed visit keeps its message", func(f Fixture) {
		f.Fill("in", 4, 1)
		failure := errors.New("broken pipe")
		err := f.Broker.Browse(f.Context(), "in", func(m *broker.Message) (broker.Verdict, error) {
			if m.ID == "2" {
				return broker.Remove, failure
			}
			return broker.Remove, nil
		})
		if !errors.Is(err, failure) {
			f.Errorf("got %v", err)
		}
		f.Holds("in", IDs(2, 4))
	}},
	{"a browse that stops removing keeps the rest in order", func(f Fixture) {
		f.Fill("errors", 3000, 1)
		f.Browse("errors", func(i int) broker.Verdict {
			if i == 1000 {
				return broker.Stop
			}
			return broker.Remove
		})
		f.Holds("errors", IDs(1000, 3000))
	}},
	{"a session does not overtake a browse", func(f Fixture) {
		f.Fill("in", 600, 1)
		var s broker.Session
		f.Browse("in", func(int) broker.Verdict {
			s = f.Consume("in", broker.ConsumeOptions{})
			f.Quiet(s)
			return broker.Stop
		})
		f.Relay(s, "out", 600)
		f.Holds("out", IDs(0, 600))
	}},
	{"a browse of a long queue needs little memory", func(f Fixture) {
		const count, size, allowed = 20_000, 2 << 10, 16 << 20
		f.Fill("errors", count, size)
		before, peak := LiveHeap(), 0
		all := IDs(0, count)
		got := f.Browse("errors", func(i int) broker.Verdict {
			if i%5000 == 4999 {
				peak = max(peak, LiveHeap()-before)
			}
			return broker.Keep
		})
		if !slices.Equal(got, all) || peak > allowed {
			f.Errorf("visited %d of %d with %d bytes", len(got), count, peak)
		}
	}},
}

// LiveHeap is the memory in use after a collection.
func LiveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
