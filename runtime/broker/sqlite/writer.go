package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/sqlitefile"
)

const (
	pollInterval = 25 * time.Millisecond // how soon another process's messages are noticed
	lockRetry    = time.Millisecond
	lockLimit    = 30 * time.Second
)

// writer owns the connection that writes. All operations that are waiting when
// it is free share one transaction, and so one sync of the disk.
type writer struct {
	tx        *tx
	turnstile *os.File
	wake      func(changed func(queue string) bool)

	operations        chan operation
	stopping, stopped chan struct{}
	failure           atomic.Pointer[error]
}

type operation struct {
	run  func(*tx) error
	done chan error
}

func startWriter(db *sql.DB, locks lockDir, wake func(func(string) bool)) (*writer, error) {
	turnstile, err := locks.open("turnstile")
	if err != nil {
		return nil, err
	}
	w := &writer{
		turnstile: turnstile, wake: wake,
		operations: make(chan operation), stopping: make(chan struct{}), stopped: make(chan struct{}),
	}
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, turnstile.Close())
	}
	if err := w.inTurn(conn, writerSetup); err != nil {
		return nil, errors.Join(err, conn.Close(), turnstile.Close())
	}
	w.tx = newTx(conn, locks)
	go w.loop()
	return w, nil
}

// do runs an operation in a transaction, and returns once that is durable. An
// operation's own error undoes nothing; a failed statement undoes everything.
// If ctx ends first, the operation may still take effect.
func (w *writer) do(ctx context.Context, run func(*tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	op := operation{run, make(chan error, 1)}
	select {
	case w.operations <- op:
	case <-w.stopping:
		return broker.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-op.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) loop() {
	defer close(w.stopped)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var version int64
	for {
		select {
		case op := <-w.operations:
			w.commit(w.gather(op))
		case <-poll.C:
			w.tx.reset()
			// The version moves only when another connection commits.
			if now := w.tx.number(`PRAGMA data_version`); now != version {
				version = now
				w.wake(func(string) bool { return true })
			}
		case <-w.stopping:
			return
		}
	}
}

func (w *writer) gather(first operation) []operation {
	group := []operation{first}
	for {
		select {
		case op := <-w.operations:
			group = append(group, op)
		default:
			return group
		}
	}
}

func (w *writer) commit(group []operation) {
	tx, results := w.tx, make([]error, len(group))
	tx.reset()
	if tx.err = w.inTurn(tx.conn, `BEGIN IMMEDIATE`); tx.err == nil {
		for i, op := range group {
			results[i] = op.run(tx)
		}
		tx.commit()
	}
	if tx.err != nil {
		err := fmt.Errorf("the embedded broker cannot write: %w", tx.err)
		w.failure.Store(&err)
		for _, op := range group {
			op.done <- err
		}
		return
	}
	if tx.wrote {
		w.failure.Store(nil)
	}
	for i, op := range group {
		op.done <- results[i]
	}
	if len(tx.changed) > 0 {
		w.wake(func(queue string) bool { return tx.changed[queue] })
	}
}

// inTurn runs a statement that needs the file's write lock. Whoever waits for
// that lock holds the turnstile, so a busy process cannot starve the others.
func (w *writer) inTurn(conn *sql.Conn, statement string) error {
	if err := w.retry(func() (bool, error) { return tryLock(w.turnstile) }); err != nil {
		return err
	}
	defer unlock(w.turnstile)
	return w.retry(func() (bool, error) {
		_, err := conn.ExecContext(context.Background(), statement)
		if sqlitefile.IsBusy(err) {
			return false, nil
		}
		return true, err
	})
}

func (w *writer) retry(try func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < lockLimit; {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-time.After(lockRetry):
		case <-w.stopping:
			return broker.ErrClosed
		}
	}
	return fmt.Errorf("another process has kept its file locked for %s", lockLimit)
}

func (w *writer) health() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *writer) stop() error {
	close(w.stopping)
	<-w.stopped
	return errors.Join(w.tx.close(), w.turnstile.Close())
}
