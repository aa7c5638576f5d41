package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/runtime/broker"
)

// A loop's source may be all that a consuming flow reads from outside.
func TestAConsumingFlowLoopsOverEachKindOfSource(t *testing.T) {
	sources := map[string]string{
		"rows":    "connection = connection.db\nquery = \"select 1 as n\"",
		"records": "connection = connection.here\nfile = \"a.csv\"\nformat = \"csv\"",
		"files":   "connection = connection.here\nglob = \"*.csv\"",
		"keys":    "state = state.s",
	}
	var site strings.Builder
	site.WriteString(`
connection "sql" "db" { url = "sqlite:data.db" }
connection "dir" "here" { path = "." }
state "s" {}
queue "out" {}
`)
	for kind, attributes := range sources {
		fmt.Fprintf(&site, `
queue %[1]q {}
flow %[1]q {
  consume { queue = queue.%[1]s }
  for_each "all" {
    %[1]s {
      %[2]s
    }
    map { body = item }
  }
  map { body = "%[1]s=${step.all.done}" }
  publish { queue = queue.out }
}
`, kind, attributes)
	}
	r := newRig(t, "embedded")
	r.must(os.WriteFile(filepath.Join(r.dir, "a.csv"), []byte("n\n1\n2\n"), 0o600))
	r.write("rows", site.String())
	r.start()
	for kind := range sources {
		r.send(broker.Outgoing{Queue: kind, Message: broker.Message{Body: []byte("go")}})
	}
	r.awaitDepth("out", len(sources))
	published := r.weir("queue", "peek", "out")
	for _, want := range []string{"rows=1", "records=2", "files=1", "keys=0"} {
		if !strings.Contains(published, want) {
			t.Errorf("%s is not in\n%s", want, published)
		}
	}
}
