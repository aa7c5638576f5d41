package store

import (
	"context"
	"errors"
)

// Claim is the right to write the state of a queue's messages. A replica that has
// lost the queue may not know it yet, and its writes would undo its successor's.
// The zero Claim is of nothing, and always holds.
type Claim struct {
	counter string
	number  int64
}

// ErrSuperseded says that another has claimed the queue since.
var ErrSuperseded = errors.New("another replica has taken over the queue")

// Claim ends all earlier claims on a queue, once their writes under way have ended.
func (s *Store) Claim(ctx context.Context, queue string) (Claim, error) {
	claim := Claim{counter: "claim " + queue}
	err := s.Write(ctx, func(tx *Tx) (err error) {
		claim.number, err = tx.Add(ctx, claim.counter, 1)
		return err
	})
	return claim, err
}

// ApplyAs is Apply, unless the claim has ended.
func (s *Store) ApplyAs(ctx context.Context, claim Claim, effects ...Effects) error {
	return s.Write(ctx, func(tx *Tx) error {
		if claim != (Claim{}) {
			switch latest, err := tx.Add(ctx, claim.counter, 0); {
			case err != nil:
				return err
			case latest != claim.number:
				return ErrSuperseded
			}
		}
		return tx.Apply(ctx, effects...)
	})
}
