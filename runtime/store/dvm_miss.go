package store

import (
	"context"
	"time"
)

// MaxMissedCodes is how many different codes are kept for a table. Past that,
// those that missed least are forgotten.
const MaxMissedCodes = 10_000

// Miss counts the look-ups of one code that found no row.
type Miss struct {
	Table, Column, Code string
	Count               int64
	First, Last         time.Time // set by the store
}

// AddMisses adds to the counts.
func (s *Store) AddMisses(ctx context.Context, misses []Miss) error {
	if len(misses) == 0 {
		return nil
	}
	// Codes that differ may be the same once clipped, and a statement can change a row only once.
	sums, tables := map[[3]string]int64{}, map[string]bool{}
	for _, m := range misses {
		sums[[3]string{m.Table, Clip(m.Column, maxIndexed), Clip(m.Code, maxIndexed)}] += m.Count
		tables[m.Table] = true
	}
	var rows [][]any
	now := time.Now()
	for key, sum := range sums {
		rows = append(rows, []any{key[0], key[1], key[2], sum, now, now})
	}
	return s.Write(ctx, func(tx *Tx) error {
		if _, err := tx.Add(ctx, "dvms.misses", 1); err != nil {
			return err
		}
		err := tx.Insert(ctx, `INSERT INTO weir_dvm_misses (dvm, column_name, code, misses, earliest, latest) VALUES {rows}
			ON CONFLICT (dvm, column_name, code) DO UPDATE SET misses = weir_dvm_misses.misses + excluded.misses, latest = excluded.latest`, rows)
		if err != nil {
			return err
		}
		for table := range tables {
			if err := tx.boundMisses(ctx, table); err != nil {
				return err
			}
		}
		return nil
	})
}

func (tx *Tx) boundMisses(ctx context.Context, table string) error {
	var codes int
	if _, err := tx.Get(ctx, `SELECT count(*) FROM weir_dvm_misses WHERE dvm = ?`, []any{table}, &codes); err != nil || codes <= MaxMissedCodes {
		return err
	}
	_, err := tx.Exec(ctx, `DELETE FROM weir_dvm_misses WHERE dvm = ? AND (column_name, code) IN
		(SELECT column_name, code FROM weir_dvm_misses WHERE dvm = ? ORDER BY misses, latest LIMIT ?)`, table, table, codes-MaxMissedCodes)
	return err
}

// Misses returns the codes that missed most in one table, or in any for "".
func (s *Store) Misses(ctx context.Context, table string, limit int) ([]Miss, error) {
	var c conditions
	given(&c, "dvm = ?", table)
	return List(ctx, s, `SELECT dvm, column_name, code, misses, earliest, latest FROM weir_dvm_misses`+c.where()+
		` ORDER BY misses DESC, dvm, column_name, code LIMIT ?`, append(c.args, orDefault(limit)),
		func(m *Miss) []any { return []any{&m.Table, &m.Column, &m.Code, &m.Count, &m.First, &m.Last} })
}

// ClearMisses forgets a table's misses: all of them, or those of a column or
// code that is not "".
func (s *Store) ClearMisses(ctx context.Context, table, column, code string) error {
	var c conditions
	c.add("dvm = ?", table)
	given(&c, "column_name = ?", Clip(column, maxIndexed))
	given(&c, "code = ?", Clip(code, maxIndexed))
	_, err := s.Exec(ctx, `DELETE FROM weir_dvm_misses`+c.where(), c.args...)
	return err
}
