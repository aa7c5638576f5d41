package engine_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

const quickRetries = `
error_policy "quick" {
  retry {
    attempts = 3
    backoff  = "1ms"
  }
}
`

// calling is a flow that sends each text body outside, and then on. consume has further attributes.
func calling(consume string) string {
	return quickRetries + `
flow "f" {
  error_policy = error_policy.quick
  consume {
    queue = queue.in
    ` + consume + `
  }
  outside { request = body }
  publish { queue = queue.out }
}`
}

const byFirstLetter = `order_by = substr(body, 0, 1)`

func failing(requests ...string) func(string) error {
	return func(request string) error {
		if slices.Contains(requests, request) {
			return value.Technicalf("timeout", "no answer")
		}
		return nil
	}
}

func TestOrderIsKept(t *testing.T) {
	onEachPlatform(t, `
flow "f" {
  consume {
    queue  = queue.in
    format = "xml"
  }
  map { body = { m = { "#text" = body.n + sum([for i in range(body.n % 50 == 0 ? 1000 : 0) : 0]) } } }
  publish { queue = queue.out }
}`, func(s *site) {
		s.send(numbered("<n>%d</n>", 3000)...)
		s.start()
		s.expectMany("out", numbered("<m>%d</m>", 3000))
	})
}

func TestBadMessagesAreParkedWholeAndTheNextFlows(t *testing.T) {
	onEachPlatform(t, quickRetries+`
flow "f" {
  error_policy = error_policy.quick
  consume {
    queue    = queue.in
    format   = "xml"
    id       = body.a
    max_size = 100
  }
  publish { queue = queue.out }
  outside { request = required(body.a) }
}`, func(s *site) {
		bad := []string{"<a>", "", "<a>" + strings.Repeat("x", 100) + "</a>", "<a/>", "<a>fails</a>"}
		s.answerWith(failing("fails"))
		s.send(append(bad, "<a>good</a>")...)
		s.start()
		s.expect("out", "<a>good</a>")
		s.expect("inError", bad...)
		var codes []string
		for _, m := range s.messages("inError", len(bad)) {
			codes = append(codes, m.Headers[parked.HeaderCode].(string))
		}
		same(s.t, "codes", codes, []string{"unparsable", "unparsable", "too_large", "missing_value", "timeout"})
		same(s.t, "calls", s.called(), []string{"fails", "fails", "fails", "good"})
		if last := s.recorded(store.Parked, len(bad))[4]; last.BusinessID != "fails" || last.At != "main.hcl:20" || last.Details["attempts"] != "3" {
			s.t.Errorf("recorded %+v", last)
		}
	})
}

func TestPropertiesAndHeadersAreCarriedOver(t *testing.T) {
	onEachPlatform(t, `
flow "f" {
  consume { queue = queue.in }
  publish {
    queue   = queue.out
    headers = { next = message.headers.n + 1, gone = null }
  }
  publish { queue = queue.out }
}`, func(s *site) {
		headers := amqp091.Table{"n": int32(7), "ok": true, "at": time.Unix(1700000000, 0), "nested": amqp091.Table{"k": "v"}, "gone": "x"}
		in := broker.Outgoing{Queue: "in", Message: broker.Message{ID: "one", CorrelationID: "c", ContentType: "image/png", Headers: headers, Body: []byte{0xff, 0}}}
		noID := in
		noID.ID = ""
		s.must(s.Broker.Publish(s.t.Context(), in, in, noID, noID))
		s.start()
		out := s.messages("out", 8)
		for name, want := range headers {
			got := out[1].Headers[name]
			if at, isTime := got.(time.Time); isTime {
				got = at.Local() // AMQP carries no zone
			}
			if !reflect.DeepEqual(got, want) {
				s.t.Errorf("the header %s is %#v, want %#v", name, got, want)
			}
		}
		if m := out[0]; m.CorrelationID != "c" || m.ContentType != "image/png" || string(m.Body) != "\xff\x00" || m.Headers["next"] != int64(8) || m.Headers["gone"] != nil {
			s.t.Errorf("got %+v", m)
		}
		ids := map[string]bool{}
		for _, m := range out {
			ids[m.ID] = true
		}
		if out[0].ID != out[2].ID || out[1].ID != out[3].ID || len(ids) != 6 {
			s.t.Errorf("a repeat must keep its ids, and all others differ: %v", ids)
		}
	})
}

