package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Publish](block.Kind{
	Keyword: "publish",
	Help: "Sends a message to a queue, once the whole flow has ended well. It carries the input's properties and headers, " +
		"and an id that is the same if the input is processed again.",
	Example: `publish {
  queue   = queue.target
  headers = { region = body.order.region }
}`,
})

// Publish stages a message.
type Publish struct {
	Queue         block.Choices[*dsl.Queue] `weir:"queue,required" help:"Where it goes: a queue, or a list of queues. To choose for each message, index a map of queues."`
	Body          *eval.Expr                `weir:"body" help:"What to send. By default, the body."`
	Format        format.Format             `weir:"format" help:"How it is written. By default, in the body's own format."`
	Headers       *eval.Expr                `weir:"headers" help:"An object of headers to set. A null removes one."`
	CorrelationID *eval.Expr                `weir:"correlation_id" help:"Its correlation id. By default, the input's."`
	ReplyTo       *eval.Expr                `weir:"reply_to" help:"The name of the queue for its reply. By default, the input's."`
	Type          *eval.Expr                `weir:"type" help:"What kind of message it is, for consumers and for the report of a queue that no flow consumes. By default, the input's."`
	ContentType   *eval.Expr                `weir:"content_type" help:"Its content type. By default, the input's while that still holds, and else the format's."`
}

// Run implements executor.Step.
func (s *Publish) Run(f *executor.Frame) (*executor.Body, error) {
	scope := f.Scope()
	var one [1]*dsl.Queue
	queues, err := s.Queue.PickAll(scope, one[:0])
	if err != nil {
		return nil, err
	}
	body, err := f.BodyOf(s.Body, s.Format)
	if err != nil {
		return nil, err
	}
	message, err := f.Outgoing(body)
	if err != nil {
		return nil, err
	}
	headers, err := s.Headers.Object(scope)
	if err != nil {
		return nil, err
	}
	if len(queues) > 0 {
		message.Headers = f.Traced(message.Headers, queues[0].Name)
	}
	if message.Headers, err = executor.SetHeaders(message.Headers, headers); err != nil {
		return nil, err
	}
	for _, property := range [...]struct {
		expr   *eval.Expr
		target *string
	}{{s.CorrelationID, &message.CorrelationID}, {s.ReplyTo, &message.ReplyTo}, {s.Type, &message.Type}, {s.ContentType, &message.ContentType}} {
		if property.expr == nil {
			continue
		}
		if *property.target, err = eval.As(property.expr, scope, asProperty); err != nil {
			return nil, err
		}
	}
	staged := f.Staged()
	for _, queue := range queues {
		staged.Outputs = append(staged.Outputs, broker.Outgoing{Queue: queue.Name, Message: message})
	}
	return nil, nil
}

func asProperty(v value.Value) (string, error) {
	if value.IsNull(v) {
		return "", nil
	}
	text, err := value.AsText(v)
	if len(text) > executor.MaxShortText {
		return "", value.Errorf(value.TooLarge, "a message's property holds at most %d bytes", executor.MaxShortText)
	}
	return text, err
}

// Publishes implements dsl.Publisher.
func (s *Publish) Publishes() block.Choice[*dsl.Queue] { return s.Queue.Choice }
