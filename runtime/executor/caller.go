package executor

import (
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// Caller is a step that reaches outside, as a mock sees it. Every kind with the
// effect Reaches implements it. Neither method calls anything or needs a secret.
type Caller interface {
	// Request describes what Run would send.
	Request(f *Frame) (Request, error)
	// Reply gives what Run would give if the other side answered so. It applies
	// the same rules, such as a connection's on which replies are errors.
	Reply(f *Frame, reply Reply) (*Body, error)
}

// Homebound is implemented by a Caller that, as some sites set it up, calls
// nothing. It then runs as it is wherever no mock answers it.
type Homebound interface {
	Step
	CallsNothing() bool
}

// Request is what a step would send.
type Request struct {
	// Connection is where it would go.
	Connection value.Ref
	// Fields are what a mock reads as `request`: method and path, say, or to and
	// subject. They hold no credentials.
	Fields *value.Object
	// Body is what a mock reads as `body`. It may be nil.
	Body *Body
}

// Reply is a mock's answer. What the mock does not say is zero, and means plain success.
type Reply struct {
	Status  int
	Headers map[string]string
	// Raw is a body that was given as a file or as text, and Value any other, such
	// as a list of rows. At most one is set.
	Raw   []byte
	Value value.Value
}

// Body is the reply's content, as if it had arrived in a format.
func (r Reply) Body(f format.Format) (*Body, error) {
	if r.Value == nil {
		return RawBody(r.Raw, f), nil
	}
	data, err := f.Append(nil, r.Value)
	return RawBody(data, f), err
}

// StandIn is for a step that reaches outside in only one part, as a loop does to
// read its rows. Where the run has mocks, it gives their answer to that part.
// The step calls it before it runs any nested steps.
func (f *Frame) StandIn(part Caller) (result *Body, stoodIn bool, err error) {
	if f.edges.StandIn == nil {
		return nil, false, nil
	}
	step := *f.step
	step.Impl = part
	result, err = f.edges.StandIn(f, &step)
	return result, true, err
}
