package sqlite

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

// watchInterval is how soon a session notices that another holder of its queue has crashed.
const watchInterval = 200 * time.Millisecond

// session runs in rounds. Each is one transaction that settles the commits made
// since the last, and takes messages into the room that this frees.
type session struct {
	broker     *Broker
	holder     holder
	options    broker.ConsumeOptions
	deliveries chan *broker.Delivery
	nudges     chan struct{}
	cancel     context.CancelFunc
	done       chan struct{}

	mu       sync.Mutex
	commits  []*commit
	resuming bool
	stopped  bool
	ended    error

	// Only rounds touch these, and one runs at a time.
	held      map[uint64]int // sizes by tag
	heldBytes int
	refused   bool
	applied   bool // the journal holds notes of ours, all of them applied
}

type commit struct {
	work    []broker.Work
	resumes bool
	outcome broker.Result
	result  chan broker.Result
}

// round is what one transaction is given, and what it yields.
type round struct {
	commits []*commit
	taking  bool

	notes   [][]byte
	taken   []*broker.Delivery
	crowded bool // the queue has other holders
}

// Consume implements broker.Broker. On a queue that is not shared, a second
// session stands by until the first ends.
func (b *Broker) Consume(ctx context.Context, queue string, options broker.ConsumeOptions) (broker.Session, error) {
	h, err := b.join(ctx, queue, false)
	if err != nil {
		return nil, err
	}
	options = options.WithDefaults()
	life, cancel := context.WithCancel(context.Background())
	s := &session{
		broker: b, holder: h, options: options, cancel: cancel, held: map[uint64]int{},
		deliveries: make(chan *broker.Delivery, options.MaxCount), nudges: make(chan struct{}, 1), done: make(chan struct{}),
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sessions == nil {
		cancel()
		discardLock(h.lock)
		return nil, broker.ErrClosed
	}
	b.sessions[s] = struct{}{}
	go s.run(life)
	return s, nil
}

func (s *session) Deliveries() <-chan *broker.Delivery { return s.deliveries }

func (s *session) Commit(work []broker.Work) <-chan broker.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &commit{work: work, resumes: s.resuming, result: make(chan broker.Result, 1)}
	s.resuming = false
	if s.ended != nil {
		c.result <- broker.Result{Err: s.ended}
	} else {
		s.commits = append(s.commits, c)
		s.nudge()
	}
	return c.result
}

func (s *session) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resuming = true
}

func (s *session) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.stopped {
		s.stopped = true
		close(s.deliveries)
	}
}

func (s *session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.ended, broker.ErrClosed) {
		return nil
	}
	return s.ended
}

func (s *session) Close() error {
	s.cancel()
	<-s.done
	return nil
}

func (s *session) nudge() {
	select {
	case s.nudges <- struct{}{}:
	default:
	}
}

func (s *session) run(ctx context.Context) {
	defer close(s.done)
	var err error
	for err == nil {
		err = s.playRound(ctx)
	}
	if ctx.Err() != nil {
		err = broker.ErrClosed
	}
	s.mu.Lock()
	s.ended = err
	for _, c := range s.commits {
		c.result <- broker.Result{Err: err}
	}
	s.mu.Unlock()
	_ = s.broker.leave(s.holder, s.forgetApplied) // failing that, the next holder finds the lock gone
	s.Stop()
	s.broker.mu.Lock()
	delete(s.broker.sessions, s)
	s.broker.mu.Unlock()
}

// playRound runs a round, then waits for a reason to run the next.
func (s *session) playRound(ctx context.Context) error {
	s.mu.Lock()
	r := &round{commits: s.commits, taking: !s.stopped}
	s.mu.Unlock()
	if err := s.broker.writer.do(ctx, func(tx *tx) error { return s.transact(tx, r) }); err != nil {
		return err
	}
	if len(r.notes) > 0 {
		if err := s.options.Apply(r.notes); err != nil {
			return err
		}
		s.applied = true
		s.nudge()
	}
	s.report(r)

	var watch <-chan time.Time
	if r.crowded {
		watch = time.After(watchInterval)
	}
	select {
	case <-s.nudges:
	case <-watch:
	case <-ctx.Done():
	}
	return nil
}

func (s *session) report(r *round) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range r.commits {
		c.result <- c.outcome
	}
	s.commits = slices.Delete(s.commits, 0, len(r.commits))
	if !s.stopped {
		for _, d := range r.taken {
			s.deliveries <- d // there is room for all that may be held
		}
	}
}

func (s *session) transact(tx *tx, r *round) error {
	others, err := tx.others(s.holder)
	if err != nil {
		return err
	}
	s.forgetApplied(tx)
	r.crowded = len(others) > 0
	standby, browsed := false, false
	if r.crowded && tx.number(`SELECT shared FROM queues WHERE name = ?`, s.holder.queue) == 0 {
		standby = slices.ContainsFunc(others, func(h holder) bool { return !h.browsing && h.id < s.holder.id })
		browsed = slices.ContainsFunc(others, func(h holder) bool { return h.browsing })
	}
	if !standby {
		s.adoptNotes(tx, r)
	}
	if err := s.settle(tx, r); err != nil {
		return err
	}
	if r.taking && !standby && !browsed {
		free := room{s.options.MaxCount - len(s.held), s.options.MaxBytes - s.heldBytes, len(s.held) == 0}
		r.taken = tx.take(s.holder, 0, math.MaxInt64, free)
		for _, d := range r.taken {
			s.held[d.Tag] = len(d.Body)
			s.heldBytes += len(d.Body)
		}
	}
	return nil
}

func (s *session) forgetApplied(tx *tx) {
	if s.applied {
		tx.exec(`DELETE FROM notes WHERE holder = ?`, s.holder.id)
		s.applied = false
	}
}

// adoptNotes takes over the notes that ended sessions may not have applied.
func (s *session) adoptNotes(tx *tx, r *round) {
	var note []byte
	tx.each(`SELECT note FROM notes WHERE queue = ? AND holder IS NULL ORDER BY id`, []any{s.holder.queue}, []any{&note}, func() bool {
		r.notes = append(r.notes, note)
		return true
	})
	if len(r.notes) > 0 {
		tx.exec(`UPDATE notes SET holder = ? WHERE queue = ? AND holder IS NULL`, s.holder.id, s.holder.queue)
	}
}

func (s *session) settle(tx *tx, r *round) error {
	var tags []uint64
	defer func() { tx.remove(s.holder, tags) }() // on every path: their outputs are in the transaction
	for _, c := range r.commits {
		if s.refused = s.refused && !c.resumes; s.refused {
			c.outcome.Err = broker.ErrSkipped
			continue
		}
		for _, work := range c.work {
			if work.Input != nil {
				if _, held := s.held[work.Input.Tag]; !held {
					return fmt.Errorf("delivery %d is settled already, or of another session", work.Input.Tag)
				}
			}
			if c.outcome.Err = tx.publish(work.Outputs); c.outcome.Err != nil {
				s.refused = true
				break
			}
			if work.Input != nil {
				tags = append(tags, work.Input.Tag)
				s.heldBytes -= s.held[work.Input.Tag]
				delete(s.held, work.Input.Tag)
			}
			if len(work.Note) > 0 {
				tx.exec(`INSERT INTO notes (queue, holder, note) VALUES (?, ?, ?)`, s.holder.queue, s.holder.id, work.Note)
				r.notes = append(r.notes, work.Note)
			}
			c.outcome.Settled++
		}
	}
	return nil
}
