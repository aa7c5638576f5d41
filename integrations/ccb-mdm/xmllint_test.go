//go:build servers

package ccbmdm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/testserver"
)

// schemaOf turns a queue's name into its schema's.
var schemaOf = strings.NewReplacer(
	"OUCCB", "ccb-", "OUMDM", "mdm-", "Request", "request.xsd", "Response", "response.xsd",
	"SPSync", "sp-sync-", "SASync", "sa-sync-", "BatchBD", "bd-", "OnlineBD", "bd-", "ReplRead", "repl-read-",
)

// Whatever the tests make the bundle publish, answers to errors too, is valid. So is every sample.
func TestOutputsAreValid(t *testing.T) {
	xmllint, err := testserver.Program("xmllint", "libxml2-utils")
	if err != nil {
		t.Fatal(err)
	}
	dir, files := t.TempDir(), map[string][]string{}
	for i, c := range load(t, ".").Cases {
		if strings.Contains(c.File(), "customised") { // it replaces a schema
			continue
		}
		box := sandbox.New(c.Plan, time.Now())
		for j, input := range c.Test.Inputs() {
			for _, output := range box.Run(t.Context(), input).Outputs {
				file, schema := filepath.Join(dir, fmt.Sprintf("%d.%d.xml", i, j)), schemaOf.Replace(output.Queue)
				if err := os.WriteFile(file, output.Body, 0o600); err != nil {
					t.Fatal(err)
				}
				files[schema] = append(files[schema], file)
			}
		}
		box.Close()
	}
	if len(files) != 8 {
		t.Errorf("the outputs fall under %d schemas, not 8", len(files))
	}
	samples, _ := filepath.Glob("tests/samples/*.xml")
	for _, sample := range samples {
		schema := strings.TrimSuffix(filepath.Base(sample), ".xml") + ".xsd"
		files[schema] = append(files[schema], sample)
	}
	for schema, documents := range files {
		args := append([]string{"--noout", "--schema", filepath.Join("schemas", schema)}, documents...)
		if report, err := exec.CommandContext(t.Context(), xmllint, args...).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", schema, err, report)
		}
	}
}
