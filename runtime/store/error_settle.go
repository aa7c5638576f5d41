package store

import (
	"context"
	"iter"
	"math"
	"slices"
)

// maxBatchBytes bounds the bodies that are in memory together, but for one.
const maxBatchBytes = 4 << 20

// batches cuts a list so that the messages of each part can be loaded at once.
// The parts are copies, so the list does not keep their messages alive.
func batches(list []Error) iter.Seq[[]Error] {
	return func(yield func([]Error) bool) {
		for start := 0; start < len(list); {
			end, size := start+1, list[start].Size
			for ; end < len(list) && size+list[end].Size <= maxBatchBytes; end++ {
				size += list[end].Size
			}
			if !yield(slices.Clone(list[start:end])) {
				return
			}
			start = end
		}
	}
}

// InFirstOrder visits the errors that match, in the order that their messages
// first came. They come without messages, in batches small enough for
// LoadMessages. visit may use the store.
func (s *Store) InFirstOrder(ctx context.Context, f ErrorFilter, visit func([]Error) error) error {
	c, err := s.conditionsOf(ctx, f)
	if err != nil {
		return err
	}
	return s.inFirstOrder(ctx, c, visit)
}

func (s *Store) inFirstOrder(ctx context.Context, c *conditions, visit func([]Error) error) error {
	c.add("(e.place, e.seq) > (?, ?)", int64(math.MinInt64), int64(0))
	for pages := 1; ; pages++ {
		page, err := s.pageOfErrors(ctx, "weir_errors", c, "e.place, e.seq", pageSize)
		if err != nil {
			return err
		}
		for batch := range batches(page) {
			if err := visit(batch); err != nil {
				return err
			}
		}
		if len(page) < pageSize {
			return nil
		}
		if pages == 2 { // or each later page might sort all that is left
			if _, err := s.Exec(ctx, s.dialect.analyzeErrors); err != nil {
				return err
			}
		}
		last := page[pageSize-1]
		copy(c.args[len(c.args)-2:], []any{last.place, last.Seq})
	}
}

// blockers selects the Waiting errors that came before e with its flow and key.
const blockers = `SELECT b.id FROM weir_errors b
	WHERE b.hold = e.hold AND b.hold IS NOT NULL AND b.status <> 'retrying' AND b.place < e.place ORDER BY b.place`

// Predecessors maps the id of each error in list to that of the Waiting error just
// before it with its flow and OrderKey, if there is one.
func (s *Store) Predecessors(ctx context.Context, list []Error) (map[string]string, error) {
	var seqs []any
	for i := range list {
		if list[i].OrderKey != "" {
			seqs = append(seqs, list[i].Seq)
		}
	}
	before := map[string]string{}
	for chunk := range slices.Chunk(seqs, rowsPerStatement) {
		err := s.Query(ctx, `SELECT e.id, coalesce((`+blockers+` DESC LIMIT 1), '') FROM weir_errors e WHERE e.seq IN `+marks(len(chunk)), chunk,
			func(r Row) error {
				var id, predecessor string
				err := r.Scan(&id, &predecessor)
				if predecessor != "" {
					before[id] = predecessor
				}
				return err
			})
		if err != nil {
			return nil, err
		}
	}
	return before, nil
}

// Blocker returns the first Waiting error before id with its flow and OrderKey, or "".
func (s *Store) Blocker(ctx context.Context, id string) (blocker string, err error) {
	_, err = s.Get(ctx, `SELECT coalesce((`+blockers+` LIMIT 1), '') FROM weir_errors e WHERE e.id = ?`, []any{id}, &blocker)
	return blocker, err
}

// SetStatus moves errors to Retrying, Retried, Resolved or Discarded, and counts
// those it moved. The last three are final, so news of a retry's end is never
// overwritten by news of its start.
func (s *Store) SetStatus(ctx context.Context, ids []string, to Status, who string) (n int, err error) {
	if len(ids) == 0 {
		return 0, nil
	}
	err = s.writeErrors(ctx, func(tx errorTx) error {
		if n, err = tx.setStatus(ctx, ids, to, who); err != nil || to != Retrying || n == len(ids) {
			return err
		}
		return tx.creditRetry(ctx, ids, who)
	})
	return n, err
}

// creditRetry names who retried the errors whose flow reported back first.
func (tx errorTx) creditRetry(ctx context.Context, ids []string, who string) error {
	for chunk := range slices.Chunk(ids, rowsPerStatement) {
		if _, err := tx.exec(ctx, `UPDATE weir_errors SET changed_by = ?, version = ? WHERE changed_by = '' AND id IN `+marks(len(chunk)),
			append([]any{who, tx.version}, anys(chunk)...)); err != nil {
			return err
		}
	}
	return nil
}

// SetEdited keeps the body that is sent in place of an error's own, or nil for none.
func (s *Store) SetEdited(ctx context.Context, e *Error, body []byte) error {
	_, err := s.Exec(ctx, `UPDATE weir_error_messages SET edited = ? WHERE seq = ?`, body, e.Seq)
	return err
}

// PurgeErrors deletes the settled errors that match, and counts them. It spares
// those not yet swept from their error queue, which would be found there as new.
// If archive is not nil, each batch is deleted only after archive has taken it,
// with its messages.
func (s *Store) PurgeErrors(ctx context.Context, f ErrorFilter, archive func([]Error) error) (int, error) {
	c, err := s.conditionsOf(ctx, f)
	if err != nil {
		return 0, err
	}
	c.add("e.queued = 0 AND e." + statusIn(Settled))
	total := 0
	err = s.inFirstOrder(ctx, c, func(batch []Error) error {
		if archive != nil {
			if err := s.LoadMessages(ctx, batch); err != nil {
				return err
			}
			if err := archive(batch); err != nil {
				return err
			}
		}
		n, err := s.purge(ctx, batch)
		total += n
		return err
	})
	return total, err
}

func (s *Store) purge(ctx context.Context, batch []Error) (int, error) {
	seqs := make([]int64, len(batch))
	for i := range batch {
		seqs[i] = batch[i].Seq
	}
	err := s.writeErrors(ctx, func(tx errorTx) (err error) {
		// A handled error may have been retried since it was chosen.
		seqs, err = List(ctx, tx, `SELECT seq FROM weir_errors WHERE `+statusIn(Settled)+` AND seq IN `+marks(len(seqs)), anys(seqs), Itself[int64])
		if err != nil || len(seqs) == 0 {
			return err
		}
		if err := tx.delete(ctx, seqs); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `DELETE FROM weir_error_text WHERE block BETWEEN ? AND ? AND NOT EXISTS
			(SELECT 1 FROM weir_errors WHERE seq >= block * ? AND seq < (block + 1) * ?)`,
			slices.Min(seqs)/errorsPerBlock, slices.Max(seqs)/errorsPerBlock, errorsPerBlock, errorsPerBlock)
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(seqs), nil
}
