package store

import (
	"context"
	"iter"
)

// A layer holds writes to state that have not taken effect. Its name begins with
// the id of its run.

const replaceStaged = ` ON CONFLICT (layer, state, key) DO UPDATE SET expires = excluded.expires, value = excluded.value`

// Stage adds writes, each to a key of its own, to a layer.
func (tx *Tx) Stage(ctx context.Context, layer string, writes []StateWrite) error {
	rows := make([][]any, len(writes))
	for i, w := range writes {
		var longKey []byte
		if len(w.Key) > maxIndexed {
			longKey = []byte(w.Key)
		}
		rows[i] = []any{[]byte(layer), w.State, IndexKey(w.Key), longKey, w.Expires, w.Value}
	}
	return tx.Insert(ctx, `INSERT INTO weir_staged (layer, state, key, long_key, expires, value) VALUES {rows}`+replaceStaged, rows)
}

// MergeLayer moves the writes of one layer over those of another.
func (tx *Tx) MergeLayer(ctx context.Context, from, to string) error {
	_, err := tx.Exec(ctx, `INSERT INTO weir_staged (layer, state, key, long_key, expires, value)
		SELECT ?, state, key, long_key, expires, value FROM weir_staged WHERE layer = ?`+replaceStaged, []byte(to), []byte(from))
	if err != nil {
		return err
	}
	return tx.dropLayer(ctx, from)
}

// ApplyLayer makes a layer's writes take effect. Those that older layers hold for the same keys lapse.
func (tx *Tx) ApplyLayer(ctx context.Context, layer string, older ...string) error {
	name := []byte(layer)
	for _, other := range older {
		_, err := tx.Exec(ctx, `DELETE FROM weir_staged WHERE layer = ? AND EXISTS
			(SELECT 1 FROM weir_staged n WHERE n.layer = ? AND n.state = weir_staged.state AND n.key = weir_staged.key)`, []byte(other), name)
		if err != nil {
			return err
		}
	}
	for _, statement := range []string{
		`DELETE FROM weir_state WHERE (state, key) IN (SELECT state, key FROM weir_staged WHERE layer = ? AND value IS NULL)`,
		`INSERT INTO weir_state (state, key, long_key, expires, value)
			SELECT state, key, long_key, expires, value FROM weir_staged WHERE layer = ? AND value IS NOT NULL
			ON CONFLICT (state, key) DO UPDATE SET expires = excluded.expires, value = excluded.value`,
	} {
		if _, err := tx.Exec(ctx, statement, name); err != nil {
			return err
		}
	}
	return tx.dropLayer(ctx, layer)
}

func (tx *Tx) dropLayer(ctx context.Context, layer string) error {
	_, err := tx.Exec(ctx, `DELETE FROM weir_staged WHERE layer = ?`, []byte(layer))
	return err
}

// DropLayers deletes the layers whose names begin with prefix.
func (tx *Tx) DropLayers(ctx context.Context, prefix string) error {
	_, err := tx.Exec(ctx, `DELETE FROM weir_staged WHERE layer >= ? AND layer < ?`, []byte(prefix), afterPrefix(prefix))
	return err
}

// GetStaged returns a layer's write to a key.
func (s *Store) GetStaged(ctx context.Context, layer, state, key string) (w StateWrite, found bool, err error) {
	w = StateWrite{State: state, Key: key}
	found, err = s.Get(ctx, `SELECT expires, value FROM weir_staged WHERE layer = ? AND state = ? AND key = ?`,
		[]any{[]byte(layer), state, IndexKey(key)}, &w.Expires, &w.Value)
	return w, found, err
}

// ScanStaged yields a layer's writes to the keys that begin with prefix, in ScanState's order.
func (s *Store) ScanStaged(ctx context.Context, layer, state, prefix string) iter.Seq2[StateWrite, error] {
	return s.scan(ctx, `weir_staged WHERE layer = ?`, []byte(layer), state, prefix)
}
