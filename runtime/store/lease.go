package store

import (
	"context"
	"errors"
	"time"
)

// ErrLeaseLost ends the context of work whose lease could not be renewed.
var ErrLeaseLost = errors.New("the lease was lost")

// Acquire takes or renews a lease until ttl from now, by the database's clock.
// It reports false if another holder has it.
func (s *Store) Acquire(ctx context.Context, name, holder string, ttl time.Duration) (bool, error) {
	n, err := s.Exec(ctx, `INSERT INTO weir_leases (name, holder, expires) VALUES (?, ?, {now} + ?)
		ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
		WHERE weir_leases.holder = excluded.holder OR weir_leases.expires <= {now}`, name, holder, ttl.Microseconds())
	return n == 1, err
}

// Release gives up a lease, if holder has it.
func (s *Store) Release(ctx context.Context, name, holder string) error {
	_, err := s.Exec(ctx, `DELETE FROM weir_leases WHERE name = ? AND holder = ?`, name, holder)
	return err
}

// Leased reports whether anyone holds a lease now.
func (s *Store) Leased(ctx context.Context, name string) (bool, error) {
	var holder string
	return s.Get(ctx, `SELECT holder FROM weir_leases WHERE name = ? AND expires > {now}`, []any{name}, &holder)
}

// WithLease waits for a lease, and runs work while renewing it. If this process
// dies, another has the lease within ttl. If the lease cannot be renewed, the
// context of work ends with ErrLeaseLost before anyone else can have it.
func (s *Store) WithLease(ctx context.Context, name string, ttl time.Duration, work func(context.Context) error) error {
	holder := NewID()
	var asked time.Time
	err := Poll(ctx, func() (bool, error) {
		if taken, err := s.Leased(ctx, name); taken || err != nil {
			return false, err
		}
		asked = time.Now()
		return s.Acquire(ctx, name, holder, ttl)
	})
	if err != nil {
		return err
	}

	leased, end := context.WithCancelCause(ctx)
	renewing := make(chan struct{})
	go func() {
		defer close(renewing)
		s.renew(leased, name, holder, ttl, asked, func() { end(ErrLeaseLost) })
	}()
	defer func() {
		end(nil)
		<-renewing
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ttl)
		defer cancel()
		_ = s.Release(ctx, name, holder) // otherwise it expires
	}()
	if err = work(leased); err != nil && errors.Is(context.Cause(leased), ErrLeaseLost) {
		return errors.Join(ErrLeaseLost, err)
	}
	return err
}

func (s *Store) renew(ctx context.Context, name, holder string, ttl time.Duration, asked time.Time, lost func()) {
	trusted := ttl - ttl/10 // leaves work a moment to stop
	expiry := time.AfterFunc(trusted-time.Since(asked), lost)
	defer expiry.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(ttl / 5):
		}
		asked = time.Now()
		switch held, err := s.Acquire(ctx, name, holder, ttl); {
		case held:
			expiry.Reset(trusted - time.Since(asked))
		case err == nil:
			lost()
		}
	}
}
