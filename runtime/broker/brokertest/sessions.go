package brokertest

import (
	"errors"
	"slices"
	"sync"

	"github.com/weirflow/weir/runtime/broker"
)

// notebook records what Apply is given.
type notebook struct {
	mu    sync.Mutex
	notes []string
}

func (n *notebook) apply(notes [][]byte) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, note := range notes {
		n.notes = append(n.notes, string(note))
	}
	return nil
}

func (n *notebook) read() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.notes)
}

var sessionCases = []testCase{
	{"a relay keeps order, and a clean close repeats nothing", func(f Fixture) {
		f.Fill("in", 3000, 100)
		for range 3 {
			s := f.Consume("in", broker.ConsumeOptions{})
			f.Relay(s, "out", 1000)
			f.Must(s.Close())
		}
		f.Holds("out", IDs(0, 3000))
		f.Holds("in", nil)
	}},
	{"an idle session gets a new message", func(f Fixture) {
		s := f.Consume("in", broker.ConsumeOptions{})
		f.Quiet(s)
		f.Fill("in", 1, 1)
		if f.Receive(s, 1)[0].Redelivered {
			f.Error("a new message counts as redelivered")
		}
		f.Depth("in", 0)
	}},
	{"inputs settle in any order, and the rest return to the front", func(f Fixture) {
		f.Fill("in", 8, 1)
		s := f.Consume("in", broker.ConsumeOptions{})
		d := f.Receive(s, 8)
		for _, batch := range [][]*broker.Delivery{{d[6], d[1]}, {d[0]}, {d[4], d[2]}} {
			f.Commit(s, Forward("out", batch...))
		}
		f.Must(f.Broker.Publish(f.Context(), Numbered("in", 8, 9, 1)...))
		f.Must(s.Close())
		again := f.Receive(f.Consume("in", broker.ConsumeOptions{}), 4)
		f.Same(IDsOf(again), []string{"3", "5", "7", "8"})
		if !again[0].Redelivered {
			f.Error("a returned message does not count as redelivered")
		}
		f.Holds("out", []string{"6", "1", "0", "4", "2"})
	}},
	{"inputs settled one by one stay settled", func(f Fixture) {
		f.Fill("in", 200, 1)
		s := f.Consume("in", broker.ConsumeOptions{})
		var last <-chan broker.Result
		for _, d := range f.Receive(s, 200)[1:] {
			last = s.Commit([]broker.Work{{Input: d}})
		}
		f.Must(f.Result(last).Err)
		f.Must(s.Close())
		f.Holds("in", IDs(0, 1))
	}},
	{"restarts use up no delivery limit", func(f Fixture) {
		f.Fill("in", 3, 1)
		for range 25 {
			s := f.Consume("in", broker.ConsumeOptions{})
			f.Same(IDsOf(f.Receive(s, 3)), IDs(0, 3))
			f.Must(s.Close())
		}
		f.Holds("in", IDs(0, 3))
	}},
	{"sessions of different sizes keep order", func(f Fixture) {
		f.Fill("in", 3*broker.Window, 1)
		for _, size := range []int{2 * broker.Window, 1, 10, broker.Window} {
			s := f.Consume("in", broker.ConsumeOptions{MaxCount: size})
			count := min(size, broker.Window)
			f.Same(IDsOf(f.Receive(s, count)), IDs(0, count))
			f.Must(s.Close())
		}
		f.Relay(f.Consume("in", broker.ConsumeOptions{}), "out", 3*broker.Window)
		f.Holds("out", IDs(0, 3*broker.Window))
	}},
	{"MaxCount bounds what is unsettled", func(f Fixture) {
		f.Fill("in", 10, 1)
		s := f.Consume("in", broker.ConsumeOptions{MaxCount: 3})
		d := f.Receive(s, 3)
		f.Quiet(s)
		f.Commit(s, Forward("out", d[1]))
		f.Same(IDsOf(f.Receive(s, 1)), IDs(3, 4))
		f.Quiet(s)
	}},
	{"MaxBytes bounds what is unsettled, but lets one message through", func(f Fixture) {
		f.Must(f.Broker.Publish(f.Context(),
			slices.Concat(Numbered("in", 0, 3, 400), Numbered("in", 3, 4, 1<<20), Numbered("in", 4, 5, 1))...))
		s := f.Consume("in", broker.ConsumeOptions{MaxBytes: 1000})
		for _, count := range []int{2, 1, 1, 1} {
			d := f.Receive(s, count)
			f.Quiet(s)
			f.Commit(s, Forward("out", d...))
		}
		f.Holds("out", IDs(0, 5))
	}},
	{"work may lack an input or outputs, or fan out", func(f Fixture) {
		f.Fill("in", 1, 1)
		var book notebook
		s := f.Consume("in", broker.ConsumeOptions{Apply: book.apply})
		f.Commit(s, nil)
		f.Commit(s, []broker.Work{
			{Outputs: slices.Concat(Numbered("out", 0, 2, 1), Numbered("errors", 2, 3, 1)), Note: []byte("a")},
			{},
			{Input: f.Receive(s, 1)[0], Note: []byte("b")},
		})
		f.Same(book.read(), []string{"a", "b"})
		f.Must(s.Close())
		f.Holds("in", nil)
		f.Holds("out", IDs(0, 2))
		f.Holds("errors", IDs(2, 3))
	}},
	{"a refusal stops commits until Resume", func(f Fixture) {
		f.Fill("in", 5, 1)
		var book notebook
		s := f.Consume("in", broker.ConsumeOptions{Apply: book.apply})
		d := f.Receive(s, 5)
		first := s.Commit(slices.Concat(Forward("out", d[:2]...), Forward("late", d[2]), Forward("out", d[3])))
		second := s.Commit([]broker.Work{{Input: d[4], Note: []byte("skipped")}})
		if r := f.Result(first); r.Settled != 2 || !f.Refusal(r.Err).Unroutable {
			f.Fatalf("got %+v", r)
		}
		for _, r := range []broker.Result{f.Result(second), f.Result(s.Commit(Forward("out", d[4])))} {
			if r.Settled != 0 || !errors.Is(r.Err, broker.ErrSkipped) {
				f.Fatalf("got %+v", r)
			}
		}
		f.Same(book.read(), IDs(0, 2))
		f.Must(s.Err())
		f.Must(f.Broker.Declare(f.Context(), []broker.Queue{{Name: "late", Managed: true}}))
		s.Resume()
		f.Commit(s, Forward("late", d[2:]...))
		f.Same(book.read(), IDs(0, 5))
		f.Must(s.Close())
		f.Holds("late", IDs(2, 5))
		f.Holds("in", nil)
	}},
	{"notes are applied after their outputs are durable, and not again", func(f Fixture) {
		f.Fill("in", 1, 1)
		depths := make(chan int, 10)
		options := broker.ConsumeOptions{Apply: func([][]byte) error {
			depth, err := f.Broker.Depth(f.Context(), "out")
			depths <- depth
			return err
		}}
		s := f.Consume("in", options)
		f.Commit(s, Forward("out", f.Receive(s, 1)...))
		f.Must(s.Close())
		f.Quiet(f.Consume("in", options))
		if len(depths) != 1 || <-depths != 1 {
			f.Error("want one call of Apply, with the output in its queue")
		}
	}},
	{"a failed Apply ends the session, and loses no note", func(f Fixture) {
		f.Fill("in", 2, 1)
		down := errors.New("the store is down")
		s := f.Consume("in", broker.ConsumeOptions{Apply: func([][]byte) error { return down }})
		if r := f.Result(s.Commit(Forward("out", f.Receive(s, 2)[0]))); r.Settled != 0 || !errors.Is(r.Err, down) {
			f.Fatalf("got %+v", r)
		}
		f.Ends(s)
		if r := f.Result(s.Commit(nil)); !errors.Is(r.Err, down) || !errors.Is(s.Err(), down) {
			f.Fatalf("got %v and %v", r.Err, s.Err())
		}
		var book notebook
		if next := f.Receive(f.Consume("in", broker.ConsumeOptions{Apply: book.apply}), 1)[0]; next.ID != "0" {
			f.Same(book.read(), IDs(0, 1))
		}
	}},
	{"Stop ends deliveries, and leaves commits", func(f Fixture) {
		f.Fill("in", 4, 1)
		s := f.Consume("in", broker.ConsumeOptions{MaxCount: 2})
		d := f.Receive(s, 2)
		s.Stop()
		s.Stop()
		f.Commit(s, Forward("out", d...))
		f.Ends(s)
		f.Must(s.Close())
		f.Must(s.Err())
		if r := f.Result(s.Commit(nil)); !errors.Is(r.Err, broker.ErrClosed) {
			f.Errorf("a commit after Close gave %v", r.Err)
		}
		f.Holds("in", IDs(2, 4))
	}},
	{"Close answers the commits in flight", func(f Fixture) {
		f.Fill("in", 50, 1)
		s := f.Consume("in", broker.ConsumeOptions{})
		var results []<-chan broker.Result
		for _, d := range f.Receive(s, 50) {
			results = append(results, s.Commit(Forward("out", d)))
		}
		f.Must(s.Close())
		for _, result := range results {
			if r := f.Result(result); (r.Settled == 1) == (r.Err != nil) {
				f.Errorf("got %+v", r)
			}
		}
	}},
	{"one session at a time has a queue that is not shared", func(f Fixture) {
		f.Fill("in", 6, 1)
		active := f.Consume("in", broker.ConsumeOptions{MaxCount: 2})
		d := f.Receive(active, 2)
		standby := f.Consume("in", broker.ConsumeOptions{})
		active.Stop()
		f.Commit(active, Forward("out", d[0]))
		f.Quiet(standby)
		f.Must(active.Close())
		f.Same(IDsOf(f.Receive(standby, 5)), IDs(1, 6))
	}},
	{"sessions divide a shared queue", func(f Fixture) {
		f.Fill("out", 4, 1)
		a := f.Consume("out", broker.ConsumeOptions{MaxCount: 2})
		f.Same(IDsOf(f.Receive(a, 2)), IDs(0, 2))
		b := f.Consume("out", broker.ConsumeOptions{})
		f.Same(IDsOf(f.Receive(b, 2)), IDs(2, 4))
		f.Must(a.Close())
		f.Same(IDsOf(f.Receive(b, 2)), IDs(0, 2))
	}},
}
