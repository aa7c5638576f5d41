package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// Weir gives the path of the weir binary, which it builds once for all tests.
var Weir = Shared(func(h *Host) (string, error) {
	binary := filepath.Join(h.Dir, "weir")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/weirflow/weir/cmd/weir")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is shipped
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weir: %w\n%s", err, output)
	}
	return binary, nil
})

// Start runs any program until it ends, or the test does.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	return Private(t, func(h *Host) (*Process, error) { return h.Run(cmd) })
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode waits for the process to end. It is -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// CPU waits for the process to end, and returns the processor time that it used.
func (p *Process) CPU() time.Duration {
	<-p.exited
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// PeakMemory is the most bytes that a running process has held, or 0 if Linux does not say.
func (p *Process) PeakMemory() int { return p.memory("VmHWM") }

// MappedMemory is the part of a running process's memory that is pages of its program's file.
func (p *Process) MappedMemory() int { return p.memory("RssFile") }

func (p *Process) memory(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.Atoi(string(match[1]))
	return kilobytes << 10
}
