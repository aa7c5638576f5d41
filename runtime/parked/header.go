// Package parked is what can be done with failed messages, for the engine, the
// command line and the console alike.
//
// A parked message lies in its error queue with its bytes and properties
// untouched, and its reason in the headers weir-error-id, -class, -code, -message,
// -at, -flow, -queue and -time (RFC 3339, in UTC), and where they apply -key (its
// order key) and -retry-of. The store has a copy under that id.
// AMQP cannot take a message from the middle of a queue, so a retry or a
// discard acts on the store's copy, and a sweep removes the other later. A retried
// message has none of those headers, and has the error's id in weir-retry-of.
package parked

import (
	"cmp"
	"maps"
	"strings"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/store"
)

// The headers of parked and retried messages.
const (
	HeaderID      = headerPrefix + "id"
	HeaderClass   = headerPrefix + "class"
	HeaderCode    = headerPrefix + "code"
	HeaderMessage = headerPrefix + "message"
	HeaderAt      = headerPrefix + "at"
	HeaderFlow    = headerPrefix + "flow"
	HeaderQueue   = headerPrefix + "queue"
	HeaderTime    = headerPrefix + "time"
	HeaderRetryOf = "weir-retry-of"
	// With these two, a hold can be made anew from the message alone.
	HeaderKey     = headerPrefix + "key"
	HeaderEarlier = headerPrefix + "retry-of"

	headerPrefix = "weir-error-"
)

// MaxHeader bounds the bytes of each of those headers: all of a message's
// headers must fit in one AMQP frame.
const MaxHeader = 1024

// maxKeyHeader bounds the order key, which is of use only whole.
const maxKeyHeader = 32 << 10

// The codes of errors that no flow recorded.
const (
	DeadLettered = "dead_lettered" // the broker moved the message to the error queue
	Foreign      = "foreign"       // another program put it there
)

// Message is what goes into e's error queue. If the message's own headers leave
// no room for the reason, only the store's copy keeps them.
func Message(e *store.Error) broker.Outgoing {
	reason := map[string]string{
		HeaderID:      e.ID,
		HeaderClass:   string(e.Class),
		HeaderCode:    e.Code,
		HeaderMessage: e.Text,
		HeaderAt:      e.At,
		HeaderFlow:    e.Flow,
		HeaderQueue:   e.Queue,
		HeaderTime:    e.Time.UTC().Format(time.RFC3339Nano),
	}
	if e.RetryOf != "" {
		reason[HeaderEarlier] = e.RetryOf
	}
	withReason := func(m broker.Message) broker.Outgoing {
		out := outgoing(e.ErrorQueue, m, reason)
		if e.OrderKey != "" && len(e.OrderKey) <= maxKeyHeader {
			out.Headers[HeaderKey] = e.OrderKey
		}
		return out
	}
	out := withReason(e.Message)
	if out.Check() != nil {
		out.Headers = nil
		return withReason(out.Message)
	}
	return out
}

func retryMessage(e *store.Error) broker.Outgoing {
	return outgoing(e.Queue, e.Message, map[string]string{HeaderRetryOf: e.ID})
}

func outgoing(queue string, m broker.Message, ours map[string]string) broker.Outgoing {
	headers := make(amqp091.Table, len(m.Headers)+len(ours))
	maps.Copy(headers, Strip(m.Headers))
	for name, text := range ours {
		headers[name] = store.Clip(text, MaxHeader)
	}
	m.Headers = headers
	return broker.Outgoing{Queue: queue, Message: m}
}

// RetryOf is the id of the error that m is a retry of, or "".
func RetryOf(m *broker.Message) string { return header(m, HeaderRetryOf) }

// ErrorID is the id of the error for which m was parked, or "".
func ErrorID(m *broker.Message) string { return header(m, HeaderID) }

func header(m *broker.Message, name string) string {
	text, _ := m.Headers[name].(string)
	return store.Clip(text, MaxHeader)
}

// Strip returns headers without weir-retry-of and weir-error-*. It copies them
// only if they have any, and never changes them.
func Strip(headers amqp091.Table) amqp091.Table {
	for name := range headers {
		if isOurs(name, nil) {
			stripped := maps.Clone(headers)
			maps.DeleteFunc(stripped, isOurs)
			return stripped
		}
	}
	return headers
}

func isOurs(name string, _ any) bool {
	return name == HeaderRetryOf || strings.HasPrefix(name, headerPrefix)
}

// errorOf is as much as the headers of a message in an error queue tell. Its
// Queue is the one they name, which may be any.
func errorOf(m *broker.Message) store.Error {
	e := store.Error{
		ID:      cmp.Or(ErrorID(m), store.NewID()),
		Flow:    header(m, HeaderFlow),
		Queue:   header(m, HeaderQueue),
		Class:   value.Technical,
		Code:    cmp.Or(header(m, HeaderCode), Foreign),
		Text:    cmp.Or(header(m, HeaderMessage), "another program put this message in the error queue"),
		At:      header(m, HeaderAt),
		RetryOf: cmp.Or(header(m, HeaderEarlier), RetryOf(m)),
		Message: *m,
	}
	if e.OrderKey, _ = m.Headers[HeaderKey].(string); e.OrderKey != "" && e.WasHeld() {
		e.Status = store.Held
	}
	if header(m, HeaderClass) == string(value.Business) {
		e.Class = value.Business
	}
	e.Time, _ = time.Parse(time.RFC3339Nano, header(m, HeaderTime)) // the store takes zero for now
	if queue, reason := lastDeath(m); queue != "" && ErrorID(m) == "" {
		e.Queue, e.Code, e.Text = queue, DeadLettered, "the broker took this message out of "+queue+": "+reason
	}
	return e
}

// lastDeath says from where, and why, RabbitMQ last dead-lettered m.
func lastDeath(m *broker.Message) (queue, reason string) {
	if deaths, _ := m.Headers["x-death"].([]any); len(deaths) > 0 {
		death, _ := deaths[0].(amqp091.Table)
		queue, _ = death["queue"].(string)
		reason, _ = death["reason"].(string)
	}
	return queue, reason
}
