package executor

import (
	"context"
	"maps"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
)

// Tracer follows runs. It and what it returns are safe for concurrent use.
type Tracer interface {
	Begin(ctx context.Context, in Input) Trace
}

// Trace follows one run.
type Trace interface {
	// Attempt is called before each attempt at a step. It returns nil for a step that it has no interest in.
	Attempt(step *block.Step, number int) Span
	End(outcome Outcome)
}

// Span follows one attempt at a step.
type Span interface {
	// SendsTo notes a queue or connection, and returns the headers that carry the trace there.
	SendsTo(target string) map[string]string
	// End gets nil unless the attempt failed.
	End(failure *value.Error)
}

// TraceHeaders are for the running step to send to a queue or connection. They are nil with tracing off.
func (f *Frame) TraceHeaders(target string) map[string]string {
	if f.span == nil {
		return nil
	}
	return f.span.SendsTo(target)
}

// Traced returns a message's headers with the TraceHeaders for a queue.
func (f *Frame) Traced(headers amqp091.Table, queue string) amqp091.Table {
	added := f.TraceHeaders(queue)
	if len(added) == 0 {
		return headers
	}
	traced := make(amqp091.Table, len(headers)+len(added))
	maps.Copy(traced, headers)
	delete(traced, "tracestate") // it belongs to the traceparent that is replaced
	for name, text := range added {
		traced[name] = text
	}
	return traced
}

func (f *Frame) traceAttempt(step *block.Step) (*Body, error) {
	if f.trace == nil {
		return f.attemptStep(step)
	}
	span, outer := f.trace.Attempt(step, f.attempt), f.span
	f.span = span
	result, err := f.attemptStep(step)
	f.span = outer
	switch {
	case span == nil:
	case err == nil || IsDrop(err) || f.Interrupted(err):
		span.End(nil)
	default:
		span.End(locate(err, step.Range))
	}
	return result, err
}
