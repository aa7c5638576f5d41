// Package sitetest is the `test` block: it loads a site's tests, runs them in a
// sandbox, and tells what they left unreached.
package sitetest

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// Kinds holds the test block.
var Kinds = block.Catalog{{
	Keyword: "test",
	Help: "Sends messages through a flow, in memory, and says what must come of them. " +
		"It fails if anything is published, parked or raised that it does not expect. Tests live in the tests folder.",
	Example: `test "maps an order" {
  flow = flow.orders
  send { file = "order.xml" }
  expect {
    queue = queue.target
    file  = "order.expected.xml"
    check = body.order.country == "USA"
  }
}`,
	New: func() any { return new(Test) },
}}

// Test is one test of a site.
type Test struct {
	block.Decl
	Flow    *dsl.Flow     `weir:"flow,required" help:"The flow under test."`
	Follow  []*dsl.Flow   `weir:"follow" help:"Further flows that run too. What is published to a queue that one of them consumes goes on through it, and needs no expect."`
	Params  *value.Object `weir:"params" help:"The flow's params."`
	Now     value.Value   `weir:"now" help:"Where the clock stands, as an RFC 3339 time. By default, 2025-01-15T12:00:00Z."`
	Givens  []Given       `weir:"given" help:"A value that is remembered before the test starts."`
	Sends   []Send        `weir:"send" help:"A message for the flow. Several are sent in order, and share state. With none, the flow runs once with an empty body."`
	Mocks   []Mock        `weir:"mock" help:"Answers for steps that reach outside. The first mock that fits a call answers it, and a call that none fits fails the test."`
	Expects []Expect      `weir:"expect" help:"Something that must come of the test. Those for one queue, and those for errors, are matched in order."`

	start time.Time
}

// Check implements block.Checker.
func (t *Test) Check(p block.Problems) {
	t.start = sandbox.Epoch
	if t.Now != nil {
		var err error
		if t.start, err = value.AsTime(t.Now); err != nil {
			p.Errorf("now", "Invalid value", "For now: %s", diag.Sentence(value.AsError(err).Message))
		}
	}
	if len(t.Expects)+len(t.Mocks) == 0 {
		p.Errorf("", "Test expects nothing", "Add an expect block. To say that a queue gets nothing, give it count = 0.")
	}
	for _, flow := range t.Follow {
		if flow == nil || trigger.Of(flow) == nil {
			p.Errorf("follow", "Flow cannot be followed", "Only a flow that consumes a queue can be followed.")
		}
	}
	if len(t.Sends) == 0 {
		t.Sends = []Send{{}}
	}
	for i := range t.Sends {
		if err := t.Sends[i].prepare(t); err != nil {
			p.Errorf("", "Invalid message", "For send number %d: %s", i+1, diag.Sentence(value.AsError(err).Message))
		}
	}
}

// CheckSite implements dsl.SiteChecker.
func (t *Test) CheckSite(_ *dsl.Plan, _ *dsl.Flow, diags *diag.List) {
	if !slices.ContainsFunc(t.Mocks, func(m Mock) bool { return m.Step != "" }) {
		return
	}
	var labels []string
	for _, flow := range append(collectFlows(t.Sends), t.Follow...) {
		flow.EachStep(func(s *block.Step) {
			if s.Label != "" {
				labels = append(labels, s.Label)
			}
		})
	}
	for i, mock := range t.Mocks {
		if mock.Step != "" && !slices.Contains(labels, mock.Step) {
			diags.Errorf(t.placeOf("mock", i), "Unknown step", "The test reaches no step labelled %q.%s", mock.Step, diag.Suggest(mock.Step, labels))
		}
	}
}

func collectFlows(sends []Send) (flows []*dsl.Flow) {
	for _, send := range sends {
		if !slices.Contains(flows, send.input.Flow) {
			flows = append(flows, send.input.Flow)
		}
	}
	return flows
}

