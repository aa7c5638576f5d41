package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// MaxFilterIDs is the most ids that one filter may name.
const MaxFilterIDs = 30_000

// ErrorFilter selects the errors that match all of its fields that are set.
type ErrorFilter struct {
	IDs        []string
	Flow       string // an address or a name
	Queue      string // a queue or an error queue
	ErrorQueue string
	BusinessID string
	Class      string
	Code       string
	At         string
	Statuses   []Status
	// Like is the id of an error, and selects its ErrorGroup, even where a part of that cause is empty.
	Like string
	// Text is in the body or the cause (code, text, details, business id and
	// message id). The case of ASCII letters does not matter.
	Text         string
	Since, Until time.Time // from Since, and before Until
	// After and Before bound Seq, and leave out the bound itself. They page a list,
	// and let a reader follow new errors.
	After, Before int64
	// ChangedBefore is when the status last changed, at the latest.
	ChangedBefore time.Time
	Source        *ErrorSource
	// UntoldBy selects a watch's backlog, and Told the errors that no notification has still to see or tell of.
	UntoldBy Watch
	Told     bool
}

func (s *Store) conditionsOf(ctx context.Context, f ErrorFilter) (*conditions, error) {
	c, err := s.cheapConditionsOf(ctx, f)
	if err == nil && f.Text != "" {
		s.containing(c, f.Text)
	}
	return c, err
}

// cheapConditionsOf reads no message, so it may let through errors that lack the filter's text.
func (s *Store) cheapConditionsOf(ctx context.Context, f ErrorFilter) (*conditions, error) {
	c := &conditions{}
	if len(f.IDs) > MaxFilterIDs {
		return nil, fmt.Errorf("%d ids are more than the %d that can be selected at once", len(f.IDs), MaxFilterIDs)
	}
	if len(f.IDs) > 0 {
		c.add("e.id IN "+marks(len(f.IDs)), anys(f.IDs)...)
	}
	// Until it has statistics, PostgreSQL takes an IN to match next to nothing, and plans badly for a storm's errors.
	unwanted := slices.DeleteFunc(slices.Clone(AllStatuses), func(status Status) bool { return slices.Contains(f.Statuses, status) })
	if len(f.Statuses) > 0 && len(unwanted) > 0 {
		c.add("NOT e." + statusIn(unwanted))
	}
	given(c, "? IN (e.flow, e.flow_name)", f.Flow)
	given(c, "? IN (e.queue, e.error_queue)", f.Queue)
	given(c, "e.error_queue = ?", f.ErrorQueue)
	given(c, "e.business_id = ?", Clip(f.BusinessID, maxIndexed))
	given(c, "e.class = ?", f.Class)
	given(c, "e.code = ?", Clip(f.Code, maxIndexed))
	given(c, "e.at = ?", Clip(f.At, maxIndexed))
	given(c, "(e.flow, e.queue, e.code, e.at) = (SELECT flow, queue, code, at FROM weir_errors WHERE id = ?)", f.Like)
	given(c, "e.time >= ?", toMicros(f.Since))
	given(c, "e.time < ?", toMicros(f.Until))
	given(c, "e.seq > ?", f.After)
	given(c, "e.seq < ?", f.Before)
	given(c, "e.changed < ?", toMicros(f.ChangedBefore))
	if f.Source != nil {
		c.add("e.flow = ? AND e.queue = ?", f.Source.Flow, f.Source.Queue)
	}
	if f.UntoldBy != (Watch{}) {
		c.add("e.seq IN (SELECT seq FROM weir_untold WHERE notification = ? AND flow = ?)", f.UntoldBy.Notification, f.UntoldBy.Flow)
	}
	if f.Told {
		c.add("e.seq <= (SELECT value FROM weir_counters WHERE name = ?) AND NOT EXISTS (SELECT 1 FROM weir_untold u WHERE u.seq = e.seq)", notedSeq)
	}
	if f.Text == "" {
		return c, nil
	}
	return c, s.inBlocksWith(ctx, c, f.Text)
}

