package arcgiswacs_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/block"
)

var kinds = rapid.SampledFrom([]string{"main", "valve", "retired"})

// drawEdit gives an edit, which finds its row when it is made.
func drawEdit(t *rapid.T, arcgis *server) func() {
	what := rapid.SampledFrom([]string{"add", "add", "edit", "remove", "remove newest", "renumber", "trim history"}).Draw(t, "edit")
	pick, kind := rapid.IntRange(0, 20).Draw(t, "row"), kinds.Draw(t, "kind")
	return func() {
		arcgis.mu.Lock()
		defer arcgis.mu.Unlock()
		switch count := len(arcgis.rows); {
		case what == "add" || count == 0:
			arcgis.add(kind)
		case what == "edit":
			arcgis.edit(pick % count).kind = kind
		case what == "remove":
			arcgis.remove(pick % count)
		case what == "remove newest":
			arcgis.remove(count - 1)
		case what == "renumber":
			arcgis.renumber(pick % count)
		default:
			arcgis.oldest = arcgis.generation
		}
	}
}

// disturbedSync runs the job with edits between its steps, and perhaps ends it at one as a crash
// would: nothing further is remembered, and a transfer has delivered only its first files.
func disturbedSync(t *rapid.T, arcgis *server, s *site) {
	edits := map[int]func(){}
	for range rapid.IntRange(0, 4).Draw(t, "edits meanwhile") {
		edits[rapid.IntRange(1, 20).Draw(t, "at call")] = drawEdit(t, arcgis)
	}
	after := rapid.SampledFrom([]string{"", "http", "commit", "transfer", "transfer", "set_state"}).Draw(t, "crash after")
	left, delivered := rapid.IntRange(1, 3).Draw(t, "of which number"), rapid.IntRange(0, 3).Draw(t, "files delivered")
	if after == "http" || after == "set_state" {
		left *= 5
	}
	calls, earlier := 0, 0
	s.onStep = func(step *block.Step) {
		if left == 0 {
			if files := s.arrived(); after == "transfer" {
				for _, file := range files[min(earlier+delivered, len(files)):] {
					must(t, os.Remove(file))
				}
			}
			panic("the test's crash")
		}
		if step.Kind.Keyword == after {
			left, earlier = left-1, len(s.arrived())
		}
		if step.Kind.Keyword == "http" {
			if calls++; edits[calls] != nil {
				edits[calls]()
			}
		}
	}
	_, err := s.start(assetsSync, "Max_records_per_file=2", "Full_sync="+rapid.SampledFrom([]string{"N", "N", "N", "Y"}).Draw(t, "full"))
	must(t, err)
	s.onStep = nil
	s.apply()
}

func TestTheFilesAlwaysReplayToTheLayer(t *testing.T) {
	if flag.Lookup("rapid.checks").Value.String() == "100" {
		must(t, flag.Set("rapid.checks", "25"))
	}
	rapid.Check(t, func(t *rapid.T) {
		arcgis := newServer(t, 4, quirks{
			claims: rapid.IntRange(1, 5).Draw(t, "limit"), noOrder: rapid.Bool().Draw(t, "no order"), emptyIDs: rapid.Bool().Draw(t, "empty ids"),
		})
		var rows []string
		classes := rapid.SampledFrom([][]string{{"main"}, {"main", "valve"}}).Draw(t, "classes")
		for _, kind := range classes {
			rows = append(rows, fmt.Sprintf(`%s,"NAME,KIND",kind = '%[1]s',%s,`, kind, layerPath))
		}
		s := newSite(t, arcgis.URL, setup{rows: rows, variables: "batch_size = 3"})
		for range 3 {
			for range rapid.IntRange(0, 3).Draw(t, "disturbed syncs") {
				for range rapid.IntRange(0, 4).Draw(t, "edits") {
					drawEdit(t, arcgis)()
				}
				disturbedSync(t, arcgis, s)
			}
			for range rapid.IntRange(0, 3).Draw(t, "last edits") {
				drawEdit(t, arcgis)()
			}
			s.sync("Full_sync=N")
			s.equals(slices.DeleteFunc(slices.Clone(arcgis.rows), func(f row) bool { return !slices.Contains(classes, f.kind) }))
			s.sends(0, 0, 0)
		}
	})
}
