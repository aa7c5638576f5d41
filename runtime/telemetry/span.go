package telemetry

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

const (
	// MaxStepSpans bounds the spans of one run, since a job may take millions of steps.
	MaxStepSpans = 1000
	// maxID bounds an id in a span or a log, since a sender chooses it.
	maxID = 200
)

var w3c propagation.TraceContext

// WithCaller has the run that ctx starts join the trace of an HTTP request.
func WithCaller(ctx context.Context, header http.Header) context.Context {
	return w3c.Extract(ctx, propagation.HeaderCarrier(header))
}

func withSender(ctx context.Context, m *broker.Message) context.Context {
	carrier := propagation.MapCarrier{}
	for _, name := range w3c.Fields() {
		switch header := m.Headers[name].(type) {
		case string:
			carrier[name] = header
		case []byte: // as .NET clients send it
			carrier[name] = string(header)
		}
	}
	return w3c.Extract(ctx, carrier)
}

// Begin implements executor.Tracer.
func (t *Tracer) Begin(ctx context.Context, in executor.Input) executor.Trace {
	kind, attributes := trace.SpanKindInternal, []attribute.KeyValue{
		attribute.String("weir.flow", in.Flow.Name), attribute.String("messaging.message.id", clip(in.Message.ID)),
	}
	if consume := trigger.Of(in.Flow); consume != nil {
		ctx, kind = withSender(ctx, in.Message), trace.SpanKindConsumer
		attributes = append(attributes, attribute.String("messaging.operation.type", "process"), attribute.String("messaging.destination.name", consume.Queue.Name))
	} else if receive := trigger.ReceiveOf(in.Flow); receive != nil {
		kind = trace.SpanKindServer
		attributes = append(attributes, attribute.String("http.request.method", receive.Method), attribute.String("http.route", receive.Path))
	}
	ctx, span := t.spans.Start(ctx, in.Flow.Name, trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
	return &runSpan{tracer: t.spans, ctx: ctx, span: span}
}

type runSpan struct {
	tracer trace.Tracer
	ctx    context.Context // it holds the span
	span   trace.Span
	steps  atomic.Int64
}

// Attempt implements executor.Trace. Steps that only compute get no span.
func (r *runSpan) Attempt(step *block.Step, number int) executor.Span {
	kind := trace.SpanKindClient
	if step.Kind.Keyword == "publish" {
		kind = trace.SpanKindProducer
	} else if step.Kind.Effects&block.Reaches == 0 {
		return nil
	}
	if !r.span.IsRecording() || r.steps.Add(1) > MaxStepSpans {
		return passOn{r.ctx}
	}
	ctx, span := r.tracer.Start(r.ctx, step.Kind.Keyword, trace.WithSpanKind(kind),
		trace.WithAttributes(attribute.String("weir.at", diag.At(step.Range)), attribute.Int("weir.attempt", number)))
	return stepSpan{passOn{ctx}, span, step.Kind.Keyword}
}

// End implements executor.Trace.
func (r *runSpan) End(outcome executor.Outcome) {
	r.span.SetAttributes(attribute.String("weir.outcome", string(outcome.Status)), attribute.String("weir.business_id", clip(outcome.BusinessID)))
	if leftOut := r.steps.Load() - MaxStepSpans; leftOut > 0 {
		r.span.SetAttributes(attribute.Int64("weir.steps_left_out", leftOut))
	}
	end(r.span, outcome.Error)
}

// passOn carries a trace on, and records nothing.
type passOn struct{ ctx context.Context } // it holds the span

// SendsTo implements executor.Span.
func (p passOn) SendsTo(string) map[string]string {
	headers := propagation.MapCarrier{}
	w3c.Inject(p.ctx, headers)
	return headers
}

// End implements executor.Span.
func (passOn) End(*value.Error) {}

type stepSpan struct {
	passOn
	span    trace.Span
	keyword string
}

// SendsTo implements executor.Span.
func (s stepSpan) SendsTo(target string) map[string]string {
	s.span.SetName(s.keyword + " " + target)
	return s.passOn.SendsTo(target)
}

// End implements executor.Span.
func (s stepSpan) End(failure *value.Error) { end(s.span, failure) }

func end(span trace.Span, failure *value.Error) {
	if failure != nil {
		span.SetAttributes(attribute.String("error.type", failure.PublicCode()), attribute.String("weir.error.class", string(failure.Class)))
		span.SetStatus(codes.Error, failure.Public())
	}
	span.End()
}

// clip copies an id, which may be a view of a large message.
func clip(id string) string { return strings.Clone(store.Clip(id, maxID)) }
