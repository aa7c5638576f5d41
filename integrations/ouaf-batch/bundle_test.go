package ouafbatch_test

import (
	"testing"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/sitetest"
)

func TestItsOwnTestsAndTheStarterSites(t *testing.T) {
	for _, folder := range []string{".", "init"} {
		dir, err := block.OnDisk(folder, folder)
		if err != nil {
			t.Fatal(err)
		}
		suite := sitetest.Load(dir, dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files}, sitetest.OwnSites)
		if suite.Diagnostics.HasErrors() || len(suite.Cases) == 0 {
			t.Fatalf("%s has %d tests: %v", folder, len(suite.Cases), suite.Diagnostics)
		}
		runner := sitetest.NewRunner(false)
		for _, c := range suite.Cases {
			for _, failure := range runner.Run(t.Context(), c).Failures {
				t.Errorf("%s: %v", c.Name(), failure)
			}
		}
	}
}
