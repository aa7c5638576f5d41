package store_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

func scan(t fataler, s *store.Store, state, prefix string) (keys []string) {
	check(t, s.ScanState(ctx, state, prefix, func(w store.StateWrite) (bool, error) {
		keys = append(keys, w.Key)
		return true, nil
	}))
	return keys
}

func TestStateActsAsASortedMap(t *testing.T) {
	key := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte("\x00aB\x80\xff")), 0, 3), func(b []byte) string { return string(b) })
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		rapid.Check(t, func(t *rapid.T) {
			state, model := store.NewID(), map[string][]byte{}
			for range 2 {
				var batch []store.Effects
				for _, k := range rapid.SliceOfN(key, 0, 20).Draw(t, "keys") {
					v := rapid.SampledFrom([][]byte{nil, {}, {0}, []byte("\xffv")}).Draw(t, "value")
					batch = append(batch, store.Effects{State: []store.StateWrite{{State: state, Key: k, Value: v}}})
					if model[k] = v; v == nil {
						delete(model, k)
					}
				}
				check(t, s.Apply(ctx, batch...))
			}
			prefix := key.Draw(t, "prefix")
			equal(t, must(s.GetState(ctx, state, prefix)), model[prefix])
			maps.DeleteFunc(model, func(k string, _ []byte) bool { return !strings.HasPrefix(k, prefix) })
			equal(t, scan(t, s, state, prefix), slices.Sorted(maps.Keys(model)))
		})
	})
}

func TestStateWithLongKeys(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		long := string(noise(10_000))
		check(t, s.Apply(ctx, store.Effects{State: []store.StateWrite{
			{State: "s", Key: long + "a", Value: []byte("1")}, {State: "s", Key: long + "b", Value: []byte("2")},
		}}))
		equal(t, must(s.GetState(ctx, "s", long+"b")), []byte("2"))
		equal(t, scan(t, s, "s", long+"a"), []string{long + "a"})
		equal(t, len(scan(t, s, "s", long[:5])), 2)
	})
}

func TestStateExpires(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var f store.Effects
		var alive []string
		for i := range 1800 {
			expires := []time.Time{time.Now().Add(-time.Second), time.Now().Add(time.Hour), {}}[i%3]
			f.State = append(f.State, store.StateWrite{State: "seen", Key: fmt.Sprintf("%04d", i), Value: []byte{}, Expires: expires})
			if i%3 > 0 {
				alive = append(alive, f.State[i].Key)
			}
		}
		check(t, s.Apply(ctx, f))
		equal(t, must(s.GetState(ctx, "seen", "0000")), nil)
		equal(t, scan(t, s, "seen", ""), alive)
		equal(t, must(s.SweepState(ctx)), 600)
		equal(t, scan(t, s, "seen", ""), alive)
	})
}