func TestAPolicyAnswersAndItsErrorIsRecorded(t *testing.T) {
	onEachPlatform(t, `
error_policy "reply" {
  business {
    map { body = { failure = { id = try(source.a.id, null), code = error.code } } }
    fail { when = error.code == "not_single" }
    publish { queue = queue.out }
  }
}
flow "f" {
  error_policy = error_policy.reply
  consume {
    queue  = queue.in
    format = "xml"
  }
  publish { queue = queue.out }
  map { body = { b = { n = body.a.n + 1 } } }
}`, func(s *site) {
		s.send("<a><id>1</id></a>", "<a", "<a><n/><n/></a>")
		s.start()
		s.expect("inError", "<a><n/><n/></a>")
		s.expect("out", "<failure><id>1</id><code>missing_value</code></failure>", "<failure><code>unparsable</code></failure>")
		handled, err := s.Store.GetError(s.t.Context(), s.recorded(store.Handled, 2)[1].ID)
		if s.must(err); string(handled.Message.Body) != "<a" {
			s.t.Errorf("the store has %q", handled.Message.Body)
		}
		if unhandled := s.recorded(store.Parked, 1)[0]; unhandled.Code != "not_single" || !strings.Contains(unhandled.Details["policy_error"], "main.hcl:7") {
			s.t.Errorf("recorded %+v", unhandled)
		}
	})
}

func TestAParkedMessageHoldsBackItsKey(t *testing.T) {
	onEachPlatform(t, calling(byFirstLetter), func(s *site) {
		s.answerWith(failing("a1", "c1"))
		s.send("a1", "b1", "a2", "c1", "c2", "a3")
		s.start()
		s.recorded(store.Held, 3)
		s.stop()
		s.open() // holds outlive the process
		s.start()
		s.send("a4", "b2")
		held := s.recorded(store.Held, 4)
		s.expect("out", "b1", "b2")
		if _, err := s.Desk.Retry(s.t.Context(), parked.ByID(held[0].ID), nil, "test"); err == nil {
			s.t.Error("a held message was retried ahead of its blocker")
		}

		retry := func(edited []byte) {
			found, err := s.Store.Errors(s.t.Context(), parked.Selection{Statuses: []store.Status{store.Parked}}, 10)
			s.must(err)
			i := slices.IndexFunc(found, func(e store.Error) bool { return e.OrderKey == "a" })
			_, err = s.Desk.Retry(s.t.Context(), parked.ByID(found[i].ID), edited, "test")
			s.must(err)
		}
		retry(nil) // it fails again, and keeps its place
		s.recorded(store.Retried, 1)
		s.expect("out", "b1", "b2")
		retry([]byte("a1 mended"))
		s.send("a5")
		s.expect("out", "b1", "b2", "a1 mended", "a2", "a3", "a4", "a5")

		_, err := s.Desk.Discard(s.t.Context(), parked.ByID(s.recorded(store.Parked, 1)[0].ID), "test")
		s.must(err)
		s.expect("out", "b1", "b2", "a1 mended", "a2", "a3", "a4", "a5", "c2")
		s.eventually("the error queue is swept", func() bool { return s.depth("inError") == 0 })
	})
}

func TestKeysOverlapUpToTheConcurrency(t *testing.T) {
	onEachPlatform(t, calling(byFirstLetter+"\nconcurrency = 3"), func(s *site) {
		release := make(chan struct{})
		s.answerWith(func(string) error { <-release; return nil })
		s.send("a1", "a2", "b1", "c1", "d1", "b2")
		s.start()
		s.eventually("three calls are under way", func() bool { return len(s.called()) >= 3 })
		time.Sleep(100 * time.Millisecond)
		calls := s.called()
		close(release)
		if len(calls) != 3 || slices.Contains(calls, "a2") || slices.Contains(calls, "b2") {
			s.t.Errorf("under way at once: %q", calls)
		}
		if out := s.bodies("out", 6); slices.Index(out, "a1") > slices.Index(out, "a2") || slices.Index(out, "b1") > slices.Index(out, "b2") {
			s.t.Errorf("out of order: %q", out)
		}
	})
}

func TestASlowKeyDelaysNoOther(t *testing.T) {
	onEachPlatform(t, calling(byFirstLetter), func(s *site) {
		release := make(chan struct{})
		defer close(release)
		s.answerWith(func(request string) error {
			if request == "a1" {
				<-release
			}
			return nil
		})
		s.send("a1", "a2", "b1")
		s.start()
		s.expect("out", "b1")
	})
}

func TestAnOutageParksOneMessage(t *testing.T) {
	for name, consume := range map[string]string{"ordered": "", "keyed": "order_by = body", "unordered": "ordered = false"} {
		t.Run(name, func(t *testing.T) {
			onEachPlatform(t, calling(consume), func(s *site) {
				s.answerWith(func(string) error {
					return &value.Error{Class: value.Technical, Code: "unreachable", Message: "refused", Down: "service"}
				})
				all := numbered("%02d", 40)
				s.send(all...)
				s.start()
				s.eventually("the flow waits and holds nothing", func() bool {
					return s.Flows()[0].State == engine.Waiting && s.depth("in") == 39 && len(s.Problems()) == 1
				})
				before := len(s.called())
				s.eventually("it probes", func() bool { return len(s.called()) > before })
				s.answerWith(nil)
				got := append(s.bodies("inError", 1), s.bodies("out", 39)...)
				if consume != "" {
					slices.Sort(got)
				}
				same(s.t, "parked, then delivered", got, all)
				s.recorded(store.Parked, 1)
				s.eventually("it is ready", func() bool { return len(s.Problems()) == 0 })
			})
		})
	}
}

