package parked

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/grace"
	"github.com/weirflow/weir/runtime/store"
)

const (
	// recordWithin is how long a walk waits for an error that a flow has parked, and
	// is about to record. After that, the message is adopted.
	recordWithin = 2 * time.Second

	// What a walk has to tell the store is saved when it reaches either bound.
	maxUnsaved      = 500
	maxUnsavedBytes = 4 << 20
)

// walk goes once through an error queue, and makes it agree with the store: it
// removes what no longer waits, and adopts what is unknown. It needs the lease.
type walk struct {
	*Desk
	queue   string
	sources []string
	take    func(*broker.Message) error // if set, gets the waiting messages, which are removed
	who     string

	// expected saves a question for each message. An error that has stopped waiting
	// never waits again, so what is stale here only leaves a message to the next sweep.
	expected     map[string]store.Copy
	patientUntil time.Time
	seen         map[string]struct{}         // error ids
	matched      map[store.Fingerprint]int64 // the Seq last paired with such a message
	place        int64                       // the greatest so far

	found      []store.Found
	foundBytes int
	discarded  []string

	kept, adopted, taken int
}

func (d *Desk) newWalk(queue string) *walk {
	return &walk{
		Desk: d, queue: queue, sources: d.sources(queue),
		seen: map[string]struct{}{}, matched: map[store.Fingerprint]int64{},
	}
}

func (w *walk) run(ctx context.Context) error {
	version, err := w.store.ErrorsVersion(ctx)
	if err != nil {
		return err
	}
	if w.expected, err = w.store.Copies(ctx, w.queue); err != nil {
		return err
	}
	w.patientUntil = time.Now().Add(recordWithin)
	err = w.browse(ctx, func(m *broker.Message) (broker.Verdict, error) { return w.visit(ctx, m) })
	if err != nil && !errors.Is(err, broker.ErrNoQueue) { // a deleted queue is an empty one
		return err
	}
	if err := w.store.Swept(ctx, w.queue, version); err != nil {
		return err
	}
	copies, err := w.store.CountCopies(ctx, w.queue)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.surplus[w.queue] = w.kept - copies
	return nil
}

// browse saves what visit notes, as it goes and however it ends.
func (w *walk) browse(ctx context.Context, visit func(*broker.Message) (broker.Verdict, error)) error {
	err := w.broker.Browse(ctx, w.queue, func(m *broker.Message) (broker.Verdict, error) {
		if len(w.found)+len(w.discarded) >= maxUnsaved || w.foundBytes >= maxUnsavedBytes {
			if err := w.save(ctx); err != nil {
				return broker.Keep, err
			}
		}
		return visit(m)
	})
	ctx, cancel := grace.After(ctx, finishWithin)
	defer cancel()
	if failed := w.save(ctx); failed != nil {
		return failed
	}
	return err
}

func (w *walk) save(ctx context.Context) error {
	if err := w.store.Adopt(ctx, w.found); err != nil {
		return err
	}
	w.adopted += len(w.found)
	w.found, w.foundBytes = nil, 0
	if len(w.sources) > 0 {
		if err := w.store.Unqueue(ctx, w.discarded...); err != nil {
			return err
		}
	}
	if _, err := w.store.SetStatus(ctx, w.discarded, store.Discarded, w.who); err != nil {
		return err
	}
	w.discarded = nil
	return nil
}

func (w *walk) visit(ctx context.Context, m *broker.Message) (broker.Verdict, error) {
	id, identify := ErrorID(m), w.byFingerprint
	if id != "" {
		if _, repeated := w.seen[id]; repeated {
			return broker.Remove, nil
		}
		w.seen[id] = struct{}{}
		identify = w.byID
	}
	c, err := identify(ctx, m)
	switch {
	case err != nil:
		return broker.Keep, err
	case c.Status.Waits() && w.take != nil:
		return w.hand(m, c.ID)
	case c.Status.Waits():
		w.place = max(w.place, c.Place)
		w.kept++
		return broker.Keep, nil
	case id == "":
		// The store must forget this message before it goes. After a crash the other
		// way round, an equal one that came later would be removed in its place.
		if err := w.store.Unqueue(ctx, c.ID); err != nil {
			return broker.Keep, err
		}
	}
	return broker.Remove, nil
}

// hand gives a message to take. id is its error's, or "".
func (w *walk) hand(m *broker.Message, id string) (broker.Verdict, error) {
	if err := w.take(m); err != nil {
		return broker.Keep, err
	}
	if w.taken++; id != "" {
		w.discarded = append(w.discarded, id)
	}
	return broker.Remove, nil
}

func (w *walk) byID(ctx context.Context, m *broker.Message) (c store.Copy, err error) {
	c, known := w.expected[ErrorID(m)]
	if known {
		return c, nil
	}
	err = store.Poll(ctx, func() (bool, error) {
		c, known, err = w.store.CopyByID(ctx, ErrorID(m))
		return known || time.Now().After(w.patientUntil), err
	})
	if known || err != nil {
		return c, err
	}
	return w.adopt(m, nil), nil
}

// byFingerprint pairs equal messages with their errors in order.
func (w *walk) byFingerprint(ctx context.Context, m *broker.Message) (store.Copy, error) {
	f := store.FingerprintOf(w.queue, *m)
	c, known, err := w.store.CopyByFingerprint(ctx, f, w.matched[f])
	if known || err != nil {
		w.matched[f] = c.Seq
		return c, err
	}
	w.matched[f] = math.MaxInt64 // not to pair the next one with the error made for this one
	return w.adopt(m, &f), nil
}

func (w *walk) adopt(m *broker.Message, f *store.Fingerprint) store.Copy {
	e := errorOf(m)
	e.ErrorQueue = w.queue
	// Headers may choose among this error queue's own queues, and no others.
	if len(w.sources) == 1 {
		e.Queue = w.sources[0]
	} else if !slices.Contains(w.sources, e.Queue) {
		e.Queue = ""
	}
	w.found = append(w.found, store.Found{Error: e, Fingerprint: f, Behind: w.place})
	w.foundBytes += len(m.Body)
	return store.Copy{ID: e.ID, Status: store.Parked}
}
