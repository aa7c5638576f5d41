package testserver

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const (
	startLimit = 3 * time.Minute // generous, for machines that run many tests at once
	stopLimit  = 30 * time.Second
	logTail    = 4000
)

// Process is a running program and its children.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Run starts cmd in a process group of its own, with its output in a log file.
// The group is killed when the host closes or the test process dies.
func (h *Host) Run(cmd *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(h.Dir, filepath.Base(cmd.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.Dir == "" {
		cmd.Dir = h.Dir
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard, err := atExit(`kill -s KILL -- "-$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		return nil, err
	}
	p := &Process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Await reports an early exit, with the log
		guard.runNow()
		close(p.exited)
	}()
	h.OnClose(p.Kill)
	return p, nil
}

// Await polls ready until it returns nil. If the process exits first, or takes
// too long, the error holds the end of its log.
func (p *Process) Await(ready func() error) error {
	deadline := time.After(startLimit)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended (%s) before it was ready:\n%s", p.cmd.Path, p.cmd.ProcessState, p.tail())
		case <-deadline:
			return fmt.Errorf("%s was not ready in %s: %w\n%s", p.cmd.Path, startLimit, err, p.tail())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Signal does nothing if the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stop signals the process and waits for it to end, killing it if it lingers.
func (p *Process) Stop(signal os.Signal) {
	p.Signal(signal)
	select {
	case <-p.exited:
	case <-time.After(stopLimit):
		p.Kill()
	}
}

// Kill ends the process and its group as kill -9 does, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// Log is all that the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (p *Process) tail() string {
	text := p.Log()
	return text[max(0, len(text)-logTail):]
}

// exitHook is a shell that waits for a pipe from this process to close, which
// happens however this process dies.
type exitHook struct {
	shell *exec.Cmd
	pipe  io.Closer
}

func atExit(script, arg string) (exitHook, error) {
	shell := exec.Command("/bin/sh", "-c", "read _; "+script, "sh", arg)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	pipe, err := shell.StdinPipe()
	if err != nil {
		return exitHook{}, err
	}
	return exitHook{shell, pipe}, shell.Start()
}

func (h exitHook) runNow() {
	_ = h.pipe.Close()
	_ = h.shell.Wait() // the script fails when there is nothing left to do
}
