//go:build servers

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

// The messages are many times what a pipe holds.
const longSite = `
queue "ordered" {}
queue "shared" { shared = true }

flow "fill" {
  for_each {
    in = range(3000)
    publish {
      queue  = queue.ordered
      format = "text"
      body   = "${item}%[1]s"
    }
    publish {
      queue  = queue.shared
      format = "text"
      body   = "${item}%[1]s"
    }
  }
}`

func TestReadingLongQueuesOnRabbitMQ(t *testing.T) {
	url, site, padding := testserver.RabbitMQ(t).URL, t.TempDir(), strings.Repeat("x", 1000)
	must(t, os.WriteFile(filepath.Join(site, "main.hcl"), fmt.Appendf(nil, longSite, padding), 0o600))
	var stderr strings.Builder
	weir := func(args string) *exec.Cmd {
		stderr.Reset()
		cmd := exec.Command("weir", append(strings.Fields(args), "-C", site, "--broker", url)...)
		cmd.Stderr = &stderr
		return cmd
	}
	printsFirst := func(t *testing.T, count int, args, complaint string) {
		t.Helper()
		var want strings.Builder
		for n := range count {
			fmt.Fprintf(&want, "%d%s\n", n, padding)
		}
		if got, _ := weir(args).Output(); string(got) != want.String() || !strings.Contains(stderr.String(), complaint) {
			t.Errorf("%s printed %q and said %q", args, strings.ReplaceAll(string(got), padding, ""), &stderr)
		}
	}
	if err := weir("job run fill").Run(); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}

	t.Run("an ordered one shows a window", func(t *testing.T) {
		printsFirst(t, 512, "queue peek ordered", "only the first 512")
		if report, err := weir("queue report ordered --json").Output(); !strings.Contains(string(report), `"(not read)","ready":2488`) {
			t.Errorf("%v: %s", err, report)
		}
		printsFirst(t, 3000, "queue take ordered", "Took 3,000")
	})
	for name, c := range map[string]struct {
		leave func(*os.Process, io.Closer) error
		says  string
	}{
		"head": {func(_ *os.Process, pipe io.Closer) error { return pipe.Close() }, ""},
		"less": {func(p *os.Process, _ io.Closer) error { return p.Signal(os.Interrupt) }, "Error: interrupted\n"},
	} {
		t.Run("leaving "+name+" keeps order", func(t *testing.T) {
			peek := weir("queue peek shared")
			pipe, err := peek.StdoutPipe()
			must(t, err)
			must(t, peek.Start())
			for lines, n := bufio.NewScanner(pipe), 0; n < 1700 && lines.Scan(); {
				n++
			}
			must(t, c.leave(peek.Process, pipe))
			if err := peek.Wait(); peek.ProcessState.ExitCode() != 1 || stderr.String() != c.says {
				t.Errorf("%v: %s", err, &stderr)
			}
			printsFirst(t, 3000, "queue peek shared", "")
		})
	}
}