func TestACleanStopRepeatsNothing(t *testing.T) {
	onEachPlatform(t, calling(""), func(s *site) {
		s.answerWith(func(string) error { time.Sleep(2 * time.Millisecond); return nil })
		all := numbered("%d", 200)
		s.send(all...)
		for _, calls := range []int{30, 100, 150} {
			s.start()
			s.eventually("some are done", func() bool { return len(s.called()) >= calls })
			s.stop()
			s.open()
		}
		s.start()
		s.expect("out", all...)
		same(s.t, "calls", s.called(), all)
		s.expect("inError")
	})
}

func TestDedupeRecordsAKeyOnlyAfterSuccess(t *testing.T) {
	onEachPlatform(t, strings.Replace(calling(""), "  outside", "  dedupe { key = body }\n  outside", 1), func(s *site) {
		var once sync.Once
		s.answerWith(func(request string) (err error) {
			once.Do(func() { err = value.Technicalf("timeout", "once") })
			if request == "43" {
				return value.Technicalf("timeout", "always")
			}
			return err
		})
		s.send("42", "42", "43", "9007199254740992", "9007199254740993")
		s.start()
		s.recorded(store.Parked, 1)
		s.answerWith(nil)
		_, err := s.Desk.RetryQueue(s.t.Context(), "in", "test")
		s.must(err)
		s.recorded(store.Resolved, 1)
		s.send("42", "43", "44")
		s.expect("out", "42", "9007199254740992", "9007199254740993", "43", "44")
	})
}

func TestAMessageSeesWhatEarlierOnesWrote(t *testing.T) {
	onEachPlatform(t, `
state "count" {}
flow "f" {
  consume { queue = queue.in }
  get_state "seen" {
    state = state.count
    key   = "all"
  }
  set_state {
    state = state.count
    key   = "all"
    value = try(step.seen, 0) + 1
  }
  fail { when = body == "bad" }
  map { body = try(step.seen, 0) }
  publish { queue = queue.out }
}`, func(s *site) {
		s.send(slices.Insert(numbered("m%d", 1500), 700, "bad")...)
		s.start()
		s.expectMany("out", numbered("%d", 1500))
	})
}

func TestAPauseHoldsAcrossRestarts(t *testing.T) {
	onEachPlatform(t, calling(""), func(s *site) {
		s.start()
		_, err := s.Store.Pause(s.t.Context(), "f", "test")
		s.must(err)
		s.eventually("paused", func() bool { return s.Flows()[0].State == engine.Paused })
		s.stop()
		s.open()
		s.send("waits")
		s.start()
		s.eventually("ready", func() bool { return len(s.Problems()) == 0 })
		time.Sleep(100 * time.Millisecond)
		same(s.t, "calls while paused", s.called(), nil)
		_, err = s.Store.Resume(s.t.Context(), "f", "test")
		s.must(err)
		s.expect("out", "waits")
	})
}

// remade is a broker that is away at first, and comes back with a queue that is not as declared.
type remade struct {
	broker.Broker
	consumes atomic.Int32
	mended   atomic.Bool
}

var errAway = errors.New("away")

func (b *remade) Consume(ctx context.Context, queue string, options broker.ConsumeOptions) (broker.Session, error) {
	if b.consumes.Add(1) == 1 {
		return nil, errAway
	}
	return b.Broker.Consume(ctx, queue, options)
}

func (b *remade) Declare(context.Context, []broker.Queue) error {
	switch consumes := b.consumes.Load(); {
	case consumes == 1:
		return errAway
	case consumes > 1 && !b.mended.Load():
		return broker.ErrMismatch
	}
	return nil
}

func TestQueuesAreCheckedWhenTheBrokerComesBack(t *testing.T) {
	onEachPlatform(t, calling(""), func(s *site) {
		s.send("waits")
		b := &remade{Broker: s.Broker}
		s.Broker = b
		s.start()
		s.eventually("the mismatch is told", func() bool { return strings.Contains(s.Flows()[0].Cause, broker.ErrMismatch.Error()) })
		same(s.t, "calls from an unsafe queue", s.called(), nil)
		b.mended.Store(true)
		s.expect("out", "waits")
	})
}
