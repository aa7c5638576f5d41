package parked_test

import (
	"strings"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

func TestMessageAddsOnlyItsReason(t *testing.T) {
	s := site{TB: t}
	e := failure("a", "", store.Parked)
	e.Time, e.Text = time.Date(2026, 3, 1, 13, 0, 0, 0, time.FixedZone("", 3600)), strings.Repeat("é", 1000)
	e.Message.Headers = amqp091.Table{"n": int16(1), "weir-retry-of": "z", "weir-error-old": "x"}

	want := broker.Outgoing{Queue: "InError", Message: e.Message}
	want.Headers = amqp091.Table{
		"n": int16(1), "weir-error-id": "a", "weir-error-class": "business", "weir-error-code": "dvm_miss",
		"weir-error-message": strings.Repeat("é", 510) + "…", "weir-error-at": "main.hcl:7", "weir-error-flow": "sync",
		"weir-error-queue": "In", "weir-error-time": "2026-03-01T12:00:00Z",
	}
	s.equal(parked.Message(&e), want)
	s.equal(parked.Strip(want.Headers), amqp091.Table{"n": int16(1)})
	s.equal(parked.RetryOf(&e.Message), "z")
}

func TestAMessageWithFullHeadersCanBeParked(t *testing.T) {
	s := site{TB: t}
	e := failure("a", "", store.Parked)
	e.Message.Headers = amqp091.Table{"big": strings.Repeat("x", broker.MaxHeaderBytes-100)}
	out := parked.Message(&e)
	s.check(out.Check())
	s.equal([]string{parked.ErrorID(&out.Message), string(out.Body)}, []string{"a", "a"})
}
