package executor

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/work"
)

// trip is what all the frames of one run share.
type trip struct {
	Identity
	ctx         context.Context // it lives as long as one run
	edges       *Edges
	pacer       Pacer
	job         Job
	trace       Trace
	entry       *dsl.Flow // the flow that the input started
	message     *broker.Message
	received    *Body // the message's bytes, as the trigger reads them
	arrival     Arrival
	eviction    *Outcome // set by Evict
	distinction string   // set by Distinguish

	params      *value.Object // as the input gave them
	paramsBound bool

	pinning sync.Mutex
	pinned  []pinnedTable
}

// pinnedTable is the one version of a DVM that a message sees.
type pinnedTable struct {
	live  *dvm.Live
	table *dvm.Table
}

// Frame is what a step works on: the body and the names in scope. A called flow,
// an extension, a policy and a turn of a loop each get their own. One goroutine
// uses a Frame at a time.
type Frame struct {
	*trip
	flow         *dsl.Flow
	retry        *dsl.Retry
	body, source *Body
	names        []value.Field
	results      []value.Field
	staged       *Staged
	work         *work.Unit
	// trail leads to the running step, and so tells one publish from another.
	trail   []int
	step    *block.Step // the one that started last
	attempt int
	span    Span // of the running step
	headers *value.Object
	tables  []pinnedTable // those of trip.pinned that this frame has read
	scope   eval.Scope
	spare   *Frame

	lastMiss *miss
}

// policyMark stands in a trail where a policy's steps start.
const policyMark = -1

func newFrame(ctx context.Context, edges *Edges, in Input) *Frame {
	// One allocation, since this is done for every message.
	all := &struct {
		frame  Frame
		trip   trip
		staged Staged
		trail  [4]int
		tables [2][8]pinnedTable
	}{}
	all.trip = trip{
		ctx: ctx, edges: edges, pacer: in.Pacer, entry: in.Flow, message: in.Message,
		params: in.Params, arrival: in.Arrival, pinned: all.tables[0][:0],
	}
	if in.Pacer == nil {
		all.trip.pacer = Alone{ctx}
	}
	f := &all.frame
	*f = Frame{
		trip: &all.trip, flow: in.Flow, retry: in.Flow.Policy.Retries(), staged: &all.staged,
		trail: all.trail[:0], attempt: 1, tables: all.tables[1][:0],
	}
	f.scope = eval.Scope{Env: f, OnPath: edges.OnPath}
	if in.Format == nil {
		in.Format = text.Format{}
	}
	f.Receive(RawBody(in.Message.Body, in.Format))
	for name, v := range in.Names {
		f.Bind(name, v)
	}
	return f
}

// nested returns a frame that starts as this one, and stages into the same place.
func (f *Frame) nested() *Frame {
	inner := f.spare
	if inner == nil {
		inner = new(Frame)
	} else {
		f.spare = nil
	}
	names, results, trail, scope, spare := inner.names, inner.results, inner.trail, inner.scope, inner.spare
	*inner = *f
	inner.names, inner.results = append(names[:0], f.names...), append(results[:0], f.results...)
	inner.trail, inner.tables = append(trail[:0], f.trail...), slices.Clip(f.tables)
	scope.Env, scope.OnPath = inner, f.edges.OnPath
	inner.scope, inner.spare = scope, spare
	return inner
}

// Release lets the next inner frame reuse the memory of one that is done with.
func (f *Frame) Release(inner *Frame) { f.spare = inner }

// isolated is nested, without the results of steps.
func (f *Frame) isolated() *Frame {
	inner := f.nested()
	inner.results = inner.results[:0]
	return inner
}

// Turn returns the frame for one turn of a loop, which starts with body = item.
// It stages apart, so that a failed turn leaves nothing: Keep adds what it staged
// to f. Turns may run at once if f is left alone meanwhile.
func (f *Frame) Turn(number int, item *Body) *Frame {
	turn := f.nested()
	turn.body, turn.staged = item, &Staged{outer: f.staged}
	turn.trail = append(turn.trail, number)
	turn.Bind("item", item.value)
	return turn
}

// Keep takes over what an inner frame staged.
func (f *Frame) Keep(inner *Frame) { f.staged.Absorb(inner.staged) }

// Receive sets the body as it arrived.
func (f *Frame) Receive(body *Body) { f.body, f.source, f.received = body, body, body }

// Bind brings a name into scope.
func (f *Frame) Bind(name string, v value.Value) { f.names = put(f.names, name, v) }

func put(fields []value.Field, name string, v value.Value) []value.Field {
	for i := range fields {
		if fields[i].Name == name {
			fields[i].Value = v
			return fields
		}
	}
	return append(fields, value.Field{Name: name, Value: v})
}

func get(fields []value.Field, name string) value.Value {
	for i := range fields {
		if fields[i].Name == name {
			return fields[i].Value
		}
	}
	return nil
}

