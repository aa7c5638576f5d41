package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
)

// MaxErrorText bounds an error's Text, and each of its Details.
const MaxErrorText = 16 << 10

// The counters of errors. Whoever changes errors first adds to errorsVersion, so
// such changes happen one at a time.
const (
	errorsVersion = "errors.version"
	errorsSeq     = "errors.seq"
)

// Status says what has become of an error.
type Status string

// The statuses. An error begins with one of the first three.
const (
	Handled   Status = "handled"   // a policy answered it
	Parked    Status = "parked"    // it waits for an operator
	Held      Status = "held"      // parked only because an earlier message of its OrderKey is
	Retrying  Status = "retrying"  // it is back in its queue
	Resolved  Status = "resolved"  // its retry succeeded
	Retried   Status = "retried"   // its retry failed as a new error, or went where no flow reports back
	Discarded Status = "discarded" // an operator gave it up
)

// Sets of statuses, for filters.
var (
	// Waiting errors have their message in an error queue.
	Waiting = []Status{Parked, Held}
	// Unsettled errors hold back their OrderKey, and are never purged.
	Unsettled = []Status{Parked, Held, Retrying}
	// Settled errors are history.
	Settled = []Status{Handled, Resolved, Retried, Discarded}
	// AllStatuses are the Unsettled and the Settled.
	AllStatuses = slices.Concat(Unsettled, Settled)

	// unclosed errors can still take another status.
	unclosed = []Status{Handled, Parked, Held, Retrying}
)

// Waits reports whether the status is one of Waiting.
func (s Status) Waits() bool { return s == Parked || s == Held }

// Error is one failure of one message, or of one item of a job.
type Error struct {
	// ID names this failure, not the message: one that fails again, even after
	// being sent anew, needs another. See NewID.
	ID         string
	Flow       string // address
	FlowName   string
	Queue      string // where a retry goes; "" for a job's item
	ErrorQueue string
	BusinessID string
	Time       time.Time
	Class      value.Class
	Code       string
	Text       string
	At         string // file:line
	Details    map[string]string
	// OrderKey, if not "", is held back in Flow until a Waiting error is settled.
	OrderKey string
	Status   Status // Parked if left out
	// Message is the original. Lists leave it out.
	Message broker.Message
	// RetryOf is the error whose retry failed as this one. That one becomes
	// Retried. This one takes its place in the order, and its OrderKey if it has none.
	RetryOf string
	// Before is an error that this one goes ahead of in the order. It is not stored.
	Before string

	// The store sets the rest.

	// Seq grows with each error, and no error appears after one with a greater Seq.
	Seq       int64
	Size      int    // of the body
	Edited    []byte // the body that an operator sent instead, or nil; lists leave it out
	Changed   time.Time
	ChangedBy string // the operator who last changed Status

	origin, place int64
	adopted       bool
	fingerprint   []byte
}

// HeldCode is the code of an error that began as Held.
const HeldCode = "held"

// WasHeld reports whether the error began as Held. A step that fails with that code has a line.
func (e *Error) WasHeld() bool { return e.Code == HeldCode && e.At == "" }

// ErrorsVersion changes whenever any error is added or changes status.
func (s *Store) ErrorsVersion(ctx context.Context) (int64, error) {
	return s.Counter(ctx, errorsVersion)
}

// LastErrorSeq is the Seq of the newest error ever recorded.
func (s *Store) LastErrorSeq(ctx context.Context) (int64, error) { return s.Counter(ctx, errorsSeq) }

// errorTx is a transaction that alone may change errors.
type errorTx struct {
	*Tx
	version int64
}

func (tx *Tx) lockErrors(ctx context.Context) (errorTx, error) {
	version, err := tx.Add(ctx, errorsVersion, 1)
	return errorTx{tx, version}, err
}

func (s *Store) writeErrors(ctx context.Context, change func(errorTx) error) error {
	return s.Write(ctx, func(tx *Tx) error {
		locked, err := tx.lockErrors(ctx)
		if err != nil {
			return err
		}
		return change(locked)
	})
}

// record adds the errors that the store does not have. It may change the list.
func (tx errorTx) record(ctx context.Context, list []Error) error {
	known, err := tx.related(ctx, list)
	if err != nil {
		return err
	}
	seq, err := tx.Counter(ctx, errorsSeq)
	if err != nil {
		return err
	}
	var fresh []*Error
	var replaced []int64
	var retried []string
	ahead := map[string]int64{}
	for i := range list {
		ahead[list[i].Before]++
	}
	for i := range list {
		e := &list[i]
		if e.ID == "" {
			return errors.New("an error has no id")
		}
		if old := known[e.ID]; old != nil {
			// The flow's own account of an error replaces what its headers told.
			if !old.adopted || e.adopted || !old.Status.Waits() {
				continue
			}
			replaced = append(replaced, old.Seq)
		}
		seq++
		e.Seq, e.origin = seq, seq
		if !e.adopted || e.OrderKey != "" {
			e.place = seq
		}
		if later := known[e.Before]; later != nil {
			e.place = later.place - ahead[e.Before]
			ahead[e.Before]--
		}
		if old := known[e.RetryOf]; old != nil {
			e.succeed(old)
			retried = append(retried, old.ID)
		}
		known[e.ID] = e
		fresh = append(fresh, e)
	}
	if err := tx.delete(ctx, replaced); err != nil {
		return err
	}
	if err := tx.insert(ctx, fresh); err != nil {
		return err
	}
	_, err = tx.setStatus(ctx, retried, Retried, "")
	return err
}

