package store_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

func TestReplicasStartAndWriteTogether(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, d storetest.Database) {
		var replicas errgroup.Group
		for range 6 {
			replicas.Go(func() error {
				s, err := store.Open(ctx, d.URL, d.DataDir)
				if err != nil {
					return err
				}
				for range 5 {
					err = errors.Join(err, s.Apply(ctx, store.Effects{
						Errors: []store.Error{failure(store.NewID())},
						State:  []store.StateWrite{{State: "s", Key: "a", Value: []byte("1")}, {State: "s", Key: "b"}},
					}))
				}
				return errors.Join(err, s.Close())
			})
		}
		check(t, replicas.Wait())
		s := d.Open(t)
		equal(t, must(s.CountErrors(ctx, store.ErrorFilter{})), 30)
		equal(t, must(s.LastErrorSeq(ctx)), 30)
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, d storetest.Database) {
		must(d.Open(t).Exec(ctx, `INSERT INTO weir_migrations (name, applied) VALUES ('errors.99', 0)`))
		_, err := store.Open(ctx, d.URL, d.DataDir)
		equal(t, errors.Is(err, store.ErrNewerSchema), true)
		fails(t, err, "a newer weir has upgraded this store (migration errors.99)")
	})
}

func TestBadURLsKeepTheirPassword(t *testing.T) {
	for url, words := range map[string]string{
		"mysql://me:hunter2@db.invalid/x":                     "must begin with postgres://",
		"postgres://me:hunter2%zz@db.invalid/x":               "percent-encode",
		"postgres://db.invalid/x?password=hunter2&sslmode=no": "is not valid",
	} {
		_, err := store.Open(ctx, url, "")
		fails(t, err, words)
		equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}

func TestOnlyItsOwnerReadsTheFile(t *testing.T) {
	dir := t.TempDir()
	check(t, storetest.Database{DataDir: dir}.Open(t).Ping(ctx))
	for _, name := range []string{store.FileName, store.FileName + "-wal"} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has the mode %v", name, mode)
		}
	}
}

func TestAnyFolderName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "50% #1 é", ".weir")
	check(t, storetest.Database{DataDir: dir}.Open(t).Ping(ctx))
	must(os.Stat(filepath.Join(dir, store.FileName)))
}

func TestACancelledWriteChangesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		check(t, s.SetSetting(ctx, "k", []byte("v")))
		cancelled, cancel := context.WithCancel(ctx)
		err := s.Write(cancelled, func(tx *store.Tx) error {
			must(tx.Exec(cancelled, `DELETE FROM weir_settings`))
			cancel()
			return nil
		})
		equal(t, err != nil, true)
		equal(t, must(s.Setting(ctx, "k")), []byte("v"))
	})
}

func TestPausesSettingsAndTheAuditLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		equal(t, must(s.Pause(ctx, "a.b", "ann")), true)
		equal(t, must(s.Pause(ctx, "a.b", "bob")), false)
		pause := must(s.Pauses(ctx))["a.b"]
		equal(t, pause.Who, "ann")
		equal(t, time.Since(pause.Time).Abs() < time.Minute, true)
		equal(t, must(s.Resume(ctx, "a.b", "bob")), true)
		equal(t, must(s.Resume(ctx, "a.b", "cy")), false)
		equal(t, len(must(s.Pauses(ctx))), 0)

		log := must(s.AuditLog(ctx, 0, 1))
		log = append(log, must(s.AuditLog(ctx, log[0].Seq, 0))...)
		equal(t, each(log, func(c store.Change) string { return c.Who + " " + c.Action + " " + c.Subject }),
			[]string{"bob flow resume a.b", "ann flow pause a.b"})

		for _, v := range [][]byte{{0, 255}, {}, nil} {
			check(t, s.SetSetting(ctx, "site", v))
			equal(t, must(s.Setting(ctx, "site")), v)
		}
	})
}

func TestLeaseHasOneHolder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		equal(t, must(s.Acquire(ctx, "l", "a", time.Hour)), true)
		equal(t, must(s.Acquire(ctx, "l", "b", time.Hour)), false)
		check(t, s.Release(ctx, "l", "b"))
		equal(t, must(s.Leased(ctx, "l")), true)

		// a renews for a moment and dies, and the others take turns after it.
		equal(t, must(s.Acquire(ctx, "l", "a", 50*time.Millisecond)), true)
		var inside, overlaps, turns atomic.Int32
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() {
				must(0, s.WithLease(ctx, "l", time.Minute, func(context.Context) error {
					overlaps.Add(inside.Add(1) - 1)
					time.Sleep(10 * time.Millisecond)
					inside.Add(-1)
					turns.Add(1)
					return nil
				}))
			})
		}
		all.Wait()
		equal(t, []int32{turns.Load(), overlaps.Load()}, []int32{4, 0})
		equal(t, must(s.Leased(ctx, "l")), false)
	})
}

func TestLeaseIsRenewedUntilItIsLost(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		err := s.WithLease(ctx, "l", 10*time.Second, func(leased context.Context) error {
			expiry := func() (at time.Time) {
				must(s.Get(ctx, `SELECT expires FROM weir_leases`, nil, &at))
				return at
			}
			first := expiry()
			check(t, store.Poll(leased, func() (bool, error) { return expiry().After(first), nil }))
			must(s.Exec(ctx, `UPDATE weir_leases SET holder = 'another', expires = {now} + 60000000`))
			<-leased.Done()
			return leased.Err()
		})
		equal(t, errors.Is(err, store.ErrLeaseLost), true)
		equal(t, must(s.Leased(ctx, "l")), true)
	})
}
