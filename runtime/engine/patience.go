package engine

import (
	"context"
	"errors"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// The waits between tries at a broker or store that is away.
const (
	firstDelay   = 100 * time.Millisecond
	longestDelay = 5 * time.Second
)

func grow(delay time.Duration) time.Duration { return min(2*delay, longestDelay) }

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// persist tries something on the store until it works, or ctx ends.
func (e *Engine) persist(ctx context.Context, try func() error) error {
	err := try()
	if err == nil {
		return nil
	}
	self := new(witness)
	defer e.troubles.reportAs(ctx, self, storeSubject, nil)
	for delay := firstDelay; err != nil && !errors.Is(err, store.ErrSuperseded); delay = grow(delay) { // no wait would mend that
		e.troubles.reportAs(ctx, self, storeSubject, err)
		if !sleep(ctx, delay) {
			break
		}
		err = try()
	}
	return err
}

// patientState reads state, and waits for a store that is away.
type patientState struct{ *Engine }

func (p patientState) GetState(ctx context.Context, state, key string) (value []byte, err error) {
	err = p.persist(ctx, func() error {
		value, err = p.Store.GetState(ctx, state, key)
		return err
	})
	return value, err
}

func (p patientState) ScanState(ctx context.Context, state, prefix string, visit func(store.StateWrite) (bool, error)) error {
	return p.Store.ScanState(ctx, state, prefix, visit) // it cannot start again once it has visited
}
