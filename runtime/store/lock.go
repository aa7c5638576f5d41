package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weirflow/weir/runtime/internal/sqlitefile"
)

const (
	// lockTTL is how long a lock in PostgreSQL outlives its process.
	lockTTL = 10 * time.Second
	// lockPatience outlasts another process's look at a lock file.
	lockPatience = 500 * time.Millisecond
)

// ErrLocked says that someone else has the lock.
var ErrLocked = errors.New("locked")

// WithLock runs work while holding a lock, or fails with ErrLocked. The embedded
// store locks a file, which a process lets go as it dies, and which long writes
// cannot starve as they could a lease.
func (s *Store) WithLock(ctx context.Context, name string, work func(context.Context) error) error {
	if s.dir != "" {
		return s.withFileLock(ctx, name, lockPatience, work)
	}
	// A holder that is alive renews its lease, and one that died lets it lapse.
	var first time.Time
	err := Poll(ctx, func() (bool, error) {
		var expires time.Time
		held, err := s.Get(ctx, `SELECT expires FROM weir_leases WHERE name = ? AND expires > {now}`, []any{name}, &expires)
		if first.IsZero() {
			first = expires
		}
		if held && !expires.Equal(first) {
			return false, ErrLocked
		}
		return !held, err
	})
	if err != nil {
		return err
	}
	return s.WithLease(ctx, name, lockTTL, work)
}

// Locked reports whether anyone has a lock now.
func (s *Store) Locked(ctx context.Context, name string) (bool, error) {
	if s.dir == "" {
		return s.Leased(ctx, name)
	}
	err := s.withFileLock(ctx, name, pollInterval, func(context.Context) error { return nil })
	if errors.Is(err, ErrLocked) {
		return true, nil
	}
	return false, err
}

// withFileLock has SQLite lock an empty database, as it can on every system.
func (s *Store) withFileLock(ctx context.Context, name string, patience time.Duration, work func(context.Context) error) error {
	folder, sum := filepath.Join(s.dir, "locks"), sha256.Sum256([]byte(name))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file := filepath.Join(folder, hex.EncodeToString(sum[:8]))
	db, err := sql.Open("sqlite", sqlitefile.URL(file, fmt.Sprintf("_txlock=immediate&_busy_timeout=%d", patience.Milliseconds())))
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if sqlitefile.IsBusy(err) {
		return ErrLocked
	} else if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // closing lets go of the lock too
	return work(ctx)
}
