//go:build servers

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

var (
	fenced = regexp.MustCompile("(?s)```(hcl|console)\n(.*?)```")
	// A command that only looks may be repeated until the running site has caught up.
	onlyLooks = regexp.MustCompile(`^weir (queue list|queue peek|errors list|dvm misses|trace [^e])`)
)

// The tutorial's HCL is the site's, and its commands print what it says.
func TestTutorial(t *testing.T) {
	r := &reader{T: t, dir: t.TempDir()}
	orFatal(t, os.CopyFS(r.dir, os.DirFS("tutorial")))
	sources := textOf(t, "tutorial/main.hcl") + textOf(t, "tutorial/tests/to_billing.hcl")
	r.follow("tutorial.md", func(source string) {
		if !strings.Contains(sources, source) {
			t.Errorf("the site does not hold\n%s", source)
		}
	})
}

// Each block of HCL in the recipes is a file, which its first line names.
func TestHowTo(t *testing.T) {
	r := &reader{T: t, dir: t.TempDir()}
	r.follow("how-to.md", func(source string) {
		name, _, _ := strings.Cut(strings.TrimPrefix(source, "# "), "\n")
		orFatal(t, os.WriteFile(filepath.Join(r.dir, name), []byte(source), 0o600))
	})
}

// reader types the commands of a page of the manual.
type reader struct {
	*testing.T
	dir     string
	running *testserver.Process
}

func (r *reader) follow(page string, onHCL func(source string)) {
	commands := 0
	for _, block := range fenced.FindAllStringSubmatch(textOf(r.T, "../docs/"+page), -1) {
		if block[1] == "hcl" {
			onHCL(block[2])
			continue
		}
		for _, exchange := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			commands++
			line, want, _ := strings.Cut(exchange, "\n")
			r.enter(line, want)
		}
	}
	if commands == 0 {
		r.Errorf("%s has no commands", page)
	}
}

func (r *reader) enter(line, want string) {
	if folder, ok := strings.CutPrefix(line, "cd "); ok {
		r.dir = filepath.Join(r.dir, folder)
		return
	}
	output, repeatable := func() string {
		printed, _ := r.shell(line).CombinedOutput() // what it prints tells whether it failed
		return string(printed)
	}, onlyLooks.MatchString(line)
	if line == "weir run" {
		if r.running != nil {
			r.running.Stop(syscall.SIGINT)
		}
		r.running = testserver.Start(r.T, r.shell("exec "+line))
		output, repeatable = r.running.Log, true
	}
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		got := output()
		if reads(got, want) {
			r.Logf("$ %s\n%s", line, got)
			return
		}
		if !repeatable || time.Now().After(end) {
			r.Fatalf("%s printed\n%s\nbut the page has\n%s", line, got, want)
		}
	}
}

func (r *reader) shell(line string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = r.dir, []string{
		"PATH=" + filepath.Dir(testserver.Weir(r.T)) + string(os.PathListSeparator) + os.Getenv("PATH"), "WEIR_LISTEN=127.0.0.1:0",
		"GIT_AUTHOR_NAME=Ada", "GIT_COMMITTER_NAME=Ada", "EMAIL=ada@utility.example",
	}
	return cmd
}

// reads compares output with a page's. There, … stands for any part of a line or, alone, for any lines.
func reads(got, want string) bool {
	got = regexp.MustCompile(`(?m) +$`).ReplaceAllString(strings.TrimSpace(got), "")
	pattern := regexp.MustCompile(`(?m)^…$`).ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(want)), "(?s:.*)")
	return regexp.MustCompile("^" + strings.ReplaceAll(pattern, "…", ".*") + "$").MatchString(got)
}
