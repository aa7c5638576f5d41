package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

// HeldCode is the code of a message that is parked only because an earlier one of its key is.
const HeldCode = store.HeldCode

// holds are the parked messages that hold back their keys. They run ahead of the
// store by what is decided and not yet committed.
type holds struct {
	byKey map[string][]string // ids of errors, in the order their messages first came
	keyOf map[string]string
	// stored are the ids that the store is known to have had.
	stored map[string]bool
}

// blocker returns the error behind which a message must wait, or "".
func (h *holds) blocker(key, retryOf string) string {
	if ids := h.byKey[key]; len(ids) > 0 && ids[0] != retryOf {
		return ids[0]
	}
	return ""
}

// add puts a parked message last for its key, or in its old place if it failed again.
func (h *holds) add(key, id, retryOf string) {
	if key != "" {
		h.insert(key, id, retryOf)
		h.remove(retryOf)
	}
}

// insert puts a parked message before another of its key, or else last.
func (h *holds) insert(key, id, before string) {
	if key == "" {
		return
	}
	if h.byKey == nil {
		h.byKey, h.keyOf, h.stored = map[string][]string{}, map[string]string{}, map[string]bool{}
	}
	place := len(h.byKey[key])
	if h.keyOf[before] == key {
		place = slices.Index(h.byKey[key], before)
	}
	h.byKey[key], h.keyOf[id] = slices.Insert(h.byKey[key], place, id), key
}

func (h *holds) remove(id string) {
	key, held := h.keyOf[id]
	if !held {
		return
	}
	switch ids := h.byKey[key]; {
	case len(ids) == 1:
		delete(h.byKey, key)
	case ids[0] == id: // the usual case, which must not cost a copy of the rest
		h.byKey[key] = ids[1:]
	default:
		h.byKey[key] = slices.DeleteFunc(ids, func(other string) bool { return other == id })
	}
	delete(h.keyOf, id)
	delete(h.stored, id)
}

func (w *window) withHolds(use func(*holds)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	use(&w.holds)
}

func (h *holds) markStored(id string) {
	if _, held := h.keyOf[id]; held {
		h.stored[id] = true
	}
}

func (s *stint) loadHolds() error {
	return s.engine.persist(s.open, func() error {
		stored, err := s.engine.Store.Holds(s.open, s.flow.Path)
		s.window.withHolds(func(h *holds) {
			*h = holds{}
			for _, hold := range stored {
				h.add(hold.Key, hold.ErrorID, "")
				h.markStored(hold.ErrorID)
			}
		})
		return err
	})
}

// wasRetried reports whether the flow has already settled a retry of an error.
func (s *stint) wasRetried(id string) (bool, error) {
	var holding bool
	if s.window.withHolds(func(h *holds) { holding = h.stored[id] }); holding {
		return false, nil
	}
	var ended []store.Error
	err := s.engine.persist(s.open, func() (err error) {
		ended, err = s.engine.Store.Errors(s.open, store.ErrorFilter{IDs: []string{id}, Statuses: []store.Status{store.Resolved, store.Retried}}, 1)
		return err
	})
	// An error of no flow counts as retried as soon as it is sent.
	return len(ended) > 0 && ended[0].Flow == s.flow.Path, err
}

// tendHolds follows what operators and retries do to the flow's parked messages.
func (c *consumer) tendHolds(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	tended := int64(-1)
	for {
		// A failure leaves tended as it is; the housekeeper reports on the store.
		if version, err := c.engine.Store.ErrorsVersion(ctx); err == nil && version != tended && c.releaseHolds(ctx) == nil {
			tended = version
		}
		select {
		case <-ticker.C:
		case <-c.released:
			tended = -1
		case <-ctx.Done():
			return
		}
	}
}

// releaseHolds forgets the holds that were discarded, and replays the messages
// that nothing blocks any more.
func (c *consumer) releaseHolds(ctx context.Context) error {
	var gone map[string]bool
	s := c.current.Load()
	if s != nil {
		s.window.withHolds(func(h *holds) { gone = maps.Clone(h.stored) })
	}
	stored, err := c.engine.Store.Holds(ctx, c.flow.Path)
	if err != nil {
		return err
	}
	var free []string
	held, blocked := map[string]bool{}, map[string]bool{}
	for _, hold := range stored {
		held[hold.Key] = true
		delete(gone, hold.ErrorID)
		if blocked[hold.Key] = blocked[hold.Key] || hold.Status != store.Held; !blocked[hold.Key] {
			free = append(free, hold.ErrorID)
		}
	}
	c.held.Store(&held)
	if len(gone) > 0 {
		s.window.withHolds(func(h *holds) {
			for id := range gone {
				h.remove(id)
			}
		})
	}
	for ids := range slices.Chunk(free, store.MaxFilterIDs) {
		_, err := c.engine.Desk.Retry(ctx, parked.ByID(ids...), nil, "")
		if _, overtaken := errors.AsType[*parked.BlockedError](err); err != nil && !overtaken {
			return err
		}
	}
	return nil
}
