package sqlite

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

const browsePoll = 20 * time.Millisecond

var browsePage = room{count: 512, bytes: 4 << 20, empty: true}

// Browse implements broker.Broker. It holds a page of messages at a time, and
// an ordered session takes no more until it is over.
func (b *Broker) Browse(ctx context.Context, queue string, visit func(*broker.Message) (broker.Verdict, error)) error {
	h, err := b.join(ctx, queue, true)
	// Two browses would divide the messages between them.
	for start := time.Now(); errors.Is(err, broker.ErrBusy) && time.Since(start) < broker.BrowsePatience; {
		time.Sleep(browsePoll)
		h, err = b.join(ctx, queue, true)
	}
	if err != nil {
		return err
	}
	c := cursor{holder: h}
	err = c.walk(ctx, b.writer, visit)
	return cmp.Or(err, b.leave(h, func(tx *tx) { _ = c.settle(tx) })) // an evicted browse leaves its messages in place
}

// cursor is the place of a browse.
type cursor struct {
	holder      holder
	after, upTo int64
	page        []*broker.Delivery
	removed     []uint64
}

func (c *cursor) walk(ctx context.Context, w *writer, visit func(*broker.Message) (broker.Verdict, error)) error {
	for {
		if err := w.do(ctx, c.turn); err != nil || len(c.page) == 0 {
			return err
		}
		c.removed = nil
		for _, d := range c.page {
			if err := ctx.Err(); err != nil {
				return err
			}
			verdict, err := visit(&d.Message)
			if err != nil || verdict == broker.Stop {
				return err
			}
			if verdict == broker.Remove {
				c.removed = append(c.removed, d.Tag)
			}
		}
	}
}

// turn settles the page, and takes the next.
func (c *cursor) turn(tx *tx) error {
	if err := c.settle(tx); err != nil {
		return err
	}
	h := c.holder
	if len(c.page) == 0 {
		c.upTo = tx.number(`SELECT coalesce(max(id), 0) FROM entries WHERE queue = ?`, h.queue)
	} else {
		first, last := c.page[0].Tag, c.page[len(c.page)-1].Tag
		tx.exec(`UPDATE entries SET holder = NULL WHERE queue = ? AND id BETWEEN ? AND ? AND holder = ?`, h.queue, first, last, h.id)
		c.after = int64(last)
	}
	c.page = tx.take(h, c.after, c.upTo, browsePage)
	return nil
}

func (c *cursor) settle(tx *tx) error {
	if _, err := tx.others(c.holder); err != nil {
		return err
	}
	tx.remove(c.holder, c.removed)
	return nil
}
