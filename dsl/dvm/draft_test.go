package dvm_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/value"
)

// Whatever the edits, and wherever a draft ends, the table is what a plain map would be.
func TestDraftsEditATableLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file, problems := dvm.Read("t.csv", []byte("k,a,b\n1,x,y\n2,y,\n"), dvm.Shape{Columns: []string{"k", "a", "b"}, Key: "k"})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		rowsOf := func(table *dvm.Table) map[string]map[string]string {
			rows := map[string]map[string]string{}
			for _, row := range table.Rows() {
				rows[table.RowID(row.(*value.Object))] = dvm.Cells(row.(*value.Object))
			}
			return rows
		}
		live, stored, want := dvm.NewLive(file), map[string]dvm.Override{}, rowsOf(file)
		for range rapid.IntRange(1, 5).Draw(t, "drafts") {
			draft := live.Draft()
			for range rapid.IntRange(1, 4).Draw(t, "edits") {
				key := rapid.SampledFrom([]string{"1", "2", "3"}).Draw(t, "key")
				if rapid.Bool().Draw(t, "delete") {
					if deleted := draft.Delete(key); deleted != (want[key] != nil) {
						t.Fatalf("Delete gave %v", deleted)
					}
					delete(want, key)
					continue
				}
				cells := rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([]string{"", "x", "y"})).Draw(t, "cells")
				cells["k"] = key
				row := map[string]string{"a": want[key]["a"], "b": want[key]["b"]}
				maps.Copy(row, cells)
				if changed, err := draft.Set(key, cells); err != nil || changed == maps.Equal(row, want[key]) {
					t.Fatalf("Set gave %v, %v", changed, err)
				}
				want[key] = row
			}
			for _, edit := range draft.Edits {
				if stored[edit.Row] = edit.Override; edit.Withdrawn {
					delete(stored, edit.Row)
				}
			}
			live.SetOverrides(slices.Collect(maps.Values(stored)))
			if got := rowsOf(live.Table()); !reflect.DeepEqual(got, want) || len(live.Lapsed()) > 0 {
				t.Fatalf("got %v, want %v; lapsed %v", got, want, live.Lapsed())
			}
		}
	})
}
