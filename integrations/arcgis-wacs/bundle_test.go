package arcgiswacs_test

import (
	"testing"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/sitetest"
)

func TestItsOwnTests(t *testing.T) {
	dir, err := block.OnDisk(".", ".")
	must(t, err)
	suite := sitetest.Load(dir, dsl.Options{Catalog: catalog.Kinds}, sitetest.OwnSites)
	if suite.Diagnostics.HasErrors() || len(suite.Cases) == 0 {
		t.Fatalf("there are %d tests: %v", len(suite.Cases), suite.Diagnostics)
	}
	runner := sitetest.NewRunner(false)
	for _, c := range suite.Cases {
		for _, failure := range runner.Run(t.Context(), c).Failures {
			t.Errorf("%s: %v", c.Name(), failure)
		}
	}
}
