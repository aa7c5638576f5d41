package store

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/broker"
)

// Copy is what the store knows of a message in an error queue.
type Copy struct {
	ID     string
	Status Status
	Seq    int64
	// Place orders retries.
	Place int64
}

func (c *Copy) fields() []any { return []any{&c.ID, &c.Status, &c.Seq, &c.Place} }

// CopyByID finds the error that a message in an error queue names.
func (s *Store) CopyByID(ctx context.Context, id string) (c Copy, found bool, err error) {
	found, err = s.Get(ctx, `SELECT id, status, seq, place FROM weir_errors WHERE id = ?`, []any{id}, c.fields()...)
	return c, found, err
}

// Copies are, by id, the errors whose messages an error queue should hold.
func (s *Store) Copies(ctx context.Context, errorQueue string) (map[string]Copy, error) {
	copies := map[string]Copy{}
	err := s.Query(ctx, `SELECT id, status, seq, place FROM weir_errors WHERE queued = 1 AND error_queue = ?`, []any{errorQueue}, func(r Row) error {
		var c Copy
		err := r.Scan(c.fields()...)
		copies[c.ID] = c
		return err
	})
	return copies, err
}

// Fingerprint tells apart the messages in error queues that name no error. Equal
// messages in one queue share it.
type Fingerprint [16]byte

// FingerprintOf leaves out the x- headers, which a broker changes when a message
// is looked at.
func FingerprintOf(errorQueue string, m broker.Message) Fingerprint {
	m.Headers = maps.Clone(m.Headers)
	maps.DeleteFunc(m.Headers, func(name string, _ any) bool { return strings.HasPrefix(name, "x-") })
	var e encoder
	e.text(errorQueue)
	e.properties(&m)
	sum := sha256.Sum256(append(e, m.Body...))
	return Fingerprint(sum[:])
}

// CopyByFingerprint finds the first error after a Seq that has the fingerprint,
// and whose message is still in its error queue.
func (s *Store) CopyByFingerprint(ctx context.Context, f Fingerprint, after int64) (c Copy, found bool, err error) {
	found, err = s.Get(ctx, `SELECT id, status, seq, place FROM weir_errors
		WHERE fingerprint = ? AND seq > ? AND queued = 1 ORDER BY seq LIMIT 1`, []any{f[:], after}, c.fields()...)
	return c, found, err
}

// Found is a message that was in an error queue without the store knowing.
type Found struct {
	Error
	// Fingerprint is nil if the message carries its error's id.
	Fingerprint *Fingerprint
	// Behind is the greatest Place among the messages ahead of it in the queue.
	Behind int64
}

// Adopt records found messages as errors. If a flow later records one of these
// ids while it still waits, the flow's account replaces this one.
func (s *Store) Adopt(ctx context.Context, found []Found) error {
	if len(found) == 0 {
		return nil
	}
	list := make([]Error, len(found))
	for i, f := range found {
		list[i] = f.Error
		list[i].adopted, list[i].place = true, f.Behind
		if f.Fingerprint != nil {
			list[i].fingerprint = f.Fingerprint[:]
		}
	}
	return s.writeErrors(ctx, func(tx errorTx) error { return tx.record(ctx, list) })
}

// CountCopies counts the messages that an error queue should hold.
func (s *Store) CountCopies(ctx context.Context, errorQueue string) (n int, err error) {
	_, err = s.Get(ctx, `SELECT count(*) FROM weir_errors WHERE queued = 1 AND error_queue = ?`, []any{errorQueue}, &n)
	return n, err
}

var unswept = `queued = 1 AND error_queue = ? AND ` + statusIn([]Status{Retrying, Resolved, Retried, Discarded})

// NeedsSweep reports whether an error queue holds messages that no longer wait.
func (s *Store) NeedsSweep(ctx context.Context, errorQueue string) (bool, error) {
	var seq int64
	return s.Get(ctx, `SELECT seq FROM weir_errors WHERE `+unswept+` LIMIT 1`, []any{errorQueue}, &seq)
}

// Swept notes that an error queue is rid of the messages that had stopped waiting
// by an ErrorsVersion.
func (s *Store) Swept(ctx context.Context, errorQueue string, version int64) error {
	_, err := s.execInPages(ctx, `UPDATE weir_errors SET queued = 0 WHERE seq IN
		(SELECT seq FROM weir_errors WHERE `+unswept+` AND version <= ? LIMIT ?)`, errorQueue, version)
	return err
}

// Unqueue notes that errors' messages are leaving their error queue.
func (s *Store) Unqueue(ctx context.Context, ids ...string) error {
	for chunk := range slices.Chunk(ids, pageSize) {
		if _, err := s.Exec(ctx, `UPDATE weir_errors SET queued = 0 WHERE id IN `+marks(len(chunk)), anys(chunk)...); err != nil {
			return err
		}
	}
	return nil
}
