package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

func setCell(row, mdm, who string, at time.Time) store.DVMEdit {
	return store.DVMEdit{Table: "site.country", Who: who, Time: at, Override: dvm.Override{Row: row, Cells: map[string]string{"mdm": mdm}}}
}

func richEffects() store.Effects {
	return store.Effects{
		Errors: []store.Error{failure("a", keyed("k", store.Held), retryOf("z"), func(e *store.Error) {
			e.Message, e.Details = richMessage(), map[string]string{"dvm": "country"}
		})},
		Resolved: []string{"x", "y"},
		State:    []store.StateWrite{{State: "s", Key: "gone"}, {State: "s", Key: "\x00", Value: []byte{}, Expires: noon}},
		DVM: []store.DVMEdit{
			setCell("US", "USA", "flow", noon),
			{Withdrawn: true, Override: dvm.Override{Deleted: true, Replaced: map[string]string{"a": "b"}}},
		},
	}
}

func TestEffectsSurviveMarshalling(t *testing.T) {
	f := richEffects()
	data := f.Marshal()
	equal(t, must(store.UnmarshalEffects(data)), f)
	equal(t, []bool{f.IsZero(), new(store.Effects).IsZero()}, []bool{false, true})
	for n := 1; n < len(data); n++ {
		_, err := store.UnmarshalEffects(data[:n])
		fails(t, err, "damaged")
	}
	_, err := store.UnmarshalEffects([]byte{2, 0, 0, 0, 0})
	fails(t, err, "not in a format that this version of weir knows")
}

func FuzzUnmarshalEffects(f *testing.F) {
	seed := richEffects()
	f.Add(seed.Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		if effects, err := store.UnmarshalEffects(data); err == nil {
			again := must(store.UnmarshalEffects(effects.Marshal()))
			equal(t, again.Marshal(), effects.Marshal())
		}
	})
}

func TestDVMEdits(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		show := func(edits []store.DVMEdit, err error) string {
			return fmt.Sprint(each(must(edits, err), func(e store.DVMEdit) string {
				return fmt.Sprintf("%d:%s:%s", e.Version, e.Who, e.Override.Cells["mdm"])
			}))
		}
		written := store.Effects{DVM: []store.DVMEdit{setCell("US", "one", "flow", noon), setCell("\x00\xff", "odd", "flow", noon)}}
		check(t, s.Apply(ctx, written))
		check(t, s.EditDVM(ctx, setCell("US", "two", "ann", time.Time{})))

		// Neither a repeat nor an edit that changes nothing is a new version.
		check(t, s.Apply(ctx, written))
		check(t, s.EditDVM(ctx, setCell("US", "two", "bob", time.Time{})))
		equal(t, must(s.DVMVersion(ctx)), 3)
		equal(t, show(s.DVMEdits(ctx, "site.country")), "[2:flow:odd 3:ann:two]")

		withdrawal := store.DVMEdit{Table: "site.country", Who: "cy", Withdrawn: true, Override: dvm.Override{Row: "US"}, Over: 1}
		check(t, s.EditDVM(ctx, withdrawal))
		equal(t, must(s.DVMVersion(ctx)), 3)
		withdrawal.Over = 3
		check(t, s.EditDVM(ctx, withdrawal))
		equal(t, must(s.DVMOverrides(ctx, "site.country")), []dvm.Override{written.DVM[1].Override})
		equal(t, show(s.DVMHistory(ctx, "site.country", 0, 2)), "[4:cy: 3:ann:two]")
		equal(t, show(s.DVMHistory(ctx, "site.country", 3, 0)), "[2:flow:odd 1:flow:one]")
		equal(t, each(must(s.AuditLog(ctx, 0, 0)), func(c store.Change) string { return c.Action }), []string{"dvm withdraw", "dvm set"})
	})
}

func TestMissesAreSummedAndBounded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		misses := []store.Miss{{Table: "t", Column: "c", Code: "X\x00", Count: 2}, {Table: "t", Column: "c", Code: "X\xff", Count: 1}}
		check(t, s.AddMisses(ctx, misses))
		for i := range store.MaxMissedCodes + 5 {
			misses = append(misses, store.Miss{Table: "t", Column: "c", Code: fmt.Sprint(i), Count: 1})
		}
		check(t, s.AddMisses(ctx, misses))
		kept := must(s.Misses(ctx, "t", 2*store.MaxMissedCodes))
		equal(t, fmt.Sprint(len(kept), kept[0].Code, kept[0].Count), fmt.Sprint(store.MaxMissedCodes, "X\uFFFD", 6))

		check(t, s.ClearMisses(ctx, "t", "c", "X\x00"))
		equal(t, must(s.Misses(ctx, "", 1))[0].Count, 1)
	})
}