// related finds the errors that those in list repeat or follow, by id.
func (tx errorTx) related(ctx context.Context, list []Error) (map[string]*Error, error) {
	var ids []string
	for i := range list {
		ids = append(ids, list[i].ID, list[i].RetryOf, list[i].Before)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	known := map[string]*Error{}
	for chunk := range slices.Chunk(ids, rowsPerStatement) {
		found, err := tx.listErrors(ctx, " WHERE e.id IN "+marks(len(chunk)), anys(chunk))
		if err != nil {
			return nil, err
		}
		for i := range found {
			known[found[i].ID] = &found[i]
		}
	}
	return known, nil
}

// succeed makes e the next failure of old's message.
func (e *Error) succeed(old *Error) {
	e.origin, e.place = old.origin, old.place
	if e.Flow == "" {
		e.Flow, e.FlowName = old.Flow, old.FlowName
	}
	if e.BusinessID == "" {
		e.BusinessID = old.BusinessID
	}
	if e.OrderKey == "" {
		e.OrderKey = old.OrderKey
	}
}

func (tx errorTx) insert(ctx context.Context, list []*Error) error {
	if len(list) == 0 {
		return nil
	}
	var rows, messages [][]any
	text := textIndex{}
	for _, e := range list {
		if e.Status == "" {
			e.Status = Parked
		}
		e.Time = orNow(e.Time)
		e.Text = Clip(e.Text, MaxErrorText)
		e.Details = maps.Clone(e.Details)
		for name, detail := range e.Details {
			e.Details[name] = Clip(detail, MaxErrorText)
		}
		rows = append(rows, []any{
			e.Seq, e.ID, string(e.Status), e.Time, e.Flow, e.FlowName, e.Queue, e.ErrorQueue,
			Clip(e.BusinessID, maxIndexed), string(e.Class), Clip(e.Code, maxIndexed), Clip(e.At, maxIndexed), e.RetryOf,
			e.origin, e.place, e.hold(), e.Status.Waits() && e.ErrorQueue != "", e.adopted, e.fingerprint, tx.version, e.Time, "",
		})
		var details, properties encoder
		details.texts(e.Details)
		properties.properties(&e.Message)
		cause := e.cause()
		messages = append(messages, []any{
			e.Seq, []byte(e.OrderKey), len(e.Message.Body), e.Text, []byte(details), cause, []byte(properties), notNil(e.Message.Body),
		})
		if err := text.add(ctx, tx.Tx, e.Seq, cause, e.Message.Body); err != nil {
			return err
		}
	}
	if err := tx.Insert(ctx, `INSERT INTO weir_errors (seq, id, status, time, flow, flow_name, queue, error_queue, business_id,
		class, code, at, retry_of, origin, place, hold, queued, adopted, fingerprint, version, changed, changed_by) VALUES {rows}`, rows); err != nil {
		return err
	}
	if err := tx.Insert(ctx, `INSERT INTO weir_error_messages (seq, order_key, size, text, details, cause, properties, body) VALUES {rows}`, messages); err != nil {
		return err
	}
	if _, err := tx.Add(ctx, errorsSeq, len(list)); err != nil {
		return err
	}
	return text.save(ctx, tx.Tx)
}

// hold identifies what e holds back, and is nil for nothing.
func (e *Error) hold() []byte {
	if e.OrderKey == "" || !e.Status.Waits() {
		return nil
	}
	sum := sha256.Sum256([]byte(e.Flow + "\x00" + e.OrderKey))
	return sum[:16]
}

// cause is what a search for text reads, beside the body.
func (e *Error) cause() []byte {
	parts := append([]string{e.Code, e.Text, e.BusinessID, e.Message.ID}, slices.Sorted(maps.Values(e.Details))...)
	return lower(strings.Join(parts, "\n"))
}

// setStatus changes those of the errors that are not closed yet, and counts them.
func (tx errorTx) setStatus(ctx context.Context, ids []string, to Status, who string) (int, error) {
	set := `status = ?, version = ?, changed = {now}, changed_by = coalesce(nullif(?, ''), changed_by)`
	if to != Retrying {
		set += `, hold = NULL`
	}
	total := 0
	for chunk := range slices.Chunk(ids, rowsPerStatement) {
		n, err := tx.exec(ctx, `UPDATE weir_errors SET `+set+` WHERE `+statusIn(unclosed)+` AND id IN `+marks(len(chunk)),
			append([]any{string(to), tx.version, who}, anys(chunk)...))
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

// statusIn spells statuses out, so that the planner can use what it knows of them.
func statusIn(statuses []Status) string {
	quoted := make([]string, len(statuses))
	for i, status := range statuses {
		quoted[i] = "''"
		if slices.Contains(AllStatuses, status) {
			quoted[i] = fmt.Sprintf("'%s'", status)
		}
	}
	return "status IN (" + strings.Join(quoted, ",") + ")"
}

func (tx errorTx) delete(ctx context.Context, seqs []int64) error {
	for chunk := range slices.Chunk(seqs, rowsPerStatement) {
		for _, table := range []string{"weir_errors", "weir_error_messages", "weir_untold"} {
			if _, err := tx.exec(ctx, `DELETE FROM `+table+` WHERE seq IN `+marks(len(chunk)), anys(chunk)); err != nil {
				return err
			}
		}
	}
	return nil
}
