package parked_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

var allWaiting = parked.Selection{Statuses: store.Waiting}

func TestTwoRetriesAtOnceDeliverTheEditOnce(t *testing.T) {
	onSites(t, func(s *site) {
		original := failure("a", "k", store.Parked)
		original.Message.Headers = amqp091.Table{"n": int16(7)}
		s.park(original)

		var done atomic.Int64
		var operators sync.WaitGroup
		for range 3 {
			desk := parked.New(s.broker, s.database.Open(s), queues)
			operators.Go(func() { done.Add(int64(must(desk.Retry(ctx, parked.ByID("a"), []byte("first-edit"), "ann")).Done)) })
		}
		operators.Wait()
		s.equal(done.Load(), int64(1))
		s.equal(must(s.RetryQueue(ctx, "In", "bob")).Done, 0)
		s.holds("InError", "")

		sent := s.browse("In", broker.Remove)
		s.equal(len(sent), 1)
		s.equal([]any{sent[0].ID, string(sent[0].Body), sent[0].Headers["n"]}, []any{"m-a", "first-edit", int16(7)})
		s.equal([]string{parked.RetryOf(&sent[0]), parked.ErrorID(&sent[0])}, []string{"a", ""})

		again := failure("b", "k", store.Parked)
		again.Message, again.RetryOf = sent[0], "a"
		s.park(again)
		s.equal(must(s.Retry(ctx, parked.ByID("b"), []byte("second-edit"), "ann")), parked.Result{Done: 1, ErrorQueues: []string{"InError"}})
		s.holds("In", "second-edit")
		s.shows("a:retried first-edit:retrying")
		s.equal(string(must(s.store.GetError(ctx, "b")).Edited), "second-edit")

		log := must(s.store.AuditLog(ctx, 0, 0))
		s.equal(fmt.Sprintln(len(log), log[0].Who, log[0].Action, log[0].Subject, log[0].Detail), "2 ann errors edit and retry b 1 message\n")
	})
}

func TestBulkRetriesAtOnceKeepTheOrder(t *testing.T) {
	onSites(t, func(s *site) {
		var list []store.Error
		var want []string
		for i := range 1100 {
			want = append(want, fmt.Sprint(i))
			list = append(list, failure(want[i], fmt.Sprint(i%3), store.Held))
		}
		s.check(s.store.Apply(ctx, store.Effects{Errors: list}))
		var operators sync.WaitGroup
		for range 2 {
			operators.Go(func() { must(s.Retry(ctx, allWaiting, nil, "ann")) })
		}
		operators.Wait()
		var got []string
		for _, m := range s.browse("In", broker.Remove) {
			got = append(got, string(m.Body))
		}
		s.equal(got, want)
	})
}

func TestAHeldMessageCannotOvertake(t *testing.T) {
	onSites(t, func(s *site) {
		s.park(failure("a", "k", store.Parked), failure("b", "k", store.Held), failure("c", "k", store.Held), failure("x", "other", store.Parked))
		err := failed(s.Retry(ctx, parked.ByID("c"), nil, "ann"))
		blocked, _ := errors.AsType[*parked.BlockedError](err)
		s.equal(blocked, &parked.BlockedError{ID: "c", Blocker: "a"})
		s.fails(err, "error c is held behind error a")

		result := must(s.Retry(ctx, parked.ByID("x", "c", "b"), nil, "ann"))
		s.equal([]int{result.Done, result.Blocked}, []int{1, 2})

		s.equal(must(s.Discard(ctx, parked.ByID("a"), "ann")).Done, 1)
		s.equal(must(s.Retry(ctx, parked.ByID("c", "b"), nil, "")).Done, 2)
		s.holds("In", "x b c")
		s.shows("a:discarded b:retrying c:retrying x:retrying")
	})
}

func TestAFailedRetryGoesBackFirst(t *testing.T) {
	onSites(t, func(s *site) {
		s.park(failure("a", "k", store.Parked), failure("b", "k", store.Held))
		must(s.Retry(ctx, parked.ByID("a"), nil, "ann"))
		s.browse("In", broker.Remove)
		again := failure("a2", "k", store.Parked)
		again.RetryOf = "a"
		s.park(again)

		s.holds("InError", "a b a2")
		s.equal(must(s.RetryQueue(ctx, "In", "ann")), parked.Result{Done: 2})
		s.holds("In", "a2 b")
		s.holds("InError", "")
	})
}

