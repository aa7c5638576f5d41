package sitetest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/step"
)

// Expect is something that must come of a test.
type Expect struct {
	Queue     *dsl.Queue     `weir:"queue" help:"A queue that gets a message. With no queue, error, parked, dropped or state, the expectation is about the body that the flow leaves."`
	Error     *ExpectedError `weir:"error" help:"An error that is raised, whether a policy handles it or the message is parked."`
	Parked    *bool          `weir:"parked" help:"Whether the message of an error is parked. If false, a policy must handle the error."`
	Dropped   bool           `weir:"dropped" help:"If true, a step such as filter or dedupe drops a message."`
	State     *step.State    `weir:"state" help:"A state. The body is then what it holds for key when the test ends, or null."`
	Key       value.Value    `weir:"key" help:"The key in that state."`
	Count     int            `weir:"count" default:"1" min:"0" help:"How many such messages, errors or drops there are. Each must pass the rest of the block."`
	File      block.File     `weir:"file" help:"A file that the body must equal, compared in its format and not as text. weir test --update writes it."`
	Body      value.Value    `weir:"body" help:"What the body must equal, in place of a file: text, or a value."`
	Format    format.Format  `weir:"format" help:"How the body is read. By default, as it was written."`
	Condition *eval.Expr     `weir:"check" sees:"body,message,error" help:"What must be true of body, message and error. A list of conditions must all hold."`

	key string
}

// ExpectedError says what an error must be.
type ExpectedError struct {
	Class     value.Class `weir:"class" oneof:"business,technical" help:"Its class."`
	Code      string      `weir:"code" help:"Its code."`
	Message   string      `weir:"message" help:"Text that its message contains."`
	Condition *eval.Expr  `weir:"check" sees:"body,message,error" help:"What must be true of error, and of the message that raised it."`
}

// Check implements block.Checker.
func (e *ExpectedError) Check(p block.Problems) { refuseEmptyCheck(p, e.Condition) }

// Check implements block.Checker.
func (e *Expect) Check(p block.Problems) {
	block.AtMostOne(p, "file", "body")
	refuseEmptyCheck(p, e.Condition)
	for _, other := range []string{"queue", "error", "parked", "dropped", "count"} {
		if p.Has("state") {
			block.AtMostOne(p, other, "state")
		}
	}
	switch {
	case p.Has("state") != p.Has("key"):
		p.Errorf("", "Missing attribute", "state and key go together.")
	case p.Has("state"):
		e.key = keyAtLoad(p, e.Key)
	case p.Has("dropped") && !e.Dropped:
		p.Errorf("dropped", "Invalid value", "To say that nothing is dropped, write dropped = true with count = 0.")
	}
	if e.Queue == nil && !e.isError() && !e.Dropped && !e.File.IsSet() && e.Body == nil && e.Condition == nil && !p.Has("count") {
		p.Errorf("", "Empty expectation", "Say what is expected: a queue, an error, parked, dropped, or a file, body or check.")
	}
}

func (e *Expect) isError() bool { return e.Error != nil || e.Parked != nil }

// meet holds an expectation against what happened.
func (r *run) meet(e *Expect, at hcl.Range) {
	var subjects []*event
	take := func(events []*event, noun string, fits func(*event) bool) {
		taken := r.claim(events, fits, e.Count, at, noun)
		for i := range min(len(subjects), len(taken)) {
			if taken[i].failure != nil {
				subjects[i].failure, subjects[i].parked = taken[i].failure, taken[i].parked
			}
		}
		if subjects == nil {
			subjects = taken
		}
	}
	every := func(*event) bool { return true }
	inErrorQueue := false
	if e.Queue != nil {
		inQueue := func(v *event) bool { return v.queue == e.Queue.Name }
		inErrorQueue = slices.ContainsFunc(r.raised, inQueue)
		take(slices.Concat(r.published, r.raised), "message on "+e.Queue.Name, inQueue)
	}
	if e.isError() && !inErrorQueue {
		take(r.raised, "error", every)
	}
	switch {
	case e.Dropped:
		take(r.dropped, "dropped message", every)
	case e.State != nil:
		subjects = []*event{r.remembered(e)}
	case e.Queue == nil && !e.isError() && e.Count == 1 && len(r.ended) == 1:
		subjects = r.ended // any number of expectations may look at the only result
	case e.Queue == nil && !e.isError():
		take(r.ended, "result", every)
	}
	for _, subject := range subjects {
		r.examine(e, at, subject)
	}
}

