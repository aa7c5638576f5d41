package ccbmdm_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/sitetest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// site loads the files of a folder, with another main.hcl and the starter rows.
func site(t *testing.T, folder, main string) *sitetest.Suite {
	t.Helper()
	temp := t.TempDir()
	dir, err := block.OnDisk(temp, ".")
	for _, err := range []error{
		err,
		os.CopyFS(temp, os.DirFS(folder)),
		os.CopyFS(filepath.Join(temp, "dvms", "ccb-mdm"), os.DirFS("../../dvms/ccb-mdm")),
		os.WriteFile(filepath.Join(temp, "main.hcl"), []byte(main), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	suite := sitetest.Load(dir, dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files}, sitetest.OwnSites)
	if suite.Diagnostics.HasErrors() {
		t.Errorf("%v, in\n%s", suite.Diagnostics, main)
	}
	return suite
}

func TestTheStarterSite(t *testing.T) {
	suite := site(t, "init", read(t, "init/main.hcl"))
	if len(suite.Cases) != 1 || len(suite.Diagnostics) > 0 {
		t.Fatalf("%d tests, and %v", len(suite.Cases), suite.Diagnostics)
	}
	for _, failure := range sitetest.NewRunner(false).Run(t.Context(), suite.Cases[0]).Failures {
		t.Error(failure)
	}
}

func TestTheManual(t *testing.T) {
	page := read(t, "../../docs/bundles/ccb-mdm.md")
	examples := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("it has no examples")
	}
	for _, example := range examples {
		main := example[1]
		if !strings.Contains(main, `bundle "ccb_mdm"`) {
			main += read(t, "init/main.hcl")
		}
		site(t, "tests/customised", main)
	}

	plan := load(t, ".").Plans[0]
	var names []string
	for _, v := range dsl.All[*dsl.Variable](plan) {
		if v.Path == v.Label { // not a point's own
			names = append(names, v.Label)
		}
	}
	for _, queue := range dsl.All[*dsl.Queue](plan) {
		names = append(names, queue.Name)
	}
	for _, flow := range plan.Flows {
		names = append(names, flow.Name)
	}
	for _, table := range plan.DVMs {
		names = append(append(names, table.Name), table.Columns...)
	}
	for _, name := range names {
		if !strings.Contains(page, "`"+name) {
			t.Errorf("it does not mention %s", name)
		}
	}
}
