package trigger

import (
	"cmp"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Consume](block.Kind{
	Keyword: "consume",
	Help:    "Starts the flow for each message on a queue. Messages leave in the order they came, unless order_by or ordered loosens that.",
	Example: `consume {
  queue    = queue.requests
  format   = "xml"
  id       = body.order.id
  order_by = body.order.account
}`,
})

// Consume takes a flow's messages from a queue.
type Consume struct {
	Queue       *dsl.Queue `weir:"queue,required" help:"The queue."`
	Intake      `weir:",inline"`
	OrderBy     *eval.Expr `weir:"order_by" help:"A key. Messages of one key keep their order, and wait behind one that is parked; different keys overlap."`
	Ordered     bool       `weir:"ordered" default:"true" help:"If false, no order is kept, and replicas share the queue."`
	Concurrency int        `weir:"concurrency" default:"16" min:"1" help:"With order_by or ordered = false, how many messages may call outside or remember at once. A flow that aggregates and calls nothing takes more by default."`
}

// Intake is how a trigger reads a message.
type Intake struct {
	Format  format.Format `weir:"format" help:"What the body is. One that cannot be parsed is the error unparsable. With no format, any bytes pass, and expressions read them as text."`
	Schema  *dsl.Schema   `weir:"schema" help:"What the body looks like. weir validate holds the flow's paths to it; the validate step checks messages."`
	ID      *eval.Expr    `weir:"id" help:"The business id that operators search by."`
	Event   *eval.Expr    `weir:"event" help:"The kind of message, by which reports count."`
	MaxSize block.Size    `weir:"max_size" default:"16MB" min:"1" help:"The largest body. A larger one is the error too_large."`
	Audit   bool          `weir:"audit" help:"Whether the history of trips keeps the bodies that came in and went out."`
}

// Reads returns the format that the trigger names, or nil.
func (in *Intake) Reads() format.Format { return in.Format }

// Shapes implements shape.Shaper.
func (in *Intake) Shapes(r *shape.Run) shape.Shape {
	kind := "text"
	if in.Format != nil {
		kind = in.Format.Kind()
	}
	switch {
	case in.Schema == nil && kind == "text":
		return shape.Text
	case in.Schema == nil:
	case (kind == "xml") == (in.Schema.Loaded.Kind() == "xml") && kind != "text" && kind != "flist":
		return shape.Of(in.Schema.Described())
	default:
		r.Errorf("Schema of another format", "The schema %s describes %s, but the message is read as %s. Write format = %[2]q.", in.Schema.Path, in.Schema.Loaded.Kind(), kind)
	}
	return shape.Unknown
}

// Consumes implements dsl.Consumer.
func (c *Consume) Consumes() *dsl.Queue { return c.Queue }

// Of returns a flow's consume trigger, or nil.
func Of(flow *dsl.Flow) *Consume {
	if flow.Trigger == nil {
		return nil
	}
	consume, _ := flow.Trigger.Impl.(*Consume)
	return consume
}

// Check implements block.Checker.
func (c *Consume) Check(p block.Problems) {
	if !c.Ordered && c.OrderBy != nil {
		p.Errorf("order_by", "Conflicting attributes", "order_by keeps an order, and ordered = false keeps none. Remove one.")
	}
	if c.Ordered && c.Queue.Shared {
		p.Errorf("queue", "Conflicting attributes", "The queue is shared, so no order can be kept. Write ordered = false.")
	}
	if c.Queue.Errors == nil {
		p.Errorf("queue", "Error queue is not declared",
			"A message that fails here would have nowhere to be parked. To consume %q, declare a queue of that name.", c.Queue.Name)
	}
}

// Open implements executor.Opener.
func (c *Consume) Open(f *executor.Frame) error {
	err := c.Intake.Open(f)
	if c.OrderBy == nil {
		return err
	}
	// Even a message that is about to fail must hold back its key.
	key, keyErr := eval.As(c.OrderBy, f.Scope(), asOrderKey)
	f.OrderKey = key
	return cmp.Or(err, keyErr)
}

func asOrderKey(v value.Value) (string, error) {
	parts, isList := v.(value.List)
	if !isList {
		parts = value.List{v}
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if value.IsNull(part) {
			return "", nil
		}
		var err error
		if texts[i], err = value.AsText(part); err != nil {
			return "", err
		}
	}
	return strings.Join(texts, "\x1f"), nil
}

// Open implements executor.Opener.
func (in *Intake) Open(f *executor.Frame) error {
	data, kind := f.Message().Body, in.Format
	if kind == nil {
		kind = text.Format{}
	}
	var err error
	if len(data) > int(in.MaxSize) {
		err = value.Errorf(value.TooLarge, "the message has %d bytes, and max_size is %d", len(data), in.MaxSize)
		f.Receive(executor.UnreadableBody(data, kind, err))
	} else if in.Format != nil {
		f.Receive(executor.RawBody(data, kind))
		_, err = f.Body().Value()
	}
	// An id in a header finds a message even if its body cannot be read.
	return cmp.Or(err, in.identify(f))
}

func (in *Intake) identify(f *executor.Frame) error {
	var idErr, eventErr error
	paramErr := f.BindParams()
	f.BusinessID, idErr = in.ID.OptionalText(f.Scope())
	f.Event, eventErr = in.Event.OptionalText(f.Scope())
	return cmp.Or(paramErr, idErr, eventErr)
}
