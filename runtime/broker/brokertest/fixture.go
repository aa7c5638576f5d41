// Package brokertest holds every broker to the contract of package broker.
package brokertest

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

const (
	// Patience bounds the wait for something that must happen.
	Patience = time.Minute
	// quiet is how long to watch for something that must not.
	quiet = 300 * time.Millisecond
)

// Queues are what a Fixture declares.
var Queues = []broker.Queue{
	{Name: "in", ErrorQueue: "errors", Managed: true},
	{Name: "out", ErrorQueue: "errors", Managed: true, Shared: true},
	{Name: "errors", Managed: true},
}

// Fixture drives a broker, and fails the test on any surprise.
type Fixture struct {
	testing.TB
	Broker broker.Broker
}

// NewFixture declares Queues on b, and closes b when the test ends.
func NewFixture(t testing.TB, b broker.Broker) Fixture {
	t.Helper()
	f := Fixture{t, b}
	t.Cleanup(func() { _ = b.Close() })
	f.Must(b.Declare(t.Context(), Queues))
	return f
}

// Must fails the test on an error.
func (f Fixture) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Numbered makes messages of a size, whose ids count from first up to but not including end.
func Numbered(queue string, first, end, size int) []broker.Outgoing {
	body := bytes.Repeat([]byte{'x'}, size)
	var messages []broker.Outgoing
	for _, id := range IDs(first, end) {
		messages = append(messages, broker.Outgoing{Queue: queue, Message: broker.Message{ID: id, Body: body}})
	}
	return messages
}

// IDs are the ids that Numbered gives.
func IDs(first, end int) []string {
	var ids []string
	for i := first; i < end; i++ {
		ids = append(ids, strconv.Itoa(i))
	}
	return ids
}

// Fill publishes count numbered messages.
func (f Fixture) Fill(queue string, count, size int) {
	f.Helper()
	f.Must(f.Broker.Publish(f.Context(), Numbered(queue, 0, count, size)...))
}

// Consume starts a session that ends with the test.
func (f Fixture) Consume(queue string, options broker.ConsumeOptions) broker.Session {
	f.Helper()
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel() // it bounds only the start
	s, err := f.Broker.Consume(ctx, queue, options)
	f.Must(err)
	f.Cleanup(func() { _ = s.Close() })
	return s
}

// Receive waits for count deliveries.
func (f Fixture) Receive(s broker.Session, count int) []*broker.Delivery {
	f.Helper()
	var got []*broker.Delivery
	for limit := time.After(Patience); len(got) < count; {
		select {
		case d, open := <-s.Deliveries():
			if !open {
				f.Fatalf("the session ended after %d of %d deliveries: %v", len(got), count, s.Err())
			}
			got = append(got, d)
		case <-limit:
			f.Fatalf("got %d of %d deliveries", len(got), count)
		}
	}
	return got
}

// Quiet checks that a session stays open and delivers nothing for a while.
func (f Fixture) Quiet(s broker.Session) {
	f.Helper()
	select {
	case d, open := <-s.Deliveries():
		if !open {
			f.Fatalf("the session ended: %v", s.Err())
		}
		f.Fatalf("message %s was delivered", d.ID)
	case <-time.After(quiet):
	}
}

// Ends waits for deliveries to end, with none before that.
func (f Fixture) Ends(s broker.Session) {
	f.Helper()
	select {
	case d, open := <-s.Deliveries():
		if open {
			f.Fatalf("message %q was delivered", d.ID)
		}
	case <-time.After(Patience):
		f.Fatal("deliveries did not end")
	}
}

// Forward is the work of passing each input on to a queue, with its id as the note.
func Forward(queue string, inputs ...*broker.Delivery) []broker.Work {
	work := make([]broker.Work, len(inputs))
	for i, d := range inputs {
		work[i] = broker.Work{Input: d, Outputs: []broker.Outgoing{{Queue: queue, Message: d.Message}}, Note: []byte(d.ID)}
	}
	return work
}

// Result waits for the end of a commit.
func (f Fixture) Result(result <-chan broker.Result) broker.Result {
	f.Helper()
	select {
	case r := <-result:
		return r
	case <-time.After(Patience):
		f.Fatal("a commit gave no result")
		return broker.Result{}
	}
}

// Commit commits work, all of which must be settled.
func (f Fixture) Commit(s broker.Session, work []broker.Work) {
	f.Helper()
	if r := f.Result(s.Commit(work)); r.Err != nil || r.Settled != len(work) {
		f.Fatalf("settled %d of %d: %v", r.Settled, len(work), r.Err)
	}
}

// Eventually waits for a condition.
func (f Fixture) Eventually(what string, holds func() bool) {
	f.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > Patience {
			f.Fatal("never happened: " + what)
		}
	}
}

// Depth waits until so many messages wait in a queue.
func (f Fixture) Depth(queue string, want int) {
	f.Helper()
	f.Eventually(queue+" holds "+strconv.Itoa(want), func() bool {
		depth, err := f.Broker.Depth(f.Context(), queue)
		f.Must(err)
		return depth == want
	})
}

// Browse gives the ids that a browse visits.
func (f Fixture) Browse(queue string, verdict func(visited int) broker.Verdict) []string {
	f.Helper()
	var ids []string
	f.Must(f.Broker.Browse(f.Context(), queue, func(m *broker.Message) (broker.Verdict, error) {
		ids = append(ids, m.ID)
		return verdict(len(ids) - 1), nil
	}))
	return ids
}

// Holds checks all that waits in a queue.
func (f Fixture) Holds(queue string, want []string) {
	f.Helper()
	f.Depth(queue, len(want))
	f.Same(f.Browse(queue, func(int) broker.Verdict { return broker.Keep }), want)
}

// Same compares two lists of ids.
func (f Fixture) Same(got, want []string) {
	f.Helper()
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	f.Fatalf("got %d ids, want %d; from place %d, got %v, want %v",
		len(got), len(want), i, got[i:min(i+10, len(got))], want[i:min(i+10, len(want))])
}

// IDsOf gives the ids of deliveries.
func IDsOf(deliveries []*broker.Delivery) []string {
	var ids []string
	for _, d := range deliveries {
		ids = append(ids, d.ID)
	}
	return ids
}

// Relay moves count messages from a session to a queue as the engine would:
// whatever is ready in one commit, with several commits in flight.
func (f Fixture) Relay(s broker.Session, queue string, count int) {
	f.Helper()
	var results []<-chan broker.Result
	for count > 0 {
		batch := f.Receive(s, 1)
		for len(batch) < count && len(s.Deliveries()) > 0 {
			batch = append(batch, <-s.Deliveries())
		}
		work := Forward(queue, batch...)
		for i := range work {
			work[i].Note = nil
		}
		results = append(results, s.Commit(work))
		count -= len(batch)
	}
	for _, result := range results {
		f.Must(f.Result(result).Err)
	}
}

// MeasureRelay measures the drain of a filled queue into another.
func MeasureRelay(b *testing.B, open func(testing.TB) broker.Broker) {
	for _, size := range []int{2, 100} {
		b.Run(strconv.Itoa(size)+"KB", func(b *testing.B) {
			f := NewFixture(b, open(b))
			f.Fill("in", b.N, size<<10)
			b.ReportAllocs()
			b.SetBytes(int64(size) << 10)
			b.ResetTimer()
			f.Relay(f.Consume("in", broker.ConsumeOptions{}), "out", b.N)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "msg/s")
		})
	}
}