func (f *Frame) bindParams(given *value.Object) error {
	if len(f.flow.Params) == 0 && given.Len() == 0 {
		return nil
	}
	return f.flow.BindParams(given, &f.scope, func(params *value.Object) { f.Bind("param", params) })
}

// Scope is where the frame's expressions run.
func (f *Frame) Scope() *eval.Scope { return &f.scope }

// Context ends when the run must stop at once.
func (f *Frame) Context() context.Context { return f.ctx }

// Flow is the flow whose steps, or whose extension's, are running.
func (f *Frame) Flow() *dsl.Flow { return f.flow }

// Message is the input, as it arrived.
func (f *Frame) Message() *broker.Message { return f.message }

// Body is the body as the last step left it.
func (f *Frame) Body() *Body { return f.body }

// Staged is what the frame will publish and write if it ends well.
func (f *Frame) Staged() *Staged { return f.staged }

// Sleep waits, unless the run is interrupted.
func (f *Frame) Sleep(d time.Duration) error { return f.pacer.Sleep(d) }

// RetryQueue moves back what is parked in a queue's error queue, and counts it.
func (f *Frame) RetryQueue(queue *dsl.Queue) (int, error) {
	if f.edges.RetryQueue == nil {
		return 0, nil
	}
	return f.edges.RetryQueue(f.ctx, queue.Name, "flow "+f.flow.Path)
}

// Log is a logger that names the flow and the message.
func (f *Frame) Log() *slog.Logger { return f.edges.Log.With("flow", f.flow.Name, "id", f.BusinessID) }

// BodyOf evaluates an attribute that gives a body. A nil e gives the frame's
// body, and a nil to keeps its format. `body` and `source` alone keep their bytes.
func (f *Frame) BodyOf(e *eval.Expr, to format.Format) (*Body, error) {
	switch {
	case e == nil || e.IsName("body"):
		return f.body.As(to)
	case e.IsName("source"):
		return f.source.As(to)
	}
	v, err := e.Eval(&f.scope)
	if err != nil {
		return nil, err
	}
	if to == nil {
		to = f.body.Format
	}
	return Computed(v, to, e), nil
}

// Lookup implements eval.Env.
func (f *Frame) Lookup(name string) (value.Value, error) {
	switch name {
	case "body":
		return f.body.Value()
	case "source":
		return f.source.Value()
	case "message":
		return f.messageValue(), nil
	}
	return get(f.names, name), nil
}

var messageKeys = value.NewKeys(dsl.MessageFields...)

func (f *Frame) messageValue() value.Value {
	if f.headers == nil {
		f.headers = HeadersValue(f.message.Headers)
	}
	return messageValue(f.message, f.headers, f.attempt, f.BusinessID)
}

// MessageValue is a message as expressions see it, on its first attempt.
func MessageValue(m *broker.Message, businessID string) value.Value {
	return messageValue(m, HeadersValue(m.Headers), 1, businessID)
}

func messageValue(m *broker.Message, headers *value.Object, attempt int, businessID string) value.Value {
	return &value.Object{Keys: messageKeys, Values: []value.Value{
		value.Text(m.ID), value.TextOrNull(m.CorrelationID), value.TextOrNull(m.ReplyTo), value.TextOrNull(m.ContentType),
		headers, value.Int(attempt), value.TextOrNull(businessID),
	}}
}

// Step implements eval.Env.
func (f *Frame) Step(label string) value.Value { return get(f.results, label) }

// Table implements eval.Env.
func (f *Frame) Table(d eval.DVM) *dvm.Table {
	live := d.Live()
	if table := findTable(f.tables, live); table != nil {
		return table
	}
	if f.edges.OnTable != nil {
		f.edges.OnTable(d)
	}
	f.pinning.Lock()
	defer f.pinning.Unlock()
	table := findTable(f.pinned, live)
	if table == nil {
		table = live.Table()
		f.pinned = append(f.pinned, pinnedTable{live, table})
	}
	f.tables = append(f.tables, pinnedTable{live, table})
	return table
}

func findTable(tables []pinnedTable, live *dvm.Live) *dvm.Table {
	for _, pinned := range tables {
		if pinned.live == live {
			return pinned.table
		}
	}
	return nil
}

// miss is a look-up that found no row.
type miss struct {
	table           eval.DVM
	columns, values []string
}

// Missed implements eval.Env. Reading several columns of one missing row is one miss.
func (f *Frame) Missed(d eval.DVM, columns, values []string) {
	last := f.lastMiss
	if f.edges.OnMiss == nil || last != nil && last.table == d && slices.Equal(last.columns, columns) && slices.Equal(last.values, values) {
		return
	}
	f.lastMiss = &miss{d, columns, values}
	f.edges.OnMiss(d, columns, values)
}

// Now implements eval.Env.
func (f *Frame) Now() time.Time { return f.edges.World.Now() }

// NewID implements eval.Env.
func (f *Frame) NewID() string { return f.edges.World.NewID() }
