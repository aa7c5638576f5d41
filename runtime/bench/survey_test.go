//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

const surveySite = `
queue "out" {}
state "seen" {}
extension_point "unplugged" {}
dvm "unit" {
  file    = "unit.csv"
  columns = ["from", "to"]
  key     = "from"
}
flow "called" {
  map { body = 1 }
}
flow "surveyed" {
  param "rows" {}
  %s
}`

// TestSurvey times functions and steps on few rows and on many, to show any that is slow or grows too fast.
func TestSurvey(t *testing.T) {
	const few, many = 50, 50_000
	table("Functions and steps, in µs of CPU for each row", "Work", fmt.Sprint(few, " rows"), fmt.Sprint(many, " rows"))
	for line := range strings.Lines(string(read(t, "survey.txt"))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		t.Run(line, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), fmt.Appendf(nil, surveySite, stepsFor(line)), 0o600))
			must(t, os.WriteFile(filepath.Join(dir, "unit.csv"), []byte("from,to\nU0,kWh\nU1,thm\nU2,ccf\n"), 0o600))
			fmt.Printf("| `%s` | %.2f | %.2f |\n", line, costForEachRow(t, dir, few), costForEachRow(t, dir, many))
		})
	}
}

var readsARow = regexp.MustCompile(`\br\b`)

func stepsFor(line string) string {
	switch {
	case strings.HasSuffix(line, "}"):
		return "for_each {\nin = param.rows\n" + strings.NewReplacer("{ ", "{\n", "; ", "\n", " }", "\n}").Replace(line) + "\n}"
	case readsARow.MatchString(line):
		return `map "result" { body = [for r in param.rows : ` + line + "] }"
	}
	return `map "result" { body = [for rows in [param.rows] : ` + line + "] }"
}

func costForEachRow(t *testing.T, site string, count int) float64 {
	rows, err := json.Format{}.Parse([]byte("[" + join(count, ",", func(n int) string {
		mixed := n*7919%count + 1
		return fmt.Sprintf(`{"id":%d,"code":"C-%[1]d","unit":"U%d","name":"Zoë  van der Waals %[1]d","amount":%[3]d.%02[4]d,"at":%[5]q}`,
			mixed, n%3, mixed%997, n%100, sandbox.Epoch.Add(time.Duration(mixed)*time.Minute).Format(time.RFC3339))
	}) + "]"))
	must(t, err)
	plan := loadSite(t, site)
	flow, err := plan.Flow("surveyed")
	must(t, err)
	box := sandbox.New(plan, sandbox.Epoch)
	defer box.Close()
	in := executor.Input{Flow: flow, Message: &broker.Message{ID: "1"}, Format: json.Format{}, Params: value.ObjectOf(value.Field{Name: "rows", Value: rows})}
	start, runs := ownCPU(t), 0
	for ; ownCPU(t)-start < 100*time.Millisecond; runs++ {
		if box.State.Clear(); box.Run(t.Context(), in).Status != executor.Done {
			t.Fatal(box.Run(t.Context(), in).Error)
		}
	}
	return (ownCPU(t) - start).Seconds() * 1e6 / float64(runs*count)
}
