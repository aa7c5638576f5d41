package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// stalledAfter is how long a write may still block after an interrupt.
const stalledAfter = time.Second

// standardOutput fails a write where `| head` would kill weir, or `| less` would
// hold it past an interrupt. A command that reads a queue must get to put it back in order.
type standardOutput struct {
	file        *os.File
	interrupted <-chan struct{}
}

func newStandardOutput(ctx context.Context) standardOutput {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return standardOutput{os.Stdout, ctx.Done()}
}

func (s standardOutput) Fd() uintptr { return s.file.Fd() }

func (s standardOutput) Write(data []byte) (int, error) {
	written := make(chan error, 1)
	go func(data []byte) {
		_, err := s.file.Write(data)
		written <- err
	}(slices.Clone(data)) // the write may outlive this call

	var err error
	select {
	case err = <-written:
	case <-s.interrupted:
		select {
		case err = <-written:
		case <-time.After(stalledAfter):
			err = context.Canceled
		}
	}
	if errors.Is(err, syscall.EPIPE) {
		return 0, failure // the reader has seen enough
	} else if err != nil {
		return 0, err
	}
	return len(data), nil
}
