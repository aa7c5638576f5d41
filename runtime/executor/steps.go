package executor

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// Step is the struct of a kind of step. It is shared by all messages.
type Step interface {
	// Run returns the step's result, or nil. Its error is a *value.Error, a *Drop
	// or an interruption; any other is a bug. After a technical error it is run again.
	Run(f *Frame) (*Body, error)
}

// Run runs steps in this frame.
func (f *Frame) Run(steps block.Steps) error {
	depth := len(f.trail)
	defer func() { f.trail = f.trail[:depth] }()
	for i, step := range steps {
		f.trail = append(f.trail[:depth], i)
		result, err := f.runStep(step)
		if err != nil {
			if drop, ok := err.(*Drop); !ok || !drop.local || step.Label == "" { //nolint:errorlint // never wrapped
				return endOfCall(err)
			}
		}
		switch {
		case step.Label != "":
			v, err := result.result()
			if err != nil {
				return locate(err, step.Range)
			}
			f.results = put(f.results, step.Label, v)
		case result != nil && step.Kind.Effects&block.ReplacesBody != 0:
			f.body = result
		}
	}
	return nil
}

// Branch runs one of a step's lists of steps; number tells it from the others,
// or one turn from the next.
func (f *Frame) Branch(number int, steps *block.Steps) error {
	if f.edges.OnSteps != nil {
		f.edges.OnSteps(steps)
	}
	f.trail = append(f.trail, number)
	defer func() { f.trail = f.trail[:len(f.trail)-1] }()
	return f.Run(*steps)
}

// runStep tries a step until it succeeds, fails for good or uses up its attempts.
func (f *Frame) runStep(step *block.Step) (*Body, error) {
	if f.edges.OnStep != nil {
		f.edges.OnStep(step)
	}
	if step.Kind.Effects&(block.Reaches|block.Remembers) != 0 {
		if err := f.pacer.Await(); err != nil {
			return nil, err
		}
	}
	defer func() { f.attempt = 1 }()
	for attempt := 1; ; attempt++ {
		f.step, f.attempt = step, attempt
		result, err := f.traceAttempt(step)
		if err == nil || IsDrop(err) || f.Interrupted(err) {
			return result, err
		}
		failure := *locate(err, step.Range)
		// A step inside this one has had its attempts already.
		if failure.Class != value.Technical || failure.Code == value.Internal || failure.Attempts > 0 {
			return nil, &failure
		}
		if attempt >= f.retry.Attempts {
			failure.Attempts = attempt
			return nil, &failure
		}
		wait := max(f.retry.Wait(attempt), failure.RetryAfter)
		f.Log().Warn("a step failed and will be tried again", "attempt", attempt, "wait", wait, failure.Attr())
		if err := f.pacer.Sleep(wait); err != nil {
			return nil, err
		}
	}
}

func (f *Frame) attemptStep(step *block.Step) (result *Body, err error) {
	if step.Kind.Effects&block.Reaches == 0 {
		return step.Impl.(Step).Run(f)
	}
	if f.edges.StandIn != nil {
		return f.edges.StandIn(f, step)
	}
	var failure *value.Error
	if result, err = step.Impl.(Step).Run(f); err != nil {
		if f.Interrupted(err) {
			return nil, err
		}
		failure = value.AsError(err)
	}
	if stop := f.pacer.Attempted(step, failure); stop != nil {
		return nil, stop
	}
	return result, err
}

func locate(err error, at hcl.Range) *value.Error {
	return value.AsError(err).Locate(diag.At(at))
}

// Extend runs the steps at an extension point, and returns the body they leave.
func (f *Frame) Extend(point *dsl.ExtensionPoint) (*Body, error) {
	steps := point.Steps()
	if len(steps) == 0 {
		return f.body, nil
	}
	inner := f.isolated()
	err := inner.Run(steps)
	f.Release(inner)
	return inner.body, err
}

// Call runs another flow on a body, and returns the body it leaves. If that flow
// drops the message, or its policy handles an error, there is no such body: a
// labelled call then gives null, and an unlabelled one ends its caller too.
func (f *Frame) Call(flow *dsl.Flow, body *Body, params *value.Object) (*Body, error) {
	callee := f.isolated()
	callee.flow, callee.staged = flow, &Staged{outer: f.staged}
	callee.body, callee.source = body, body
	if flow.Policy != nil {
		callee.retry = flow.Policy.Retries()
	}
	sound, err := true, callee.bindParams(params)
	if err == nil {
		sound, err = callee.runCalled(flow)
	}
	switch drop, dropped := err.(*Drop); { //nolint:errorlint // never wrapped
	case err == nil:
		return callee.body, f.Take(callee)
	case dropped:
		return nil, cmp.Or[error](f.Take(callee), &Drop{Reason: drop.Reason, handled: drop.handled, local: true})
	case !sound || f.Interrupted(err):
		return nil, err
	}
	handler, err := callee.handle(value.AsError(err))
	if err != nil {
		return nil, err
	}
	if err := f.Take(handler); err != nil {
		return nil, err
	}
	return nil, &Drop{Reason: fmt.Sprintf("the policy of %s handled an error", flow.Name), handled: true, local: true}
}

// endOfCall makes the drop of an unlabelled call its caller's own.
func endOfCall(err error) error {
	if drop, ok := err.(*Drop); ok { //nolint:errorlint // never wrapped
		drop.local = false
	}
	return err
}
