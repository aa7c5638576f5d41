//go:build servers

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

var (
	fenced = regexp.MustCompile("(?s)```(hcl|console)\n(.*?)```")
	// A command that only looks may be repeated until the running site has caught up.
	onlyLooks = regexp.MustCompile(`^weir (queue list|queue peek|errors list|trace)`)
)

// The tutorial's HCL is the site's, and its commands print what it says. There, … stands for any part of a line.
func TestTutorial(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("tutorial")); err != nil {
		t.Fatal(err)
	}
	text := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	sources := text("tutorial/main.hcl") + text("tutorial/tests/to_billing.hcl")
	path := filepath.Dir(testserver.Weir(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	shell := func(line string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec "+line)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + path, "WEIR_LISTEN=127.0.0.1:0"}
		return cmd
	}
	commands := 0
	for _, block := range fenced.FindAllStringSubmatch(text("../docs/tutorial.md"), -1) {
		if block[1] == "hcl" {
			if !strings.Contains(sources, block[2]) {
				t.Errorf("the site does not hold\n%s", block[2])
			}
			continue
		}
		for _, exchange := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			commands++
			line, want, _ := strings.Cut(exchange, "\n")
			output, repeatable := func() string {
				printed, _ := shell(line).CombinedOutput() // what it prints tells whether it failed
				return string(printed)
			}, onlyLooks.MatchString(line)
			if line == "weir run" {
				output, repeatable = testserver.Start(t, shell(line)).Log, true
			}
			for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
				got := output()
				if reads(got, want) {
					break
				}
				if !repeatable || time.Now().After(end) {
					t.Fatalf("%s printed\n%s\nbut the tutorial has\n%s", line, got, want)
				}
			}
		}
	}
	if commands == 0 {
		t.Error("the tutorial has no commands")
	}
}

func reads(got, want string) bool {
	got = regexp.MustCompile(`(?m) +$`).ReplaceAllString(strings.TrimSpace(got), "")
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(got)
}
