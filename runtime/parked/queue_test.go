package parked_test

import (
	"context"
	"errors"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

// watched tells a test of each browse.
type watched struct {
	broker.Broker
	browsing func()
}

func (w watched) Browse(ctx context.Context, queue string, visit func(*broker.Message) (broker.Verdict, error)) error {
	w.browsing()
	return w.Broker.Browse(ctx, queue, visit)
}

func TestSweepRemovesOnlyWhatIsSettled(t *testing.T) {
	onSites(t, func(s *site) {
		browses := 0
		desk := parked.New(watched{s.broker, func() { browses++ }}, s.store, queues)
		s.park(failures("a", "b", "c", "b", "d")...)
		s.check(desk.Sweep(ctx, "InError"))
		s.equal(browses, 0)

		must(s.Discard(ctx, parked.ByID("a"), "ann"))
		must(s.Retry(ctx, parked.ByID("c"), nil, "ann"))
		s.equal(must(s.store.PurgeErrors(ctx, store.ErrorFilter{}, nil)), 0)
		for range 2 {
			s.check(desk.Sweep(ctx, "InError"))
			s.equal(must(desk.Adopt(ctx, "InError")), 0)
		}
		s.equal(browses, 1)
		s.holds("InError", "b d")
		s.equal(must(s.store.PurgeErrors(ctx, store.ErrorFilter{}, nil)), 1)
	})
}

func TestRetryQueueTakesForeignMessagesInOrder(t *testing.T) {
	onSites(t, func(s *site) {
		s.put("InError", "f1")
		s.park(failures("a", "gone")...)
		s.put("InError", "twin", "twin")
		s.park(failures("b")...)
		s.equal(must(s.Adopt(ctx, "InError")), 3)
		s.put("InError", "f2")
		must(s.Discard(ctx, parked.ByID("gone"), "ann"))
		s.holds("InError", "f1 a gone twin twin b f2")

		s.equal(must(s.RetryQueue(ctx, "InError", "ann")).Done, 6)
		s.holds("In", "f1 a twin twin b f2")
		s.holds("InError", "")
	})
}

func TestEqualForeignMessagesAreEachAnError(t *testing.T) {
	onSites(t, func(s *site) {
		s.put("InError", "twin", "twin")
		s.equal(must(s.Adopt(ctx, "InError")), 2)
		s.equal(must(parked.New(s.broker, s.store, queues).Adopt(ctx, "InError")), 0)

		first := must(s.store.OldestErrors(ctx, store.ErrorFilter{}, 1))[0]
		s.equal([]string{first.Code, first.Queue, first.ErrorQueue}, []string{"foreign", "In", "InError"})
		must(s.Discard(ctx, parked.ByID(first.ID), "ann"))
		s.put("InError", "twin")
		s.check(s.Sweep(ctx, "InError"))
		s.put("InError", "twin")
		s.equal(must(s.Adopt(ctx, "InError")), 1)
		s.holds("InError", "twin twin twin")
		s.shows("twin:discarded twin:parked twin:parked twin:parked")
	})
}

func TestAdoptYieldsToTheFlow(t *testing.T) {
	onSites(t, func(s *site) {
		prompt, late := failure("prompt", "k1", store.Parked), failure("late", "k2", store.Parked)
		s.check(s.broker.Publish(ctx, parked.Message(&prompt), parked.Message(&late)))
		recorded := make(chan error, 1)
		desk := parked.New(watched{s.broker, func() {
			go func() { recorded <- s.store.Apply(ctx, store.Effects{Errors: []store.Error{prompt}}) }()
		}}, s.store, queues)
		s.equal(must(desk.Adopt(ctx, "InError")), 1)
		s.check(<-recorded)
		adopted := must(s.store.GetError(ctx, "late"))
		s.equal([]string{adopted.Flow, adopted.Code, adopted.Text, adopted.At}, []string{"sync", "dvm_miss", "no row", "main.hcl:7"})

		s.check(s.store.Apply(ctx, store.Effects{Errors: []store.Error{late}}))
		s.equal(must(s.store.Holds(ctx, "sync")), []store.Hold{
			{Key: "k1", ErrorID: "prompt", Status: store.Parked}, {Key: "k2", ErrorID: "late", Status: store.Parked},
		})
		s.shows("prompt:parked late:parked")
	})
}

func TestASharedErrorQueue(t *testing.T) {
	onSites(t, func(s *site) {
		for _, queue := range []string{"Right", "In"} {
			m := broker.Message{Body: []byte("from-" + queue), Headers: amqp091.Table{parked.HeaderQueue: queue}}
			s.check(s.broker.Publish(ctx, broker.Outgoing{Queue: "Common", Message: m}))
		}
		result := must(s.RetryQueue(ctx, "Common", "ann"))
		s.equal(result, parked.Result{Done: 1, NoQueue: 1})
		s.fails(failed(s.Retry(ctx, allWaiting, nil, "ann")), "does not say which of the queues that share Common")
		must(s.RetryQueue(ctx, "Left", "ann"))
		s.holds("Right", "from-Right")
		s.holds("Left", "from-In")
	})
}

func TestTakeDiscardsOnlyWhatItHandedOver(t *testing.T) {
	onSites(t, func(s *site) {
		s.park(failure("sent", "k1", store.Parked), failure("a", "k2", store.Parked))
		s.put("InError", "twin", "twin")
		must(s.Retry(ctx, parked.ByID("sent"), nil, "ann"))

		var taken []string
		two := func(m *broker.Message) error {
			if len(taken) == 2 {
				return errors.New("broken pipe")
			}
			taken = append(taken, string(m.Body))
			return nil
		}
		n, err := s.Take(ctx, "InError", "ann", two)
		s.fails(err, "broken pipe")
		s.equal([]any{n, taken}, []any{2, []string{"a", "twin"}})
		s.check(s.Sweep(ctx, "InError"))
		s.holds("InError", "twin")

		taken = nil
		s.equal(must(s.Take(ctx, "In", "ann", two)), 1)
		s.shows("sent:discarded a:discarded twin:discarded twin:parked")
		s.equal(len(must(s.store.Holds(ctx, "sync"))), 0)
	})
}