// claim takes the first events that fit, and that no earlier expectation took.
func (r *run) claim(events []*event, fits func(*event) bool, wanted int, at hcl.Range, noun string) (taken []*event) {
	for _, v := range events {
		if !v.claimed && fits(v) && (wanted == 0 || len(taken) < wanted) {
			v.claimed, taken = true, append(taken, v)
		}
	}
	if len(taken) == wanted {
		return taken
	}
	detail := fmt.Sprintf("This expects %s, and got %d.", count(wanted, noun), len(taken))
	for _, drop := range r.dropped[:min(len(r.dropped), mostListed)] {
		detail += "\n" + upper(drop.name) + "."
	}
	r.failf(at, "Expectation not met", "%s", detail)
	return taken[:min(len(taken), wanted)]
}

func (r *run) remembered(e *Expect) *event {
	data, _ := r.box.State.GetState(context.Background(), e.State.Name, e.key) // memory does not fail
	if data == nil {
		data = []byte("null")
	}
	return &event{name: "the state " + e.State.Path, body: executor.RawBody(data, json.Format{})}
}

func (r *run) examine(e *Expect, at hcl.Range, v *event) {
	body := v.body
	if e.Format != nil {
		if data, err := body.Bytes(); err == nil {
			body = executor.RawBody(data, e.Format)
		}
	}
	names := eval.Names{"message": v.message}
	if v.failure != nil {
		names["error"] = v.failure.Object()
	}
	scope := r.scope(body, names)
	if e.isError() && v.failure != nil {
		if wrong := e.refuses(v); wrong != "" {
			r.failf(at, "Wrong error", "This expects %s, and got %s", wrong, describe(v.failure))
		} else if e.Error != nil {
			r.check(e.Error.Condition, v.name, scope)
		}
	}
	switch {
	case e.File.IsSet():
		r.compareFile(at, v.name, body, e.File)
	case e.Body != nil:
		r.compareValue(at, v.name, body, e.Body)
	}
	r.check(e.Condition, v.name, scope)
}

// refuses says what the expectation wants that an error is not, or "".
func (e *Expect) refuses(v *event) string {
	switch want, got := e.Error, v.failure; {
	case e.Parked != nil && *e.Parked && !v.parked:
		return "a parked message, not one that a policy handles"
	case e.Parked != nil && !*e.Parked && v.parked:
		return "an error that a policy handles, not a parked message"
	case want == nil:
	case want.Code != "" && want.Code != got.Code:
		return "the code " + want.Code
	case want.Class != "" && want.Class != got.Class:
		return "a " + string(want.Class) + " error"
	case !strings.Contains(got.Message, want.Message):
		return "a message that contains " + value.Quote(want.Message)
	}
	return ""
}

func describe(failure *value.Error) string {
	text := fmt.Sprintf("the %s error %s", failure.Class, failure.Code)
	if failure.At != "" {
		text += " at " + failure.At
	}
	text += ": " + diag.Sentence(failure.Message)
	if second, ok := failure.Details.Lookup("policy_error"); ok {
		text += "\nIts policy failed too: " + value.Show(second)
	}
	return text
}

// refuseUnexpected fails whatever no expectation took.
func (r *run) refuseUnexpected() {
	unexpected := slices.DeleteFunc(slices.Concat(r.raised, r.published), func(v *event) bool { return v.claimed || v.followed })
	for i, v := range unexpected {
		switch {
		case i == mostListed:
			r.failf(r.test.Range, "Unexpected message", "And %d more.", len(unexpected)-i)
			return
		case v.parked:
			r.failf(r.test.Range, "Unexpected error", "A message was parked with %s", describe(v.failure))
		case v.failure != nil:
			r.failf(r.test.Range, "Unexpected error", "A policy handled %s", describe(v.failure))
		default:
			data, _ := v.body.Bytes()
			r.failf(r.test.Range, "Unexpected message", "No expect block takes %s:\n%s", v.name, clip(string(data)))
		}
	}
}
