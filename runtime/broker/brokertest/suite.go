package brokertest

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

// Run runs the suite. open gives a broker without queues.
func Run(t *testing.T, open func(testing.TB) broker.Broker) {
	for _, c := range slices.Concat(brokerCases, sessionCases, browseCases) {
		t.Run(c.name, func(t *testing.T) { c.run(NewFixture(t, open(t))) })
	}
}

type testCase struct {
	name string
	run  func(Fixture)
}

var brokerCases = []testCase{
	{"declaring again keeps messages", func(f Fixture) {
		f.Fill("in", 3, 1)
		f.Must(f.Broker.Declare(f.Context(), Queues))
		f.Must(f.Broker.Declare(f.Context(), []broker.Queue{{Name: "in"}}))
		f.Holds("in", IDs(0, 3))
		f.Must(f.Broker.Health())
	}},
	{"a missing queue is named", func(f Fixture) {
		_, consume := f.Broker.Consume(f.Context(), "nowhere", broker.ConsumeOptions{})
		_, depth := f.Broker.Depth(f.Context(), "nowhere")
		for _, err := range []error{consume, depth, f.Broker.Browse(f.Context(), "nowhere", nil)} {
			if !errors.Is(err, broker.ErrNoQueue) || !strings.Contains(err.Error(), "nowhere") {
				f.Errorf("got %v", err)
			}
		}
	}},
	{"an unroutable message is refused", func(f Fixture) {
		r := f.Refusal(f.Broker.Publish(f.Context(), Numbered("nowhere", 0, 1, 1)...))
		if !r.Unroutable || r.Queue != "nowhere" {
			f.Errorf("got %+v", r)
		}
		f.Fill("in", 1, 1)
	}},
	{"what AMQP cannot carry is refused", func(f Fixture) {
		long := strings.Repeat("x", 256)
		for words, m := range map[string]broker.Message{
			"correlation id has 256 bytes": {CorrelationID: long},
			"name has 256 bytes":           {Headers: amqp091.Table{long: 1}},
			"headers have":                 {Headers: amqp091.Table{"a": strings.Repeat(long, 512)}},
			"no type for":                  {Headers: amqp091.Table{"a": []any{struct{}{}}}},
		} {
			r := f.Refusal(f.Broker.Publish(f.Context(), broker.Outgoing{Queue: "in", Message: m}))
			if r.Unroutable || !strings.Contains(r.Reason, words) {
				f.Errorf("got %+v, want %q", r, words)
			}
		}
		f.Holds("in", nil)
	}},
	{"properties and headers survive a redelivery and a forward", func(f Fixture) {
		at := time.Unix(1_700_000_000, 0).UTC()
		want := broker.Message{
			ID: "id", CorrelationID: "c", ReplyTo: "r", ContentType: "text/xml", ContentEncoding: "identity",
			Type: "t", AppID: "a", Priority: 3, Timestamp: at, Body: []byte{0, 0xff, '<'},
			Headers: amqp091.Table{
				"bool": true, "i8": int8(-1), "u8": uint8(200), "i16": int16(-300), "u16": uint16(60000),
				"i32": int32(-7), "u32": uint32(1 << 31), "i64": int64(-1 << 40), "f32": float32(1.5), "f64": -2.25,
				"decimal": amqp091.Decimal{Scale: 2, Value: 1999}, "text": "é", "bytes": []byte{0, 1}, "time": at, "void": nil,
				"list": []any{"a", int32(1)}, "table": amqp091.Table{"CC": amqp091.Table{"n": int64(1)}}, "x-site": "kept",
			},
		}
		f.Must(f.Broker.Publish(f.Context(), broker.Outgoing{Queue: "in", Message: want}))
		first := f.Consume("in", broker.ConsumeOptions{})
		f.Receive(first, 1)
		f.Must(first.Close())
		second := f.Consume("in", broker.ConsumeOptions{})
		f.Commit(second, Forward("out", f.Receive(second, 1)...))
		got := f.Receive(f.Consume("out", broker.ConsumeOptions{}), 1)[0].Message
		header, _ := got.Headers["time"].(time.Time)
		got.Timestamp, got.Headers["time"] = got.Timestamp.UTC(), header.UTC() // AMQP carries no zone
		if !reflect.DeepEqual(got, want) {
			f.Errorf("got  %#v\nwant %#v", got, want)
		}
	}},
	{"headers that a broker acts on are dropped", func(f Fixture) {
		headers := amqp091.Table{
			"CC": []any{"out"}, "BCC": []any{"out"}, "x-delivery-count": int64(9), "x-death": []any{},
			"x-first-death-queue": "q", "own": "kept",
		}
		f.Must(f.Broker.Publish(f.Context(), broker.Outgoing{Queue: "in", Message: broker.Message{Headers: headers}}))
		got := f.Receive(f.Consume("in", broker.ConsumeOptions{}), 1)[0]
		if !reflect.DeepEqual(got.Headers, amqp091.Table{"own": "kept"}) || len(headers) != 6 {
			f.Errorf("got %v from %v", got.Headers, headers)
		}
		if len(got.Body) != 0 || got.ID != "" || !got.Timestamp.IsZero() {
			f.Errorf("an empty message became %+v", got)
		}
		f.Holds("out", nil)
	}},
	{"publishers may run at once", func(f Fixture) {
		var all sync.WaitGroup
		for range 20 {
			all.Go(func() {
				if err := f.Broker.Publish(f.Context(), Numbered("in", 0, 10, 1)...); err != nil {
					f.Error(err)
				}
			})
		}
		all.Wait()
		f.Depth("in", 200)
	}},
	{"an ended context ends every call", func(f Fixture) {
		ctx, cancel := context.WithCancel(f.Context())
		cancel()
		f.everyCallFails(ctx, context.Canceled)
		f.Holds("in", nil)
	}},
	{"closing ends sessions and every call", func(f Fixture) {
		s := f.Consume("in", broker.ConsumeOptions{})
		f.Must(f.Broker.Close())
		f.Ends(s)
		f.everyCallFails(f.Context(), broker.ErrClosed)
	}},
}

// Refusal checks that err is one.
func (f Fixture) Refusal(err error) *broker.Refusal {
	f.Helper()
	refusal, ok := errors.AsType[*broker.Refusal](err)
	if !ok {
		f.Fatalf("got %v, want a refusal", err)
	}
	return refusal
}

func (f Fixture) everyCallFails(ctx context.Context, want error) {
	f.Helper()
	_, consume := f.Broker.Consume(ctx, "in", broker.ConsumeOptions{})
	_, depth := f.Broker.Depth(ctx, "in")
	for call, err := range map[string]error{
		"Consume": consume, "Depth": depth, "Declare": f.Broker.Declare(ctx, Queues),
		"Publish": f.Broker.Publish(ctx, Numbered("in", 0, 1, 1)...), "Browse": f.Broker.Browse(ctx, "in", nil),
	} {
		if !errors.Is(err, want) {
			f.Errorf("%s gave %v, want %v", call, err, want)
		}
	}
}
