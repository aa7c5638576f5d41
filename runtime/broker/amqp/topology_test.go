//go:build servers

package amqp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
	. "github.com/weirflow/weir/runtime/broker/brokertest"
	"github.com/weirflow/weir/runtime/testserver"
)

// site is a fixture, and a channel of some other program on the same virtual host.
func site(t *testing.T) (Fixture, *amqp091.Channel) {
	return siteAt(t, testserver.SharedRabbitMQ(t).VHost(t))
}

func siteAt(t *testing.T, url string) (Fixture, *amqp091.Channel) {
	f := NewFixture(t, open(t, url))
	conn, err := amqp091.Dial(url)
	f.Must(err)
	t.Cleanup(func() { _ = conn.Close() })
	ch, err := conn.Channel()
	f.Must(err)
	return f, ch
}

func says(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %q", err, words)
	}
}

func TestOtherArgumentsAreAMismatchUnlessUnmanaged(t *testing.T) {
	f, other := site(t)
	err := f.Broker.Declare(t.Context(), []broker.Queue{{Name: "out", ErrorQueue: "errors", Managed: true}})
	says(t, err, "it has x-single-active-consumer = none, and weir needs 'true'")
	f.Must(f.Broker.Declare(t.Context(), Queues))
	_, err = other.QueueDeclare("theirs", true, false, false, false, nil)
	f.Must(err)
	err = f.Broker.Declare(t.Context(), []broker.Queue{{Name: "theirs", Managed: true}})
	if says(t, err, "managed = false"); !errors.Is(err, broker.ErrMismatch) {
		t.Errorf("got %v", err)
	}
	f.Must(f.Broker.Declare(t.Context(), []broker.Queue{{Name: "theirs"}}))
	f.Fill("theirs", 1000, 1)
	f.Holds("theirs", IDs(0, 1000))
	f.Relay(f.Consume("theirs", broker.ConsumeOptions{}), "out", 1000)
	f.Holds("out", IDs(0, 1000))
	if err := f.Broker.Declare(t.Context(), []broker.Queue{{Name: "absent"}}); !errors.Is(err, broker.ErrNoQueue) {
		t.Errorf("got %v", err)
	}
}

func TestAnExpiredMessageGoesToTheErrorQueueAndStays(t *testing.T) {
	f, other := site(t)
	f.Must(other.Publish("", "in", true, false, amqp091.Publishing{MessageId: "0", Expiration: "1", UserId: "guest"}))
	f.Holds("errors", IDs(0, 1))
}

