package sitetest

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

// Connection is a reference to any kind of connection.
type Connection interface {
	value.Ref
	io.Closer
}

// Mock stands in for the other side of some calls.
type Mock struct {
	Step       string     `weir:"step" help:"The label of the step that it answers. By default, any."`
	Connection Connection `weir:"connection" help:"The connection whose calls it answers. By default, any."`
	When       *eval.Expr `weir:"when" sees:"request,body" help:"Which calls it answers. It sees request, and the body that is sent."`
	Count      *int       `weir:"count" min:"0" help:"How many calls it must get. By default, at least one for each reply."`
	Reply      `weir:",inline"`
	Replies    []Reply `weir:"reply" help:"One answer of a series, in place of the mock's own. The last is repeated."`
}

// Reply is one answer of a mock, and what its call must look like.
type Reply struct {
	Condition *eval.Expr        `weir:"check" sees:"request,body" help:"What must be true of request, and of the body that is sent."`
	Sent      block.File        `weir:"sent" help:"A file that the body sent must equal, in its format. weir test --update writes it."`
	Status    int               `weir:"status" help:"The answer's HTTP status. By default, success."`
	Headers   map[string]string `weir:"headers" help:"The answer's headers."`
	File      block.File        `weir:"file" help:"The answer's body, byte for byte."`
	Body      *eval.Expr        `weir:"body" sees:"request,body" help:"The answer's body: text as it is, or a value, such as a list of rows."`
	Error     *struct {
		Class   value.Class `weir:"class" default:"technical" oneof:"business,technical" help:"Whose fault it is. A technical error is retried."`
		Code    string      `weir:"code" default:"refused" help:"The error's code."`
		Message string      `weir:"message" default:"the mock refused the call" help:"The error's text."`
	} `weir:"error" help:"An error in place of an answer."`

	data []byte
}

// Check implements block.Checker.
func (r *Reply) Check(p block.Problems) {
	block.AtMostOne(p, "file", "body", "error")
	block.AtMostOne(p, "status", "error")
	refuseEmptyCheck(p, r.Condition)
	r.data = readAtLoad(p, r.File)
}

// Check implements block.Checker.
func (m *Mock) Check(p block.Problems) {
	m.Reply.Check(p)
	for _, own := range []string{"status", "headers", "file", "body", "error"} {
		block.AtMostOne(p, "reply", own)
	}
}

// call is a request, as a mock's expressions see it.
type call struct {
	executor.Request
	scope *eval.Scope
}

// standIn answers a step that reaches outside. Turns of a loop may call it at once.
func (r *run) standIn(f *executor.Frame, step *block.Step) (*executor.Body, error) {
	caller, ok := step.Impl.(executor.Caller)
	if !ok {
		return nil, sandbox.Refuse(step, ", and cannot be mocked")
	}
	request, err := caller.Request(f)
	if err != nil {
		return nil, err
	}
	reply, err := r.answer(step, request)
	if errors.Is(err, errNoMock) {
		return sandbox.Unmocked(f, step, ", and no mock fits it"+Describe(request))
	}
	if err != nil {
		return nil, err
	}
	return caller.Reply(f, reply)
}

// Describe spells a call that was not made, on lines of its own.
func Describe(request executor.Request) (lines string) {
	if request.Connection != nil {
		lines = "\nconnection = " + request.Connection.Address()
	}
	return lines + "\nrequest = " + clip(value.Show(request.Fields))
}

var errNoMock = errors.New("no mock fits")

func (r *run) answer(step *block.Step, request executor.Request) (executor.Reply, error) {
	r.answering.Lock()
	defer r.answering.Unlock()
	c := call{request, r.scope(request.Body, eval.Names{"request": request.Fields})}
	for i := range r.test.Mocks {
		mock := &r.test.Mocks[i]
		fits, err := mock.fits(step, c)
		if err != nil {
			return executor.Reply{}, sandbox.Refuse(step, ", and a mock's condition failed: "+err.Error())
		}
		if !fits {
			continue
		}
		reply := &mock.Reply
		r.inspect(i, reply, c)
		if len(mock.Replies) > 0 {
			reply = &mock.Replies[min(r.calls[i], len(mock.Replies)-1)]
			r.inspect(i, reply, c)
		}
		r.calls[i]++
		return reply.give(step, c)
	}
	return executor.Reply{}, errNoMock
}

func (m *Mock) fits(step *block.Step, c call) (bool, error) {
	switch {
	case m.Step != "" && m.Step != step.Label, m.Connection != nil && (c.Connection == nil || m.Connection.Address() != c.Connection.Address()):
		return false, nil
	case m.When == nil:
		return true, nil
	}
	return m.When.Bool(c.scope)
}

func (r *run) inspect(mock int, reply *Reply, c call) {
	subject := "call " + ordinal(r.calls[mock])
	if reply.Sent.IsSet() {
		if c.Body == nil {
			r.failf(r.test.placeOf("mock", mock), "Unexpected request", "%s sent no body.", upper(subject))
		} else {
			r.compareFile(r.test.placeOf("mock", mock), "the body of "+subject, c.Body, reply.Sent)
		}
	}
	r.check(reply.Condition, subject, c.scope)
}

func (r *Reply) give(step *block.Step, c call) (executor.Reply, error) {
	if r.Error != nil {
		return executor.Reply{}, &value.Error{Class: r.Error.Class, Code: r.Error.Code, Message: r.Error.Message}
	}
	reply := executor.Reply{Status: r.Status, Headers: r.Headers, Raw: r.data}
	if r.Body == nil {
		return reply, nil
	}
	body, err := r.Body.Eval(c.scope)
	if err != nil {
		return reply, sandbox.Refuse(step, ", and its mock's body failed: "+err.Error())
	}
	if text, isText := body.(value.Text); isText {
		reply.Raw = []byte(text)
	} else {
		reply.Value = body
	}
	return reply, nil
}

// countCalls fails the mocks that were not called as they should be.
func (r *run) countCalls() {
	for i, mock := range r.test.Mocks {
		switch calls, least := r.calls[i], cmp.Or(len(mock.Replies), 1); {
		case mock.Count != nil && calls != *mock.Count:
			r.failf(r.test.placeOf("mock", i), "Wrong number of calls", "This mock expects %s, and got %d.", count(*mock.Count, "call"), calls)
		case mock.Count == nil && calls < least:
			r.failf(r.test.placeOf("mock", i), "Wrong number of calls", "This mock expects at least %s, and got %d.", count(least, "call"), calls)
		}
	}
}

func upper(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
