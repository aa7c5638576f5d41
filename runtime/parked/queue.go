package parked

import (
	"context"
	"errors"

	"github.com/weirflow/weir/runtime/broker"
)

// Sweep removes from an error queue the messages that were retried or discarded.
// If there are none, it costs one look at an index.
func (d *Desk) Sweep(ctx context.Context, errorQueue string) error {
	if needed, err := d.store.NeedsSweep(ctx, errorQueue); !needed || err != nil {
		return err
	}
	return d.alone(ctx, func(ctx context.Context) error { return d.sweep(ctx, errorQueue) })
}

func (d *Desk) sweep(ctx context.Context, errorQueue string) error {
	if needed, err := d.store.NeedsSweep(ctx, errorQueue); !needed || err != nil {
		return err
	}
	return d.newWalk(errorQueue).run(ctx)
}

// Adopt records as errors the messages in an error queue that the store does not
// know, and counts them. It leaves them as they are, and removes second copies of
// an error. It goes through the queue only if its depth says that something came.
func (d *Desk) Adopt(ctx context.Context, errorQueue string) (int, error) {
	copies, err := d.store.CountCopies(ctx, errorQueue)
	if err != nil {
		return 0, err
	}
	depth, err := d.broker.Depth(ctx, errorQueue)
	if depth == 0 || err != nil {
		return 0, err
	}
	d.mu.Lock()
	surplus, known := d.surplus[errorQueue]
	d.mu.Unlock()
	if known && depth-copies == surplus {
		return 0, nil
	}
	w := d.newWalk(errorQueue)
	err = d.alone(ctx, w.run)
	return w.adopted, err
}

// Take hands each message of a queue to take, removes it once take has returned
// nil, and counts them. The error for which a message was parked, or of which it
// is a retry, is discarded. An error queue is swept on the way.
func (d *Desk) Take(ctx context.Context, queue, who string, take func(*broker.Message) error) (int, error) {
	w := d.newWalk(queue)
	w.take, w.who = take, who
	var err error
	if len(w.sources) > 0 {
		err = d.alone(ctx, w.run)
	} else {
		err = w.browse(ctx, func(m *broker.Message) (broker.Verdict, error) { return w.hand(m, RetryOf(m)) })
	}
	return w.taken, errors.Join(err, d.audit(ctx, who, "queue take", queue, w.taken))
}

// sources lists the queues whose error queue this is.
func (d *Desk) sources(errorQueue string) (names []string) {
	for _, q := range d.queues {
		if q.ErrorQueue == errorQueue {
			names = append(names, q.Name)
		}
	}
	return names
}
