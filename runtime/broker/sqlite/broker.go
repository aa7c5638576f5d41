// Package sqlite is the embedded broker: durable queues in one SQLite file,
// which several processes on one machine may use at once.
//
// A session takes its inputs, publishes its outputs and journals its notes in
// one transaction, so that no crash makes a duplicate.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/weirflow/weir/runtime/broker"
)

// Broker implements broker.Broker.
type Broker struct {
	db     *sql.DB
	writer *writer
	close  func() error

	mu       sync.Mutex
	sessions map[*session]struct{} // nil once closed
}

// Open opens the queues in the file at path, creating it and its folder if need be.
func Open(path string) (*Broker, error) {
	b := &Broker{sessions: map[*session]struct{}{}}
	if err := b.open(path); err != nil {
		return nil, fmt.Errorf("cannot open the embedded broker's file %s: %w", path, err)
	}
	return b, nil
}

func (b *Broker) open(path string) error {
	locks, err := newLockDir(path + "-locks")
	if err != nil {
		return err
	}
	if b.db, err = openDatabase(path); err != nil {
		return err
	}
	if b.writer, err = startWriter(b.db, locks, b.wake); err != nil {
		return errors.Join(err, b.db.Close())
	}
	b.close = sync.OnceValue(b.shutDown)
	if err := b.writer.do(context.Background(), migrate); err != nil {
		return errors.Join(err, b.Close())
	}
	return nil
}

// Declare creates every queue, managed or not, since nobody else could. There
// are no exchanges here: a message goes straight to the queue it is for.
func (b *Broker) Declare(ctx context.Context, queues []broker.Queue) error {
	return b.writer.do(ctx, func(tx *tx) error {
		for _, q := range queues {
			tx.exec(`INSERT INTO queues (name, shared) VALUES (?1, ?2)
				ON CONFLICT DO UPDATE SET shared = ?2 WHERE shared != ?2`, q.Name, q.Shared)
		}
		return nil
	})
}

// Publish implements broker.Broker. If one message is refused, none is published.
func (b *Broker) Publish(ctx context.Context, messages ...broker.Outgoing) error {
	return b.writer.do(ctx, func(tx *tx) error { return tx.publish(messages) })
}

// Depth implements broker.Broker.
func (b *Broker) Depth(ctx context.Context, queue string) (int, error) {
	err := b.writer.do(ctx, func(tx *tx) error {
		if !tx.hasQueue(queue) {
			return noQueue(queue)
		}
		tx.liveHolders(queue)
		return nil
	})
	if err != nil {
		return 0, err
	}
	var depth int // counted on another connection, since a long queue would hold up the writer
	err = b.db.QueryRowContext(ctx, `SELECT count(*) FROM entries WHERE queue = ? AND holder IS NULL`, queue).Scan(&depth)
	return depth, err
}

// Health reports the last failure to write, until a write succeeds.
func (b *Broker) Health() error { return b.writer.health() }

// Close ends all sessions, and closes the file.
func (b *Broker) Close() error { return b.close() }

func (b *Broker) shutDown() error {
	b.mu.Lock()
	sessions := b.sessions
	b.sessions = nil
	b.mu.Unlock()
	var closing sync.WaitGroup
	for s := range sessions {
		closing.Go(func() { _ = s.Close() })
	}
	closing.Wait()
	return errors.Join(b.writer.stop(), b.db.Close())
}

// wake tells the sessions of the changed queues to look for messages.
func (b *Broker) wake(changed func(queue string) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for s := range b.sessions {
		if changed(s.holder.queue) {
			s.nudge()
		}
	}
}

func noQueue(name string) error { return fmt.Errorf("%w: %s", broker.ErrNoQueue, name) }
