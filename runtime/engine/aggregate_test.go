package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

// collecting joins text bodies by their first letter, from one with ( to one with ).
func collecting(attributes string) string {
	return `
flow "f" {
  consume { queue = queue.in }
  fail {
    when    = endswith(body, "!")
    code    = "bad"
    message = "It is marked as bad."
  }
  aggregate {
    key    = substr(body, 0, 1)
    opens  = strcontains(body, "(")
    closes = endswith(body, ")")
    body   = join(" ", items)
    queue  = queue.out
    ` + attributes + `
  }
}`
}

const never = `timeout = "1h"`

// sendNamed sends bodies that are their own ids.
func (s *site) sendNamed(bodies ...string) {
	s.t.Helper()
	messages := make([]broker.Outgoing, len(bodies))
	for i, body := range bodies {
		messages[i] = broker.Outgoing{Queue: "in", Message: broker.Message{ID: body, Body: []byte(body)}}
	}
	s.must(s.Broker.Publish(s.t.Context(), messages...))
}

func (s *site) retryAll() {
	s.t.Helper()
	_, err := s.Desk.RetryQueue(s.t.Context(), "in", "tester")
	s.must(err)
}

func (s *site) restart(source string) {
	s.stop()
	s.source = "queue \"in\" {}\nqueue \"out\" {}\n" + source
	s.open()
	s.start()
}

func (s *site) expectParked(code string, ids ...string) {
	s.t.Helper()
	var got []string
	for _, e := range s.recorded(store.Parked, len(ids)) {
		full := []store.Error{e}
		s.must(s.Store.LoadMessages(s.t.Context(), full))
		got = append(got, strings.TrimPrefix(e.Code+" "+full[0].Message.ID, code+" "))
	}
	same(s.t, "parked as "+code, got, ids)
}

func TestGroupsOutliveARestartAndCountRepeatsOnce(t *testing.T) {
	onEachPlatform(t, collecting(never), func(s *site) {
		long := slices.Concat([]string{"l("}, numbered("l%0100d", 300), []string{"l)"})
		s.start()
		s.sendNamed("a(", "b(", "a1", "a1", "c()", "a(")
		s.sendNamed(long[:200]...)
		s.sendNamed("d()")
		s.expect("out", "c()", "d()")
		s.restart(collecting(never))
		s.sendNamed(long...)
		s.sendNamed("a1", "b)", "a)", "a(", "a1", "a)", "c()", long[0], long[7], "a2()")
		s.expect("out", "c()", "d()", strings.Join(long, " "), "b( b)", "a( a1 a)", "a2()")
		s.expect("inError")
	})
}

func TestEqualMessagesWithNoIDBothCount(t *testing.T) {
	onEachPlatform(t, collecting(never), func(s *site) {
		s.start()
		s.send("a(", "a1", "a1", "a)", "b()", "b()")
		s.expect("out", "a( a1 a1 a)", "b()", "b()")
	})
}

func TestAParkedEventHoldsBackItsGroupAndItsTimeout(t *testing.T) {
	onEachPlatform(t, collecting(`timeout = "200ms"`), func(s *site) {
		s.sendNamed("a(", "a!", "a)", "stray", "b(")
		s.start()
		s.expectParked("", "bad a!", "no_group stray", "group_timeout b(")
		s.expect("out")
		_, err := s.Desk.Retry(s.t.Context(), parked.ByID(s.recorded(store.Parked, 3)[0].ID), []byte("a1"), "tester")
		s.must(err)
		s.expect("out", "a( a1 a)")
	})
}

func TestAGroupThatTimesOutIsParkedWholeAndCanBeRetried(t *testing.T) {
	onEachPlatform(t, collecting(never), func(s *site) {
		s.start()
		s.sendNamed("a(", "a1", "b()")
		s.expect("out", "b()")
		s.restart(collecting(`timeout = "300ms"`)) // and no message comes to wake the flow
		s.expectParked("group_timeout", "a(", "a1")
		s.expect("inError", "a(", "a1")
		s.sendNamed("a)")
		s.recorded(store.Held, 1)
		s.restart(collecting(never))
		s.retryAll()
		s.expect("out", "b()", "a( a1 a)")
		s.recorded(store.Resolved, 3)
	})
}

func TestTimeoutsStandStillWhileTheFlowIsDown(t *testing.T) {
	source := collecting(`timeout = "5s"`)
	onEachPlatform(t, source, func(s *site) {
		s.start()
		s.sendNamed("a(", "b()")
		s.expect("out", "b()")
		s.stop()
		time.Sleep(5 * time.Second)
		s.restart(source)
		time.Sleep(600 * time.Millisecond) // two looks
		s.sendNamed("a)")
		s.expect("out", "b()", "a( a)")
	})
}

func TestOnlyTheReplicaThatConsumesTimesAGroupOut(t *testing.T) {
	onEachPlatform(t, collecting(`timeout = "200ms"`), func(s *site) {
		s.start()
		s.open()
		s.start()
		var events []string
		for _, key := range "abcdefgh" {
			events = append(events, fmt.Sprintf("%c(", key))
		}
		s.sendNamed(events...)
		s.recorded(store.Parked, len(events))
		s.sendNamed("z()")
		s.expect("out", "z()")
		got := s.bodies("inError", len(events))
		slices.Sort(got)
		same(s.t, "inError", got, events)
	})
}

func TestAGroupThatOutgrowsItsLimitKeepsItsOrderThroughRetries(t *testing.T) {
	onEachPlatform(t, collecting(never+"\nmax_items = 3"), func(s *site) {
		s.start()
		s.sendNamed("a(", "a1", "a2", "a3", "a4", "a)")
		s.expectParked("group_too_large", "a(", "a1", "a2", "a3")
		s.recorded(store.Held, 2)
		s.retryAll() // too soon
		s.recorded(store.Retried, 3)
		s.expectParked("group_too_large", "a(", "a1", "a2", "a3")
		s.restart(collecting(never + "\nmax_size = 12"))
		s.retryAll()
		s.expect("out", "a( a1 a2 a3 a4 a)")
		s.sendNamed("b(", "b1234567890")
		s.expectParked("group_too_large", "b(", "b1234567890")
	})
}

func TestAReplicaThatWasReplacedCannotWrite(t *testing.T) {
	onEachPlatform(t, collecting(never), func(s *site) {
		ctx := s.t.Context()
		write := func(value string) store.Effects {
			return store.Effects{State: []store.StateWrite{{State: "s", Key: "k", Value: []byte(value)}}}
		}
		old, err := s.Store.Claim(ctx, "in")
		s.must(err)
		s.must(s.Store.ApplyAs(ctx, old, write("before")))
		s.start()
		s.sendNamed("a()")
		s.expect("out", "a()")
		if err := s.Store.ApplyAs(ctx, old, write("late")); err == nil {
			s.t.Error("a late write was taken")
		}
		value, err := s.Store.GetState(ctx, "s", "k")
		s.must(err)
		same(s.t, "the state", []string{string(value)}, []string{"before"})
	})
}
