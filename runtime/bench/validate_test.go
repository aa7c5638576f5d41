//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestValidate(t *testing.T) {
	table("weir validate, from start to exit", "Site", "ms", "ms of CPU", "ms of CPU for each flow")
	measure := func(name, site string, flows int) time.Duration {
		var elapsed, cpu []time.Duration
		for range 3 * rounds() {
			start := time.Now()
			cpu = append(cpu, runWeir(t, fmt.Sprintf("The site is valid: %d flows", flows), "validate", "-C", site))
			elapsed = append(elapsed, time.Since(start))
		}
		used := percentile(cpu, 50)
		fmt.Printf("| %s | %d | %d | %.2f |\n", name, percentile(elapsed, 50).Milliseconds(), used.Milliseconds(), used.Seconds()*1000/float64(flows))
		return used
	}

	starter := t.TempDir()
	runWeir(t, "main.hcl", "init", "ccb-mdm", starter)
	if used := measure("ccb-mdm, with its tests", starter, 10); used > 100*time.Millisecond {
		t.Errorf("the starter site takes %v, and the target is 100 ms", used)
	}
	hundred := measure("100 flows", siteOfFlows(t, 100), 100)
	measure("300 flows", siteOfFlows(t, 300), 300)
	if thousand := measure("1,000 flows", siteOfFlows(t, 1000), 1000); thousand > 12*hundred {
		t.Errorf("100 flows take %v, but 1,000 take %v", hundred, thousand)
	}
}

// runWeir returns the processor time of a command, which must print the wanted text.
func runWeir(t *testing.T, wanted string, args ...string) time.Duration {
	cmd := exec.Command(testserver.Weir(t), args...)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), wanted) {
		t.Fatalf("%v\n%s", err, output)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// siteOfFlows writes a chain of flows, each with its own file, queue, schema and mapping of 20 fields.
func siteOfFlows(t *testing.T, count int) string {
	var elements, fields strings.Builder
	for i := range 20 {
		fmt.Fprintf(&elements, `<element name="f%d" type="string"/>`, i)
		fmt.Fprintf(&fields, "f%d = upper(body.doc.f%[1]d)\n", i)
	}
	dir := t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("main.hcl", fmt.Sprintf(`queue "q%d" {}`, count))
	for i := range count {
		write(fmt.Sprintf("s%d.xsd", i), `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="doc"><complexType><sequence>`+
			elements.String()+`</sequence></complexType></element></schema>`)
		write(fmt.Sprintf("f%d.hcl", i), fmt.Sprintf(`queue "q%[1]d" {}
schema "s%[1]d" { file = "s%[1]d.xsd" }
flow "f%[1]d" {
  consume {
    queue  = queue.q%[1]d
    format = "xml"
    schema = schema.s%[1]d
  }
  map {
    schema = schema.s%[1]d
    body   = { doc = { %[3]s } }
  }
  publish { queue = queue.q%[2]d }
}
`, i, i+1, fields.String()))
	}
	return dir
}
