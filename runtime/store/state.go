package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"
)

// StateWrite sets one key of a state. Keys and values may hold any bytes.
type StateWrite struct {
	State, Key string
	Value      []byte    // nil deletes the key
	Expires    time.Time // zero for never
}

const unexpired = `(expires = 0 OR expires > ?)`

// writeState keeps the last write to each key.
func (tx *Tx) writeState(ctx context.Context, writes []StateWrite) error {
	// Replicas that lock rows in one order cannot deadlock.
	byKey := func(a, b StateWrite) int { return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.Key, b.Key)) }
	slices.SortStableFunc(writes, byKey)
	var rows [][]any
	deleted := map[string][][]byte{}
	for i, w := range writes {
		if i+1 < len(writes) && byKey(w, writes[i+1]) == 0 {
			continue
		}
		if w.Value == nil {
			deleted[w.State] = append(deleted[w.State], IndexKey(w.Key))
			continue
		}
		var longKey []byte
		if len(w.Key) > maxIndexed {
			longKey = []byte(w.Key)
		}
		rows = append(rows, []any{w.State, IndexKey(w.Key), longKey, w.Expires, w.Value})
	}
	for state, keys := range deleted {
		if _, err := tx.Exec(ctx, `DELETE FROM weir_state WHERE state = ? AND key `+tx.dialect.amongList, state, tx.dialect.list(keys)); err != nil {
			return err
		}
	}
	return tx.Insert(ctx, `INSERT INTO weir_state (state, key, long_key, expires, value) VALUES {rows}
		ON CONFLICT (state, key) DO UPDATE SET expires = excluded.expires, value = excluded.value`, rows)
}

// GetState returns a key's value, or nil if it has none or has expired.
func (s *Store) GetState(ctx context.Context, state, key string) ([]byte, error) {
	values, err := s.GetStates(ctx, state, []string{key})
	return values[key], err
}

// GetStates returns the values of those keys that have one.
func (s *Store) GetStates(ctx context.Context, state string, keys []string) (map[string][]byte, error) {
	indexed := make([][]byte, len(keys))
	for i, key := range keys {
		indexed[i] = IndexKey(key)
	}
	values := make(map[string][]byte, len(keys))
	err := s.Query(ctx, `SELECT coalesce(long_key, key), value FROM weir_state WHERE state = ? AND `+unexpired+` AND key `+s.dialect.amongList,
		[]any{state, time.Now(), s.dialect.list(indexed)},
		func(r Row) error {
			var key string
			var value []byte
			err := r.Scan(&key, &value)
			values[key] = notNil(value)
			return err
		})
	return values, err
}

// ScanState visits the unexpired keys that begin with prefix, in the byte order of
// their first 512 bytes, until visit returns false or an error. It reads a page
// at a time, and visit may use the store.
func (s *Store) ScanState(ctx context.Context, state, prefix string, visit func(StateWrite) (more bool, err error)) error {
	for w, err := range s.scan(ctx, `weir_state WHERE `+unexpired, time.Now(), state, prefix) {
		if err != nil {
			return err
		}
		w.Value = notNil(w.Value)
		if more, err := visit(w); !more || err != nil {
			return err
		}
	}
	return nil
}

// pageBytes is about how much a page of a scan holds, however large its values are.
const pageBytes = 2 << 20

// scan yields the keys that begin with prefix, from a table and a condition with one argument.
func (s *Store) scan(ctx context.Context, where string, argument any, state, prefix string) iter.Seq2[StateWrite, error] {
	return func(yield func(StateWrite, error) bool) {
		start := prefix[:min(len(prefix), maxIndexed)]
		from, to := []byte(start), afterPrefix(start)
		// Pages start small, because many scans want only their first few keys.
		for limit := 16; ; {
			page, err := List(ctx, s, `SELECT coalesce(long_key, key), expires, value FROM `+where+`
				AND state = ? AND key >= ? AND key < ? ORDER BY key LIMIT ?`,
				[]any{argument, state, from, to, limit},
				func(w *StateWrite) []any { return []any{&w.Key, &w.Expires, &w.Value} })
			if err != nil {
				yield(StateWrite{}, err)
				return
			}
			largest := 1
			for _, w := range page {
				largest = max(largest, len(w.Value))
				if w.State = state; strings.HasPrefix(w.Key, prefix) && !yield(w, nil) {
					return
				}
			}
			if len(page) < limit {
				return
			}
			from = append(IndexKey(page[limit-1].Key), 0)
			limit = min(limit*4, pageSize, pageBytes/largest+1)
		}
	}
}

// afterPrefix is greater than every index key that begins with prefix, and not
// greater than any later one.
func afterPrefix(prefix string) []byte {
	return []byte(prefix + strings.Repeat("\xff", 2*maxIndexed))
}

// SweepState deletes the keys that have expired, and counts them.
func (s *Store) SweepState(ctx context.Context) (int, error) {
	now := time.Now()
	// The outer test spares a key that was written again meanwhile.
	return s.execInPages(ctx, `DELETE FROM weir_state WHERE expires BETWEEN 1 AND ? AND (state, key) IN
		(SELECT state, key FROM weir_state WHERE expires > 0 AND expires <= ? LIMIT ?)`, now, now)
}

// notNil keeps empty bytes from being taken for NULL, or for absence.
func notNil(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}
