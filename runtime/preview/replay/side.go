package replay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/trigger"
)

// Fate is how a message's run ended.
type Fate string

// The fates.
const (
	Passed  Fate = "passed"
	Dropped Fate = "dropped"
	Failed  Fate = "failed"  // and is parked
	Handled Fate = "handled" // it failed, and a policy dealt with that
	Stopped Fate = "stopped" // at a call whose reply the flow needs
	NoFlow  Fate = "no_flow" // this version of the site has no flow for it
)

// trip is all that one site did with one message.
type trip struct {
	fate Fate
	// code is that of the error, and reason says more of any fate but Passed.
	code, reason string
	outputs      []output
}

// The sorts of output.
const (
	toQueue = "queue"
	toCall  = "call"
	toState = "state"
	toDVM   = "DVM"
	toReply = "reply"
)

// output is one thing that a run sends or writes.
type output struct {
	sort, name string
	body       *executor.Body
	// Beside its body, a message has properties, and anything else may have fields.
	message *broker.Message
	fields  *value.Object
}

func (o *output) target() string { return strings.TrimSpace(o.sort + " " + o.name) }

// side is one of the two sites, in a sandbox.
type side struct {
	box     *sandbox.Sandbox
	standIn func(*executor.Frame, *block.Step) (*executor.Body, error)
	flow    *dsl.Flow

	calling sync.Mutex // the turns of a loop may call at once
	calls   []output
}

func newSide(box *sandbox.Sandbox) *side {
	s := &side{box: box, standIn: box.Edges.StandIn}
	box.Edges.StandIn = s.call
	return s
}

// call notes what a step would send. With no mock to answer, the flow goes on
// only if nothing can read the reply.
func (s *side) call(f *executor.Frame, called *block.Step) (*executor.Body, error) {
	caller, ok := called.Impl.(executor.Caller)
	if !ok {
		return s.standIn(f, called)
	}
	request, err := caller.Request(f)
	if err != nil {
		return nil, err
	}
	sent := output{sort: toCall, name: called.Kind.Keyword, body: request.Body, fields: request.Fields}
	if request.Connection != nil {
		sent.name += " " + request.Connection.Address()
	}
	s.calling.Lock()
	s.calls = append(s.calls, sent)
	s.calling.Unlock()

	reply, err := s.standIn(f, called)
	switch effects := called.Kind.Effects; {
	case !errors.Is(err, executor.ErrInterrupted) || effects&block.Reaches == 0:
	case called.Label == "" && effects&block.ReplacesBody == 0:
		return caller.Reply(f, executor.Reply{})
	case trigger.Of(s.flow) != nil && called == s.flow.Steps[len(s.flow.Steps)-1]:
		return nil, nil
	}
	return reply, err
}

func (s *side) run(ctx context.Context, flow *dsl.Flow, in executor.Input) trip {
	if flow == nil {
		return trip{fate: NoFlow}
	}
	in.Flow, s.flow, s.calls = flow, flow, nil
	result := s.box.Run(ctx, in)
	t := trip{fate: Passed, outputs: s.calls}
	switch {
	case result.Status == executor.Interrupted:
		t.fate = Stopped
		t.reason, _, _ = strings.Cut(result.Error.Message, ", and ")
	case result.Status == executor.Failed:
		t.fate, t.code, t.reason = Failed, result.Error.Code, result.Error.Message
	case len(result.Handled) > 0:
		t.fate, t.code, t.reason = Handled, result.Handled[0].Code, result.Handled[0].Message
	case result.Status == executor.Dropped:
		t.fate, t.reason = Dropped, result.Reason
	}
	for i := range result.Published {
		m := &result.Published[i]
		t.outputs = append(t.outputs, output{sort: toQueue, name: m.Queue, body: executor.RawBody(m.Body, m.Format), message: &m.Message})
	}
	for _, w := range result.State {
		if !strings.Contains(w.State, " ") { // the others are the workings of dedupe and aggregate
			key := value.Field{Name: "key", Value: value.Text(strings.Join(step.KeyParts(w.Key), ", "))}
			t.outputs = append(t.outputs, output{sort: toState, name: w.State, body: executor.RawBody(w.Value, json.Format{}), fields: value.ObjectOf(key)})
		}
	}
	for _, edit := range result.DVM {
		row := fmt.Sprintf("%q %q, deleted: %t", edit.Override.Row, edit.Override.Cells, edit.Override.Deleted || edit.Withdrawn)
		t.outputs = append(t.outputs, output{sort: toDVM, name: edit.Table, fields: value.ObjectOf(value.Field{Name: "row", Value: value.Text(row)})})
	}
	// What a flow leaves goes to its caller, over HTTP or in another flow.
	if result.Body != nil && (flow.Trigger == nil || result.Replaced && trigger.ReceiveOf(flow) != nil && trigger.ReceiveOf(flow).Reply) {
		t.outputs = append(t.outputs, output{sort: toReply, body: result.Body})
	}
	return t
}
