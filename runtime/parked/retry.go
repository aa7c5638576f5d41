package parked

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/grace"
	"github.com/weirflow/weir/runtime/store"
)

// BlockedError refuses a retry that would overtake an earlier message of its key.
type BlockedError struct{ ID, Blocker string }

func (e *BlockedError) Error() string {
	return fmt.Sprintf("error %s is held behind error %s, which has the same order key: retry or discard that one", e.ID, e.Blocker)
}

var retriable = []store.Status{store.Parked, store.Held, store.Handled}

// Retry sends the selected errors' messages back to their queues, in the order
// they first came. edited, if not nil, is sent in place of the body, and then the
// selection must be one id. Of two retries at once, one does the work.
//
// A message is passed over while an earlier one of its order key is parked or held
// and not selected. If for that reason nothing is sent, the error is a *BlockedError.
//
// A crash may leave messages sent and not yet marked. They stay parked until
// their flow reports on them.
func (d *Desk) Retry(ctx context.Context, sel Selection, edited []byte, who string) (Result, error) {
	action := "errors retry"
	if edited != nil {
		if len(sel.IDs) != 1 {
			return Result{}, errors.New("an edited body can be sent for only one error, chosen by its id")
		}
		action = "errors edit and retry"
	}
	filters, err := d.narrow(ctx, sel, retriable)
	if err != nil {
		return Result{}, err
	}
	r := retry{Desk: d, edited: edited, who: who}
	err = d.alone(ctx, func(ctx context.Context) error { return r.run(ctx, filters) })
	if err == nil && r.Done == 0 {
		err = r.refusal
	}
	return r.Result, errors.Join(err, d.audit(ctx, who, action, d.describe(ctx, sel), r.Done))
}

// RetryQueue moves what is in a queue's error queue back, in order, whoever put
// it there. It takes the name of either. Where queues share an error queue, each
// message goes to its own, or to the one named if that is not known. Messages that
// were already retried or discarded are removed, and not sent.
func (d *Desk) RetryQueue(ctx context.Context, queue, who string) (Result, error) {
	r := retry{Desk: d, who: who}
	errorQueue := queue
	if i := slices.IndexFunc(d.queues, func(q broker.Queue) bool { return q.Name == queue && q.ErrorQueue != "" }); i >= 0 {
		errorQueue, r.otherwise = d.queues[i].ErrorQueue, queue
	} else if len(d.sources(queue)) == 0 {
		return Result{}, fmt.Errorf("%w with an error queue: %s", broker.ErrNoQueue, queue)
	}
	err := d.alone(ctx, func(ctx context.Context) error {
		if err := d.newWalk(errorQueue).run(ctx); err != nil {
			return err
		}
		filters, err := d.narrow(ctx, Selection{ErrorQueue: errorQueue}, retriable)
		if err != nil {
			return err
		}
		if err := r.run(ctx, filters); err != nil {
			return err
		}
		return d.sweep(ctx, errorQueue)
	})
	if r.ErrorQueues = nil; err == nil && r.Done == 0 {
		err = r.refusal
	}
	return r.Result, errors.Join(err, d.audit(ctx, who, "queue retry", queue, r.Done))
}

// retry is one call's progress.
type retry struct {
	*Desk
	Result
	edited    []byte
	who       string
	otherwise string // the queue of those that have none
	refusal   error  // why the first that was passed over was
}

func (r *retry) run(ctx context.Context, filters []store.ErrorFilter) error {
	return r.each(ctx, filters, func(batch []store.Error) error {
		byQueue, err := r.choose(ctx, batch)
		if err != nil {
			return err
		}
		// One queue at a time, so that a refusal leaves the others' messages in no doubt.
		for _, queue := range slices.Sorted(maps.Keys(byQueue)) {
			if err := r.send(ctx, byQueue[queue]); err != nil {
				return fmt.Errorf("retrying to %s: %w", queue, err)
			}
		}
		return nil
	})
}

// choose returns the errors that can be sent now, by queue.
func (r *retry) choose(ctx context.Context, batch []store.Error) (map[string][]store.Error, error) {
	predecessors, err := r.store.Predecessors(ctx, batch)
	if err != nil {
		return nil, err
	}
	byQueue, chosen := map[string][]store.Error{}, map[string]bool{}
	for _, e := range batch {
		e.Queue = cmp.Or(e.Queue, r.otherwise)
		switch before := predecessors[e.ID]; {
		case e.Queue == "":
			r.NoQueue++
			if r.refusal == nil {
				r.refusal = noQueue(&e)
			}
		case before != "" && !chosen[before]:
			r.Blocked++
			if r.refusal == nil {
				blocker, err := r.store.Blocker(ctx, e.ID)
				if err != nil {
					return nil, err
				}
				r.refusal = &BlockedError{ID: e.ID, Blocker: cmp.Or(blocker, before)}
			}
		default:
			chosen[e.ID] = true
			byQueue[e.Queue] = append(byQueue[e.Queue], e)
		}
	}
	return byQueue, nil
}

func noQueue(e *store.Error) error {
	if e.ErrorQueue == "" {
		return fmt.Errorf("error %s is of a job, and has no queue to go back to: run the job again", e.ID)
	}
	return fmt.Errorf("error %s does not say which of the queues that share %s it came from: use \"weir queue retry\" with that queue's name", e.ID, e.ErrorQueue)
}

func (r *retry) send(ctx context.Context, list []store.Error) error {
	if err := r.store.LoadMessages(ctx, list); err != nil {
		return err
	}
	messages := make([]broker.Outgoing, len(list))
	next := map[store.Status][]string{}
	for i := range list {
		e := &list[i]
		if r.edited != nil || e.Edited != nil {
			if err := r.store.SetEdited(ctx, e, r.edited); err != nil {
				return err
			}
		}
		if messages[i] = retryMessage(e); r.edited != nil {
			messages[i].Body = r.edited
		}
		status := store.Retrying
		if e.Flow == "" { // perhaps no flow reads the queue, and none would ever report back
			status = store.Retried
		}
		next[status] = append(next[status], e.ID)
		r.touch(e.ErrorQueue)
	}

	ctx, cancel := grace.After(ctx, finishWithin)
	defer cancel()
	if err := r.broker.Publish(ctx, messages...); err != nil {
		return err
	}
	r.Done += len(list)
	for status, ids := range next {
		if _, err := r.store.SetStatus(ctx, ids, status, r.who); err != nil {
			return fmt.Errorf("%d messages were sent, but are still shown as waiting: %w", len(ids), err)
		}
	}
	return nil
}