// Inputs are what the test sends, in order.
func (t *Test) Inputs() []executor.Input {
	inputs := make([]executor.Input, len(t.Sends))
	for i, send := range t.Sends {
		inputs[i] = send.input
	}
	return inputs
}

// Send is a message that a test sends.
type Send struct {
	File          block.File    `weir:"file" help:"The body, byte for byte, relative to this file."`
	Body          value.Value   `weir:"body" help:"The body: text as it is, or a value that is written in the format."`
	Format        format.Format `weir:"format" help:"What the body is. By default, what the trigger reads, or what the file's extension says, or JSON for a value."`
	Headers       *value.Object `weir:"headers" help:"Its headers."`
	ID            string        `weir:"id" help:"Its message id. By default, each message has its own."`
	CorrelationID string        `weir:"correlation_id" help:"Its correlation id."`
	ReplyTo       string        `weir:"reply_to" help:"The name of the queue for its reply."`
	ContentType   string        `weir:"content_type" help:"Its content type."`
	Flow          *dsl.Flow     `weir:"flow" help:"The flow that gets it. By default, the test's."`
	Params        *value.Object `weir:"params" help:"The params of this run. By default, the test's, for the test's flow."`
	After         time.Duration `weir:"after" help:"How far the clock moves on before it is sent."`

	data  []byte
	input executor.Input
}

// Check implements block.Checker.
func (s *Send) Check(p block.Problems) {
	block.AtMostOne(p, "file", "body")
	s.data = readAtLoad(p, s.File)
}

func (s *Send) prepare(t *Test) (err error) {
	in := executor.Input{Flow: cmp.Or(s.Flow, t.Flow), Params: s.Params}
	if in.Params == nil && in.Flow == t.Flow {
		in.Params = t.Params
	}
	in.Format = cmp.Or(s.Format, sandbox.Reads(in.Flow), sandbox.FormatOfFile(s.File.Name))
	in.Message = &broker.Message{ID: s.ID, CorrelationID: s.CorrelationID, ReplyTo: s.ReplyTo, ContentType: s.ContentType, Body: s.data}
	if in.Message.Headers, err = executor.SetHeaders(nil, s.Headers); err != nil {
		return err
	}
	if _, isText := s.Body.(value.Text); !isText && s.Body != nil && in.Format == nil {
		in.Format = json.Format{}
	}
	if s.Body != nil {
		in.Message.Body, err = bytesOf(s.Body, in.Format)
	}
	s.input = in
	return err
}

// bytesOf reads a body that a test spells out: text is the bytes themselves.
func bytesOf(body value.Value, f format.Format) ([]byte, error) {
	if text, isText := body.(value.Text); isText {
		return []byte(text), nil
	}
	return f.Append(nil, body)
}

// Given is state that a test starts with.
type Given struct {
	State *step.State `weir:"state,required" help:"The state."`
	Key   value.Value `weir:"key,required" help:"A value, or a list of values."`
	Value value.Value `weir:"value,required" help:"What is remembered."`

	write store.StateWrite
}

// Check implements block.Checker.
func (g *Given) Check(p block.Problems) {
	g.write = store.StateWrite{State: g.State.Name, Key: keyAtLoad(p, g.Key)}
	var err error
	if g.write.Value, err = (json.Format{}).Append(nil, g.Value); err != nil {
		p.Errorf("value", "Invalid value", "For value: %s", diag.Sentence(value.AsError(err).Message))
	}
}

func keyAtLoad(p block.Problems, v value.Value) string {
	key, err := step.AsKey(v)
	if err != nil {
		p.Errorf("key", "Invalid value", "For key: %s", diag.Sentence(value.AsError(err).Message))
	}
	return key
}

func readAtLoad(p block.Problems, file block.File) []byte {
	if !file.IsSet() {
		return nil
	}
	data, err := file.Read()
	if err != nil {
		p.Errorf("file", "Cannot read a file", "%s", diag.Sentence(err.Error()))
	}
	return data
}
