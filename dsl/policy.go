package dsl

import (
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
)

var errorPolicyKind = &block.Kind{
	Keyword: "error_policy",
	Help: "What becomes of a message that fails. In its steps, `body` starts as `source`, and `error` has `class`, `code`, `message`, `at` " +
		"and the details of its code. An error for which it has no steps, or whose steps fail too, parks the message.",
	Example: `error_policy "reply" {
  retry { attempts = 3 }
  business {
    map { body = { failure = { code = error.code, text = error.message } } }
    publish { queue = queue.replies }
  }
}`,
	New: func() any { return new(ErrorPolicy) },
}

// ErrorPolicy says how errors are retried and handled. A nil one retries by
// default and handles nothing.
type ErrorPolicy struct {
	block.Decl
	Description string   `weir:"description" help:"What it does."`
	Retry       *Retry   `weir:"retry" help:"How a step that fails with a technical error is tried again."`
	Business    *Handler `weir:"business" help:"Steps for an error that is the message's fault."`
	Technical   *Handler `weir:"technical" help:"Steps for a technical error whose attempts are used up."`
}

// Retry is a growing series of waits.
type Retry struct {
	Attempts   int           `weir:"attempts" default:"5" min:"1" help:"How many times the step is tried in all."`
	Backoff    time.Duration `weir:"backoff" default:"1s" help:"The wait before the second attempt. It doubles for each one after."`
	MaxBackoff time.Duration `weir:"max_backoff" default:"1m" help:"Where the doubling stops."`
}

// Handler is the steps for one class of error.
type Handler struct {
	Steps block.Steps `weir:"steps" sees:"body,source,message,run,error"`
}

var defaultRetry = block.Defaults[Retry]()

// Retries returns how steps are retried.
func (p *ErrorPolicy) Retries() *Retry {
	if p == nil || p.Retry == nil {
		return defaultRetry
	}
	return p.Retry
}

// StepsFor returns the steps that handle a class of error, if there are any.
func (p *ErrorPolicy) StepsFor(class value.Class) block.Steps {
	switch {
	case p == nil:
	case class == value.Business && p.Business != nil:
		return p.Business.Steps
	case class == value.Technical && p.Technical != nil:
		return p.Technical.Steps
	}
	return nil
}

// Wait is how long to wait after an attempt, counted from 1.
func (r *Retry) Wait(attempt int) time.Duration {
	wait, longest := r.Backoff, max(r.MaxBackoff, r.Backoff)
	for ; attempt > 1 && wait < longest; attempt-- {
		wait *= 2
	}
	return min(wait, longest)
}
