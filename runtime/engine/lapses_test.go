package engine

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/runtime/store"
)

func TestALapsedOverrideOutlivesARollbackButNotADay(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const before, after = "short,long\nUS,America\n", "short,long\nUS,America\nFR,France\n"
	plan, diags := dsl.Load(block.File{Path: ".", Name: ".", FS: fstest.MapFS{
		"main.hcl":         {Data: []byte("dvm \"country\" {\n columns = [\"short\", \"long\"]\n key = \"short\"\n}")},
		"dvms/country.csv": {Data: []byte(before)},
	}}, dsl.Options{})
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	s, err := store.Open(t.Context(), "", t.TempDir())
	must(err)
	defer s.Close()
	e := New(plan, nil, s, Options{})
	defer e.Close()

	country := plan.DVMs[0]
	draft := country.Live().Draft()
	for short, long := range map[string]string{"FR": "France", "DE": "Germany"} {
		_, err = draft.Set(short, map[string]string{"short": short, "long": long})
		must(err)
	}
	now := time.Now()
	must(s.EditDVM(t.Context(), store.DVMEditsOf(country.Path, "ann", now, draft.Edits)...))

	var lapsed lapses
	deployFor := func(file string, d time.Duration) {
		table, _ := dvm.Read("country.csv", []byte(file), country.Shape())
		country.Live().SetFile(table)
		for end := now.Add(d); !now.After(end); now = now.Add(time.Hour) {
			must(e.SyncDVMs(t.Context()))
			lapsed, err = e.withdrawLapsed(t.Context(), lapsed, now)
			must(err)
		}
	}
	for _, c := range []struct {
		deployed  time.Duration
		hasFrance bool
	}{{keepLapsed - time.Hour, true}, {keepLapsed - time.Hour, true}, {keepLapsed, false}} {
		deployFor(after, c.deployed)
		deployFor(before, 0)
		_, france := country.Live().Table().Row("FR")
		_, germany := country.Live().Table().Row("DE")
		if france != c.hasFrance || !germany {
			t.Fatalf("after %s with France in the file, the table has France: %t, and Germany: %t", c.deployed, france, germany)
		}
	}
}