// Errors returns the newest errors that match, newest first, without their
// messages. For the next page, set Before to the last one's Seq.
func (s *Store) Errors(ctx context.Context, f ErrorFilter, limit int) ([]Error, error) {
	return s.search(ctx, f, "DESC", limit)
}

// OldestErrors is Errors from the other end. For the next page, or to follow new
// errors, set After to the last one's Seq.
func (s *Store) OldestErrors(ctx context.Context, f ErrorFilter, limit int) ([]Error, error) {
	return s.search(ctx, f, "ASC", limit)
}

func (s *Store) search(ctx context.Context, f ErrorFilter, direction string, limit int) ([]Error, error) {
	c, err := s.cheapConditionsOf(ctx, f)
	if err != nil {
		return nil, err
	}
	among, order := "weir_errors", "e.seq "+direction
	if f.Text != "" {
		// The LIMIT makes the database sort first, and then read messages only until the page is full.
		// Just after a storm, PostgreSQL has no statistics, and would rather read them all.
		among = fmt.Sprintf("(SELECT e.seq FROM weir_errors e%s ORDER BY %s LIMIT %d)", c.where(), order, int64(math.MaxInt64))
		c = &conditions{args: c.args}
		s.containing(c, f.Text)
	}
	return s.pageOfErrors(ctx, among, c, order, orDefault(limit))
}

// pageOfErrors chooses among the narrow rows, and reads the wide ones only then.
func (c conn) pageOfErrors(ctx context.Context, among string, where *conditions, order string, limit int) ([]Error, error) {
	return c.listErrors(ctx, fmt.Sprintf(" WHERE e.seq IN (SELECT e.seq FROM %s e%s ORDER BY %s LIMIT %d) ORDER BY %[3]s",
		among, where.where(), order, limit), where.args)
}

func (c conn) listErrors(ctx context.Context, clauses string, args []any) (list []Error, err error) {
	err = c.Query(ctx, `SELECT e.seq, e.id, e.status, e.time, e.flow, e.flow_name, e.queue, e.error_queue, e.business_id,
		e.class, e.code, e.at, e.retry_of, e.origin, e.place, e.adopted, e.changed, e.changed_by, m.order_key, m.size, m.text, m.details
		FROM weir_errors e JOIN weir_error_messages m ON m.seq = e.seq`+clauses, args, func(r Row) error {
		var e Error
		var details decoder
		if err := r.Scan(&e.Seq, &e.ID, &e.Status, &e.Time, &e.Flow, &e.FlowName, &e.Queue, &e.ErrorQueue, &e.BusinessID,
			&e.Class, &e.Code, &e.At, &e.RetryOf, &e.origin, &e.place, &e.adopted, &e.Changed, &e.ChangedBy,
			&e.OrderKey, &e.Size, &e.Text, &details.Rest); err != nil {
			return err
		}
		e.Details = details.texts()
		list = append(list, e)
		return details.Err
	})
	return list, err
}

// GetError returns one error with its message, or fails with ErrNotFound.
func (s *Store) GetError(ctx context.Context, id string) (*Error, error) {
	list, err := s.listErrors(ctx, " WHERE e.id = ?", []any{id})
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, fmt.Errorf("error %q: %w", id, ErrNotFound)
	}
	return &list[0], s.LoadMessages(ctx, list)
}

// LoadMessages fills in Message and Edited for errors from a list.
func (s *Store) LoadMessages(ctx context.Context, list []Error) error {
	for chunk := range slices.Chunk(list, rowsPerStatement) {
		missing := map[int64]*Error{}
		var seqs []any
		for i := range chunk {
			missing[chunk[i].Seq] = &chunk[i]
			seqs = append(seqs, chunk[i].Seq)
		}
		err := s.Query(ctx, `SELECT seq, properties, body, edited IS NOT NULL, edited FROM weir_error_messages WHERE seq IN `+marks(len(seqs)), seqs, func(r Row) error {
			var seq int64
			var properties decoder
			var body, edited []byte
			var wasEdited bool
			if err := r.Scan(&seq, &properties.Rest, &body, &wasEdited, &edited); err != nil {
				return err
			}
			e := missing[seq]
			delete(missing, seq)
			properties.properties(&e.Message)
			if e.Message.Body = notNil(body); wasEdited {
				e.Edited = notNil(edited)
			}
			return properties.Err
		})
		if err != nil {
			return err
		}
		for _, e := range missing {
			return fmt.Errorf("the message of error %s: %w", e.ID, ErrNotFound)
		}
	}
	return nil
}

