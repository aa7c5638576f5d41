package parked

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/grace"
	"github.com/weirflow/weir/runtime/store"
)

const (
	// lease is held for each action, so that those of all processes happen one at
	// a time: two retries cannot both send a message, or mix their order. Nothing is
	// marked until it is done, so a crash leaves only the lease, which expires.
	lease    = "parked"
	leaseTTL = 10 * time.Second
	longWait = 2 * time.Second
	// finishWithin lets a batch that is being sent be marked, after an interrupt.
	finishWithin = 3 * time.Second
)

// Desk acts on failed messages. It is safe for concurrent use, beside other
// processes too. In its methods, who names the operator for the audit log, and is
// "" for weir itself.
type Desk struct {
	// Waiting is called when an action has had to wait a while for another.
	Waiting func()

	broker broker.Broker
	store  *store.Store
	queues []broker.Queue

	mu sync.Mutex
	// surplus is by how many messages each error queue differed from the store's
	// count, when the desk last went through it.
	surplus map[string]int
}

// New makes the desk for a site's queues. Discard alone needs no broker.
func New(b broker.Broker, s *store.Store, queues []broker.Queue) *Desk {
	return &Desk{Waiting: func() {}, broker: b, store: s, queues: queues, surplus: map[string]int{}}
}

// Selection chooses errors. Unless it names ids or statuses, it takes only those
// that are parked or held. An empty one is refused, so that none is not taken for all.
type Selection = store.ErrorFilter

// ByID selects errors by their ids.
func ByID(ids ...string) Selection { return Selection{IDs: ids} }

// ErrEmptySelection refuses a selection that says nothing.
var ErrEmptySelection = errors.New("no errors were selected")

// Result says what an action did. It is true of one that failed midway, too.
type Result struct {
	// Done counts the errors retried or discarded. Those that someone else had
	// already dealt with are not counted anywhere.
	Done int
	// Blocked counts those not retried because an earlier message of their key waits.
	Blocked int
	// NoQueue counts those not retried because they came from no known queue.
	NoQueue int
	// ErrorQueues now have messages for Sweep.
	ErrorQueues []string
}

// Left says what was passed over and why, a sentence for each reason.
func (r *Result) Left() (sentences []string) {
	if r.Blocked > 0 {
		sentences = append(sentences, fmt.Sprintf("Left %s held behind an earlier one of the same key.", diag.Plural(r.Blocked, "message")))
	}
	if r.NoQueue > 0 {
		sentences = append(sentences, fmt.Sprintf("Left %s with no queue to go back to.", diag.Plural(r.NoQueue, "message")))
	}
	return sentences
}

func (r *Result) touch(errorQueue string) {
	if errorQueue != "" && !slices.Contains(r.ErrorQueues, errorQueue) {
		r.ErrorQueues = append(r.ErrorQueues, errorQueue)
	}
}

// Discard gives up the selected errors, which ends their holds. One that is being
// retried can be discarded, but its message is not called back.
func (d *Desk) Discard(ctx context.Context, sel Selection, who string) (result Result, err error) {
	filters, err := d.narrow(ctx, sel, store.Unsettled)
	if err != nil {
		return result, err
	}
	err = d.alone(ctx, func(ctx context.Context) error {
		return d.each(ctx, filters, func(batch []store.Error) error {
			for i := range batch {
				result.touch(batch[i].ErrorQueue)
			}
			n, err := d.store.SetStatus(ctx, idsOf(batch), store.Discarded, who)
			result.Done += n
			return err
		})
	})
	return result, errors.Join(err, d.audit(ctx, who, "errors discard", d.describe(ctx, sel), result.Done))
}

// narrow limits a selection to the allowed statuses, and to the errors that exist
// now: one that fails again meanwhile is not taken a second time.
func (d *Desk) narrow(ctx context.Context, sel Selection, allowed []store.Status) ([]store.ErrorFilter, error) {
	ids, statuses := sel.IDs, sel.Statuses
	sel.IDs, sel.Statuses = nil, nil
	switch {
	case len(statuses) > 0:
	case len(ids) > 0:
		statuses = allowed
	case reflect.ValueOf(sel).IsZero():
		return nil, ErrEmptySelection
	default:
		statuses = store.Waiting
	}
	sel.Statuses = slices.DeleteFunc(slices.Clone(statuses), func(s store.Status) bool { return !slices.Contains(allowed, s) })
	if len(sel.Statuses) == 0 {
		return nil, nil
	}
	last, err := d.store.LastErrorSeq(ctx)
	if sel.Before == 0 || sel.Before > last {
		sel.Before = last + 1
	}
	if len(ids) == 0 {
		return []store.ErrorFilter{sel}, err
	}
	var filters []store.ErrorFilter
	for chunk := range slices.Chunk(ids, store.MaxFilterIDs) {
		sel.IDs = chunk
		filters = append(filters, sel)
	}
	return filters, err
}

func (d *Desk) each(ctx context.Context, filters []store.ErrorFilter, visit func([]store.Error) error) error {
	for _, f := range filters {
		if err := d.store.InFirstOrder(ctx, f, visit); err != nil {
			return err
		}
	}
	return nil
}

func (d *Desk) alone(ctx context.Context, work func(context.Context) error) error {
	waiting := time.AfterFunc(longWait, d.Waiting)
	defer waiting.Stop()
	return d.store.WithLease(ctx, lease, leaseTTL, func(ctx context.Context) error {
		waiting.Stop()
		return work(ctx)
	})
}

func (d *Desk) audit(ctx context.Context, who, action, subject string, messages int) error {
	if who == "" || messages == 0 {
		return nil
	}
	ctx, cancel := grace.After(ctx, finishWithin)
	defer cancel()
	return d.store.Audit(ctx, store.Change{Who: who, Action: action, Subject: store.Clip(subject, MaxHeader), Detail: diag.Plural(messages, "message")})
}

// describe puts a selection into words for the audit log.
func (d *Desk) describe(ctx context.Context, sel Selection) string {
	if sel.Like != "" {
		if e, err := d.store.GetError(ctx, sel.Like); err == nil { // or else its id stands for its cause
			sel.Like, sel.Flow, sel.Code, sel.At = "", e.Flow, e.Code, e.At
		}
	}
	words := slices.Clone(sel.IDs)
	add := func(name, text string) {
		if text != "" {
			words = append(words, fmt.Sprintf("%s=%q", name, text))
		}
	}
	add("flow", sel.Flow)
	add("queue", sel.Queue)
	add("queue", sel.ErrorQueue)
	add("business-id", sel.BusinessID)
	add("class", sel.Class)
	add("code", sel.Code)
	add("at", sel.At)
	add("like", sel.Like)
	add("text", sel.Text)
	for _, status := range sel.Statuses {
		add("status", string(status))
	}
	if !sel.Since.IsZero() {
		add("since", sel.Since.Format(time.RFC3339))
	}
	if !sel.Until.IsZero() {
		add("until", sel.Until.Format(time.RFC3339))
	}
	return strings.Join(words, " ")
}

func idsOf(list []store.Error) []string {
	ids := make([]string, len(list))
	for i := range list {
		ids[i] = list[i].ID
	}
	return ids
}
