package engine

import (
	"sync"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/executor"
)

// window puts a stint's tickets in order. Tickets stand in lines, and only the
// first of a line has its turn: to pass the gate before steps that call outside
// or remember, and to be decided once its handler has finished. Each key has its
// own line where that lets keys overlap; otherwise there is one line.
type window struct {
	stint *stint
	// overtaking lets a decided ticket be committed before an earlier one of
	// another line, which may be waiting on a slow call. Groups never overtake: their
	// keys say what belongs together, and not what is independent.
	overtaking bool
	// decided is signalled when ready has grown.
	decided chan struct{}

	mutex    sync.Mutex
	unplaced []*ticket          // in arrival order, from the first whose key is not yet known
	last     map[string]*ticket // of each line
	arrivals []*ticket          // not yet ready; unused with overtaking
	ready    []*ticket
	holds    holds
}

func newWindow(s *stint) *window {
	return &window{
		stint: s, overtaking: s.flow.Effects&block.Reaches != 0 && s.concurrency() > 1 && s.keeper == nil,
		decided: make(chan struct{}, 1), last: map[string]*ticket{},
	}
}

// admit takes a ticket, in arrival order.
func (w *window) admit(t *ticket) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.overtaking {
		w.arrivals = append(w.arrivals, t)
	}
	w.unplaced, t.identified = append(w.unplaced, t), !w.stint.isKeyed()
	w.place()
}

// identify gives a ticket its key.
func (w *window) identify(t *ticket, key string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if key == "" { // an edit may have spoilt the key of a message that holds one
		key = w.holds.keyOf[t.retryOf]
	}
	t.key, t.identified = key, true
	w.place()
}

// finish notes that a ticket's handler has returned.
func (w *window) finish(t *ticket) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	t.finished, t.identified = true, true
	if t.hasTurn {
		w.advance(t)
	}
	w.place()
}

// take returns the tickets that can be committed, in the order to do so.
func (w *window) take() []*ticket {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	ready := w.ready
	w.ready = nil
	return ready
}

// lineOf reports false for a ticket that waits for no other.
func (w *window) lineOf(t *ticket) (line string, inLine bool) {
	if !w.stint.isGated() {
		return "", true
	}
	return t.key, w.stint.consume.Ordered
}

func (w *window) place() {
	for len(w.unplaced) > 0 && w.unplaced[0].identified {
		t := shift(&w.unplaced)
		var ahead *ticket
		if line, inLine := w.lineOf(t); inLine {
			ahead, w.last[line] = w.last[line], t
		}
		if ahead != nil {
			ahead.next = t
		} else {
			w.giveTurn(t)
			w.advance(t)
		}
	}
}

func (w *window) giveTurn(t *ticket) {
	t.hasTurn, t.blocker = true, w.holds.blocker(t.key, t.retryOf)
	if t.turn != nil {
		close(t.turn)
	}
}

// advance decides the finished tickets at the head of a line.
func (w *window) advance(t *ticket) {
	for t.finished && w.decide(t) {
		next := t.next
		if t.next = nil; next == nil {
			if line, inLine := w.lineOf(t); inLine {
				delete(w.last, line)
			}
			return
		}
		t = next
		w.giveTurn(t)
	}
}

// decide fixes what becomes of a ticket. It reports false if the message must be
// delivered again, and then nothing behind it in its line is decided either.
func (w *window) decide(t *ticket) bool {
	s := w.stint
	if t.blocker == "" && (t.outcome.Status == executor.Interrupted || !s.noteOutage(t)) {
		s.drain()
		return false
	}
	if t.park(); t.parkedAs != nil {
		for i := range t.evicted {
			w.holds.insert(t.key, t.evicted[i].ID, t.retryOf)
		}
		w.holds.add(t.key, t.parkedAs.ID, t.retryOf)
	} else {
		w.holds.remove(t.retryOf)
	}
	s.pending.add(t.outcome.State)
	if t.decided = true; w.overtaking {
		w.ready = append(w.ready, t)
	}
	for len(w.arrivals) > 0 && w.arrivals[0].decided {
		w.ready = append(w.ready, shift(&w.arrivals))
	}
	if len(w.ready) > 0 {
		signal(w.decided)
	}
	return true
}

// noteOutage begins an outage if t failed on a connection that is down. It reports
// false if another message has done so already, and t should wait instead.
func (s *stint) noteOutage(t *ticket) bool {
	failure := t.outcome.Error
	if failure == nil || failure.Down == "" || t.downAt == nil {
		return true
	}
	s.drain()
	return s.outage.CompareAndSwap(nil, &outage{step: t.downAt, cause: failure})
}

// shift removes a queue's first ticket, and lets go of it.
func shift(queue *[]*ticket) *ticket {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}