// ErrorHistory returns every failure of the message that failed as id, oldest
// first, without their messages.
func (s *Store) ErrorHistory(ctx context.Context, id string) ([]Error, error) {
	return s.listErrors(ctx, " WHERE e.origin = (SELECT origin FROM weir_errors WHERE id = ?) ORDER BY e.seq", []any{id})
}

// CountErrors counts the errors that match.
func (s *Store) CountErrors(ctx context.Context, f ErrorFilter) (n int, err error) {
	c, err := s.conditionsOf(ctx, f)
	if err != nil {
		return 0, err
	}
	_, err = s.Get(ctx, `SELECT count(*) FROM weir_errors e`+c.where(), c.args, &n)
	return n, err
}

// ErrorTally is how many of a flow's errors have one status.
type ErrorTally struct {
	Flow   string
	Status Status
	Count  int
	Oldest time.Time
}

// UnsettledErrors counts the errors that have yet to be settled.
func (s *Store) UnsettledErrors(ctx context.Context) ([]ErrorTally, error) {
	return List(ctx, s, `SELECT flow, status, count(*), min(time) FROM weir_errors WHERE `+statusIn(Unsettled)+` GROUP BY flow, status`, nil,
		func(t *ErrorTally) []any { return []any{&t.Flow, &t.Status, &t.Count, &t.Oldest} })
}

// ErrorGroup is the errors that have one cause: a flow, a queue, a code and a line.
type ErrorGroup struct {
	Count       int
	First, Last time.Time
	// Newest stands for them all. It comes without its message.
	Newest Error
}

// ErrorGroups returns the largest groups among the errors that match, largest first.
func (s *Store) ErrorGroups(ctx context.Context, f ErrorFilter, limit int) ([]ErrorGroup, error) {
	c, err := s.conditionsOf(ctx, f)
	if err != nil {
		return nil, err
	}
	counted, err := List(ctx, s, `SELECT count(*), min(e.time), max(e.time), max(e.seq) FROM weir_errors e`+c.where()+
		` GROUP BY e.flow, e.queue, e.code, e.at ORDER BY 1 DESC, 4 DESC LIMIT ?`, append(c.args, orDefault(limit)),
		func(g *ErrorGroup) []any { return []any{&g.Count, &g.First, &g.Last, &g.Newest.Seq} })
	if err != nil {
		return nil, err
	}
	var groups []ErrorGroup
	for chunk := range slices.Chunk(counted, rowsPerStatement) {
		var seqs []any
		for _, g := range chunk {
			seqs = append(seqs, g.Newest.Seq)
		}
		newest, err := s.listErrors(ctx, " WHERE e.seq IN "+marks(len(seqs))+" ORDER BY e.seq", seqs)
		if err != nil {
			return nil, err
		}
		for _, g := range chunk {
			// A purge meanwhile may have taken it, and with it the older ones.
			if i, ok := slices.BinarySearchFunc(newest, g.Newest.Seq, func(e Error, seq int64) int { return cmp.Compare(e.Seq, seq) }); ok {
				g.Newest = newest[i]
				groups = append(groups, g)
			}
		}
	}
	return groups, nil
}

// Hold is an unsettled error that holds back later messages of its key.
type Hold struct {
	Key, ErrorID string
	Status       Status
}

// Holds returns a flow's holds, in the order that their messages first came.
// They are the same for as long as ErrorsVersion is.
func (s *Store) Holds(ctx context.Context, flow string) ([]Hold, error) {
	return List(ctx, s, `SELECT m.order_key, e.id, e.status FROM weir_errors e JOIN weir_error_messages m ON m.seq = e.seq
		WHERE e.flow = ? AND e.hold IS NOT NULL ORDER BY e.place, e.seq`, []any{flow},
		func(h *Hold) []any { return []any{&h.Key, &h.ErrorID, &h.Status} })
}
