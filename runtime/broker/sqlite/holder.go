package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

const leaveLimit = 2 * time.Second

// holder is a session or a browse: something that holds messages of one queue.
// It lives as long as its file is locked, which a crash ends too. Whoever finds
// it dead puts its messages back.
type holder struct {
	id       int64
	queue    string
	browsing bool
	lock     *os.File
}

var errEvicted = errors.New("the embedded broker's lock files were removed while in use")

func (b *Broker) join(ctx context.Context, queue string, browsing bool) (holder, error) {
	lock, err := b.writer.tx.locks.acquire()
	if err != nil {
		return holder{}, err
	}
	var id int64
	err = b.writer.do(ctx, func(tx *tx) error {
		if !tx.hasQueue(queue) {
			return noQueue(queue)
		}
		if live := tx.liveHolders(queue); browsing && slices.ContainsFunc(live, func(h holder) bool { return h.browsing }) {
			return broker.BeingBrowsed(queue)
		}
		id = tx.exec(`INSERT INTO holders (queue, lock, browsing) VALUES (?, ?, ?)`, queue, filepath.Base(lock.Name()), browsing)
		return nil
	})
	if err != nil {
		discardLock(lock)
		return holder{}, err
	}
	return holder{id, queue, browsing, lock}, nil
}

// leave runs a holder's last operation, and puts back what it still holds.
func (b *Broker) leave(h holder, last func(*tx)) error {
	defer discardLock(h.lock)
	ctx, cancel := context.WithTimeout(context.Background(), leaveLimit)
	defer cancel()
	return b.writer.do(ctx, func(tx *tx) error {
		last(tx)
		tx.evict(h)
		return nil
	})
}

// liveHolders evicts a queue's dead holders, and gives the others, oldest first.
func (tx *tx) liveHolders(queue string) []holder {
	var live, dead []holder
	var lock string
	h := holder{queue: queue}
	tx.each(`SELECT id, lock, browsing FROM holders WHERE queue = ? ORDER BY id`, []any{queue}, []any{&h.id, &lock, &h.browsing}, func() bool {
		if tx.locks.abandoned(lock) {
			dead = append(dead, h)
		} else {
			live = append(live, h)
		}
		return true
	})
	for _, h := range dead {
		tx.evict(h)
	}
	return live
}

// others gives the live holders of h's queue but h, and fails if h is not alive itself.
func (tx *tx) others(h holder) ([]holder, error) {
	live := tx.liveHolders(h.queue)
	i := slices.IndexFunc(live, func(other holder) bool { return other.id == h.id })
	if i < 0 {
		return nil, errEvicted
	}
	return slices.Delete(live, i, i+1), nil
}

func (tx *tx) evict(h holder) {
	tx.exec(`UPDATE entries SET holder = NULL, redelivered = redelivered OR ? WHERE queue = ? AND holder = ?`, !h.browsing, h.queue, h.id)
	tx.exec(`UPDATE notes SET holder = NULL WHERE holder = ?`, h.id)
	tx.exec(`DELETE FROM holders WHERE id = ?`, h.id)
	tx.changed[h.queue] = true
}

// room is what a holder may still take.
type room struct {
	count, bytes int
	empty        bool // nothing is held, so one message of any size fits
}

// take holds the oldest waiting messages with ids in (after, upTo]. Their tags are their ids.
func (tx *tx) take(h holder, after, upTo int64, room room) []*broker.Delivery {
	var id, first, last int64
	var size, count int
	tx.each(`SELECT id, size FROM entries WHERE queue = ? AND id > ? AND id <= ? AND holder IS NULL ORDER BY id LIMIT ?`,
		[]any{h.queue, after, upTo, room.count}, []any{&id, &size}, func() bool {
			if room.bytes -= size; room.bytes < 0 && !room.empty {
				return false
			}
			if count++; count == 1 {
				first = id
			}
			last, room.empty = id, false
			return true
		})
	if count == 0 {
		return nil
	}
	taken := make([]*broker.Delivery, 0, count)
	var row broker.Delivery
	var properties []byte
	var damage error
	tx.each(`SELECT id, redelivered, properties, body FROM entries JOIN messages USING (id)
		WHERE queue = ? AND entries.id BETWEEN ? AND ? AND holder IS NULL ORDER BY entries.id`,
		[]any{h.queue, first, last}, []any{&row.Tag, &row.Redelivered, &properties, &row.Body}, func() bool {
			d := row
			taken = append(taken, &d)
			damage = broker.ReadProperties(properties, &d.Message)
			return damage == nil
		})
	if damage != nil {
		tx.err = fmt.Errorf("message %d of queue %s: %w", row.Tag, h.queue, damage)
	}
	tx.exec(`UPDATE entries SET holder = ? WHERE queue = ? AND id BETWEEN ? AND ? AND holder IS NULL`, h.id, h.queue, first, last)
	return taken
}

// remove deletes messages that h holds.
func (tx *tx) remove(h holder, tags []uint64) {
	if len(tags) == 0 {
		return
	}
	list := []byte{'['}
	for _, tag := range tags {
		list = append(strconv.AppendUint(list, tag, 10), ',')
	}
	list[len(list)-1] = ']'
	tx.exec(`DELETE FROM entries WHERE queue = ? AND id IN (SELECT value FROM json_each(?))`, h.queue, string(list))
	tx.exec(`DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?))`, string(list))
}