func TestExchangesAndBindings(t *testing.T) {
	f, other := site(t)
	q := broker.Queue{Name: "bound", Managed: true, Exchange: "site", RoutingKey: "a.b", Bindings: []broker.Binding{{Exchange: "site", RoutingKey: "a.*"}}}
	says(t, f.Broker.Declare(t.Context(), []broker.Queue{q}), "exchange site, which must exist")
	f.Must(other.ExchangeDeclare("site", "topic", true, false, false, false, nil))
	f.Must(f.Broker.Declare(t.Context(), []broker.Queue{q}))
	f.Fill("in", 3, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	d := f.Receive(s, 3)
	f.Commit(s, Forward("bound", d[0]))

	work := slices.Concat(Forward("out", d[1]), Forward("bound", d[2]))
	f.Must(other.QueueUnbind("bound", "a.*", "site", nil))
	r := f.Result(s.Commit(work))
	if says(t, f.Refusal(r.Err), `no binding for the key "a.b"`); r.Settled != 1 {
		t.Fatalf("settled %d", r.Settled)
	}
	f.Must(other.ExchangeDelete("site", false, false))
	s.Resume()
	says(t, f.Refusal(f.Result(s.Commit(work[1:])).Err), "no exchange 'site'")
	s.Resume()
	f.Commit(s, Forward("errors", d[2]))
	f.Holds("bound", IDs(0, 1))
}

func TestAReturnAmongMessagesInFlightIsMatched(t *testing.T) {
	f, other := site(t)
	f.Fill("in", 100, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	d := f.Receive(s, 100)
	f.Commit(s, slices.Concat(Forward("out", d[0]), Forward("errors", d[1])))
	_, err := other.QueueDelete("errors", false, false, false)
	f.Must(err)
	r := f.Result(s.Commit(slices.Concat(Forward("out", d[2:50]...), Forward("errors", d[50:60]...), Forward("out", d[60:]...))))
	if r.Settled != 48 || f.Refusal(r.Err).Queue != "errors" {
		t.Fatalf("got %+v", r)
	}
	f.Must(s.Close())
	f.Holds("in", IDs(50, 100))
}

func TestAFullQueueRefusesAndNothingIsLost(t *testing.T) {
	f, other := site(t)
	_, err := other.QueueDeclare("small", true, false, false, false, amqp091.Table{"x-max-length": 5, "x-overflow": "reject-publish"})
	f.Must(err)
	f.Fill("in", 20, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	if r := f.Result(s.Commit(Forward("small", f.Receive(s, 20)...))); r.Settled != 5 || f.Refusal(r.Err).Unroutable {
		t.Fatalf("got %+v", r)
	}
	f.Must(s.Close())
	f.Holds("small", IDs(0, 5))
	f.Holds("in", IDs(5, 20))
}

func TestDeletingTheQueueEndsTheSession(t *testing.T) {
	f, other := site(t)
	s := f.Consume("in", broker.ConsumeOptions{})
	_, err := other.QueueDelete("in", false, false, false)
	f.Must(err)
	f.Ends(s)
	says(t, s.Err(), "deleted")
	f.Must(f.Broker.Declare(t.Context(), Queues))
	f.Fill("in", 1, 1)
	f.Receive(f.Consume("in", broker.ConsumeOptions{}), 1)
}

func TestAnOrderedQueueShowsOneWindow(t *testing.T) {
	f, _ := site(t)
	f.Fill("in", 600, 1)
	err := f.Broker.Browse(t.Context(), "in", func(*broker.Message) (broker.Verdict, error) { return broker.Keep, nil })
	if says(t, err, fmt.Sprint("first ", broker.Window)); !errors.Is(err, broker.ErrBusy) {
		t.Errorf("got %v", err)
	}
	f.Same(f.Browse("in", func(int) broker.Verdict { return broker.Remove }), IDs(0, 600))
}

func TestAnUnmanagedQueueKeepsItsOrder(t *testing.T) {
	t.Parallel()
	const count = 3 * broker.Window
	f, other := site(t)
	_, err := other.QueueDeclare("theirs", true, false, false, false, amqp091.Table{"x-queue-type": "quorum", "x-single-active-consumer": true})
	f.Must(err)
	f.Must(f.Broker.Declare(t.Context(), []broker.Queue{{Name: "theirs", ErrorQueue: "errors"}}))
	f.Fill("theirs", count, 1)
	browse := func() error {
		return f.Broker.Browse(t.Context(), "theirs", func(*broker.Message) (broker.Verdict, error) { return broker.Keep, nil })
	}
	says(t, browse(), fmt.Sprint("first ", broker.Window))
	s := f.Consume("theirs", broker.ConsumeOptions{})
	f.Relay(s, "out", 1)
	says(t, browse(), "pause that first")
	f.Relay(s, "out", count-1)
	f.Holds("out", IDs(0, count))
}

func TestABrowseBorrowsTheQueueFromASession(t *testing.T) {
	const count = 3 * broker.Window
	f, _ := site(t)
	f.Fill("in", count, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	held := f.Receive(s, broker.Window)
	// The queue must come back to s: a session that got it back from another would not know what that one had parked.
	standby := f.Consume("in", broker.ConsumeOptions{})
	browsed := make(chan error, 1)
	visits := 0
	go func() {
		browsed <- f.Broker.Browse(t.Context(), "in", func(*broker.Message) (broker.Verdict, error) {
			visits++
			return broker.Stop, nil
		})
	}()
	f.Quiet(s)
	f.Quiet(s)
	f.Commit(s, Forward("out", held...))
	// RabbitMQ 3 does not lend it.
	if err := <-browsed; !errors.Is(err, broker.ErrBusy) && (err != nil || visits != 1) {
		t.Fatalf("%d visits: %v", visits, err)
	}
	f.Relay(s, "out", count-broker.Window)
	f.Quiet(standby)
	f.Holds("out", IDs(0, count))
}
