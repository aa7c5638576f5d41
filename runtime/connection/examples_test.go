package connection_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection"
)

func TestExamplesLoadWithoutTheirSecrets(t *testing.T) {
	for _, kind := range connection.Kinds {
		source := kind.Example + "\n"
		for _, use := range regexp.MustCompile(`var\.(\w+)`).FindAllStringSubmatch(kind.Example, -1) {
			source += fmt.Sprintf("variable %q {\n  type = string\n  sensitive = true\n}\n", use[1])
		}
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "site.hcl"), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		site, err := block.OnDisk(dir, ".")
		if err != nil {
			t.Fatal(err)
		}
		if _, diags := dsl.Load(site, dsl.Options{Catalog: connection.Kinds, Offline: true}); diags.HasErrors() {
			t.Errorf("%s: %v", kind.Title(), diags.Errs())
		}
	}
}
