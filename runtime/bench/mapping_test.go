package bench

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	shipped "github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/executor"
)

var sizes = []string{"small", "large"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testdata(t testing.TB, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	must(t, err)
	return path
}

func read(t testing.TB, name string) []byte {
	data, err := os.ReadFile(testdata(t, name))
	must(t, err)
	return data
}

func loadSite(t testing.TB, dir string) *dsl.Plan {
	site, err := block.OnDisk(dir, ".")
	must(t, err)
	plan, diags := dsl.Load(site, dsl.Options{Catalog: catalog.Kinds, Builtin: shipped.Files})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return plan
}

// mapper parses, maps and writes one message, and checks the result.
func mapper(t testing.TB, size string) func() {
	in := executor.Input{Flow: loadSite(t, testdata(t, "site")).Flows[0], Message: &broker.Message{ID: "id", Body: read(t, size+".xml")}}
	edges, want := &executor.Edges{World: eval.RealWorld{}, Log: slog.Default()}, read(t, size+".expected.xml")
	return func() {
		outcome := executor.Run(t.Context(), edges, in)
		if len(outcome.Outputs) != 1 || !bytes.Equal(outcome.Outputs[0].Body, want) {
			t.Fatalf("the %s message is not mapped as Saxon maps it: %v", size, outcome.Error)
		}
	}
}

func TestTheMappingGivesSaxonsOutput(t *testing.T) {
	for _, size := range sizes {
		mapper(t, size)()
	}
}

// BenchmarkMapping is for profiling. The comparison with Saxon is in the report.
func BenchmarkMapping(b *testing.B) {
	for _, size := range sizes {
		b.Run(size, func(b *testing.B) {
			for run := mapper(b, size); b.Loop(); {
				run()
			}
		})
	}
}
