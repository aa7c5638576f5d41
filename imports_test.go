package weir

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/weirflow/weir/"

func TestImportsGoOneWay(t *testing.T) {
	// Each package under the first path must import nothing under the second.
	forbidden := [][2]string{
		{module + "dsl", module + "runtime"},
		{module + "dsl", module + "cmd"},
		{module + "runtime", module + "cmd"},
		{module + "runtime/executor", module + "runtime/engine"},
		{module + "runtime/executor", module + "runtime/broker/"},
		{module + "runtime/executor", "github.com/ThreeDotsLabs"},
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		for _, imported := range packages[1:] {
			for _, rule := range forbidden {
				if strings.HasPrefix(packages[0], rule[0]) && strings.HasPrefix(imported, rule[1]) {
					t.Errorf("%s imports %s", packages[0], imported)
				}
			}
			if strings.HasPrefix(imported, "github.com/expr-lang") && packages[0] != module+"dsl/eval" {
				t.Errorf("%s imports expr, which is dsl/eval's alone", packages[0])
			}
		}
	}
}