func TestSelections(t *testing.T) {
	onSites(t, func(s *site) {
		s.park(failures("a", "b")...)
		item := failure("item", "", store.Parked)
		item.Queue, item.ErrorQueue = "", ""
		s.check(s.store.Apply(ctx, store.Effects{Errors: []store.Error{failure("answered", "", store.Handled), item}}))

		s.fails(failed(s.Retry(ctx, parked.ByID(), nil, "ann")), "no errors were selected")
		s.fails(failed(s.Discard(ctx, parked.Selection{IDs: []string{}}, "ann")), "no errors were selected")
		s.fails(failed(s.Retry(ctx, allWaiting, []byte("x"), "ann")), "only one error")
		s.fails(failed(s.Retry(ctx, parked.ByID("item"), nil, "ann")), "error item is of a job")
		s.fails(failed(s.RetryQueue(ctx, "Inn", "ann")), "no such queue with an error queue: Inn")

		result := must(s.Retry(ctx, parked.Selection{Code: "dvm_miss"}, nil, "ann"))
		s.equal([]int{result.Done, result.NoQueue}, []int{2, 1})
		s.equal(must(s.Retry(ctx, parked.Selection{Statuses: []store.Status{store.Retrying}}, nil, "ann")).Done, 0)
		s.equal(must(s.Retry(ctx, parked.ByID("answered"), nil, "ann")).Done, 1)
		s.equal(must(s.Discard(ctx, allWaiting, "ann")).Done, 1)
		s.holds("In", "a b answered")
		s.shows("a:retrying b:retrying answered:retrying item:discarded")
	})
}

// faulty runs a test's own Publish.
type faulty struct {
	broker.Broker
	publish func(context.Context, []broker.Outgoing) error
}

func (f faulty) Publish(ctx context.Context, messages ...broker.Outgoing) error {
	return f.publish(ctx, messages)
}

func TestAnUnfinishedRetryLosesNothing(t *testing.T) {
	onSites(t, func(s *site) {
		s.park(failures("a")...)
		down := parked.New(faulty{s.broker, func(context.Context, []broker.Outgoing) error { return errors.New("connection lost") }}, s.store, queues)
		s.fails(failed(down.Retry(ctx, parked.ByID("a"), []byte("edit"), "ann")), "retrying to In: connection lost")
		s.check(s.Sweep(ctx, "InError"))
		s.holds("InError", "a")

		// A killed process leaves its lease as well.
		s.equal(must(s.store.Acquire(ctx, "parked", "killed", 100*time.Millisecond)), true)
		s.equal(must(s.Retry(ctx, allWaiting, nil, "ann")).Done, 1)
		s.holds("In", "a")
		s.equal(must(s.store.GetError(ctx, "a")).Edited, []byte(nil))
	})
}

func TestWhatHappensDuringAPublishIsKept(t *testing.T) {
	onSites(t, func(s *site) {
		s.park(failures("a", "b")...)
		interrupted, interrupt := context.WithCancel(ctx)
		desk := parked.New(faulty{s.broker, func(ctx context.Context, messages []broker.Outgoing) error {
			interrupt()
			return errors.Join(s.broker.Publish(ctx, messages...), s.store.Apply(ctx, store.Effects{Resolved: []string{"a"}}))
		}}, s.store, queues)
		s.equal(must(desk.Retry(interrupted, allWaiting, nil, "ann")).Done, 2)
		s.shows("a:resolved b:retrying")
	})
}

func BenchmarkRetry100000(b *testing.B) {
	onSites(b, func(s *site) {
		b := s.TB.(*testing.B)
		body := []byte(strings.Repeat("<read>12.5</read>", 120))
		var peak uint64
		desk := parked.New(faulty{s.broker, func(ctx context.Context, messages []broker.Outgoing) error {
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapAlloc)
			return s.broker.Publish(ctx, messages...)
		}}, s.store, queues)
		for b.Loop() {
			b.StopTimer()
			for range 200 {
				list := make([]store.Error, 500)
				for i := range list {
					list[i] = failure(store.NewID(), fmt.Sprint(i), store.Held)
					list[i].Message.Body = body
				}
				s.check(s.store.Apply(ctx, store.Effects{Errors: list}))
			}
			b.StartTimer()
			s.equal(must(desk.Retry(ctx, allWaiting, nil, "ann")).Done, 100_000)
		}
		b.ReportMetric(float64(peak>>20), "peak-heap-MB")
	})
}
