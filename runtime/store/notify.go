package store

import (
	"context"
	"errors"
	"time"
)

// notedSeq counts the errors that notifications have looked at.
const notedSeq = "notify.seq"

// Watch is one notification's watch over one flow, by their addresses.
type Watch struct{ Notification, Flow string }

// Untold is an error that a watch has still to tell of.
type Untold struct {
	Watch
	Seq int64
}

// NotedSeq is the Seq of the last error that NoteUntold has passed.
func (s *Store) NotedSeq(ctx context.Context) (int64, error) { return s.Counter(ctx, notedSeq) }

// NoteUntold moves NotedSeq from one Seq to another, and keeps what is to be told
// of the errors between. If another has moved it meanwhile, it does nothing.
func (s *Store) NoteUntold(ctx context.Context, from, to int64, untold []Untold, now time.Time) error {
	rows := make([][]any, len(untold))
	for i, u := range untold {
		rows[i] = []any{u.Seq, u.Notification, u.Flow, now}
	}
	overtaken := errors.New("overtaken")
	err := s.Write(ctx, func(tx *Tx) error {
		switch sum, err := tx.Add(ctx, notedSeq, int(to-from)); {
		case err != nil:
			return err
		case sum != to:
			return overtaken
		}
		return tx.Insert(ctx, `INSERT INTO weir_untold (seq, notification, flow, noted) VALUES {rows}`, rows)
	})
	if errors.Is(err, overtaken) {
		return nil
	}
	return err
}

// Backlog is all that a watch has still to tell of.
type Backlog struct {
	Watch
	Count   int
	Since   time.Time // when the first was noted
	LastSeq int64
}

// Backlogs lists those that are not empty.
func (s *Store) Backlogs(ctx context.Context) ([]Backlog, error) {
	return List(ctx, s, `SELECT notification, flow, count(*), min(noted), max(seq) FROM weir_untold GROUP BY notification, flow`, nil,
		func(b *Backlog) []any { return []any{&b.Notification, &b.Flow, &b.Count, &b.Since, &b.LastSeq} })
}

// UntoldSeq is the Seq of the last among the n oldest errors of a backlog.
func (s *Store) UntoldSeq(ctx context.Context, w Watch, n int) (seq int64, err error) {
	_, err = s.Get(ctx, `SELECT coalesce(max(seq), 0) FROM (SELECT seq FROM weir_untold WHERE notification = ? AND flow = ? ORDER BY seq LIMIT ?) oldest`,
		[]any{w.Notification, w.Flow, n}, &seq)
	return seq, err
}

// WatchState is how a watch's mails have gone.
type WatchState struct {
	Watch
	LastMail time.Time
	// Spent is how many mails counted against its burst at SpentAt.
	Spent   int
	SpentAt time.Time
	// Trouble is what went wrong with the last mail, or "".
	Trouble      string
	TroubleSince time.Time
	AdminTold    bool
}

// WatchStates lists the watches that have tried to send a mail.
func (s *Store) WatchStates(ctx context.Context) ([]WatchState, error) {
	return List(ctx, s, `SELECT notification, flow, last_mail, spent, spent_at, trouble, trouble_since, admin_told FROM weir_watches`, nil,
		func(w *WatchState) []any {
			return []any{&w.Notification, &w.Flow, &w.LastMail, &w.Spent, &w.SpentAt, &w.Trouble, &w.TroubleSince, &w.AdminTold}
		})
}

// SaveWatch keeps a watch's state, takes the errors up to toldSeq off its backlog
// and opens task, unless that is nil: all or nothing. It may be repeated.
func (s *Store) SaveWatch(ctx context.Context, w WatchState, toldSeq int64, task *Task) error {
	return s.Write(ctx, func(tx *Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO weir_watches (notification, flow, last_mail, spent, spent_at, trouble, trouble_since, admin_told)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (notification, flow) DO UPDATE SET last_mail = excluded.last_mail, spent = excluded.spent,
			spent_at = excluded.spent_at, trouble = excluded.trouble, trouble_since = excluded.trouble_since, admin_told = excluded.admin_told`,
			w.Notification, w.Flow, w.LastMail, w.Spent, w.SpentAt, Clip(w.Trouble, MaxErrorText), w.TroubleSince, w.AdminTold)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `DELETE FROM weir_untold WHERE notification = ? AND flow = ? AND seq <= ?`, w.Notification, w.Flow, toldSeq)
		if err != nil || task == nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO weir_tasks (id, notification, flow, assignee, subject, opened) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			task.ID, task.Notification, task.Flow, task.Assignee, task.Subject, task.Opened)
		return err
	})
}

// Task halts a watch's mails until a person resolves it.
type Task struct {
	ID string
	Watch
	Assignee, Subject string
	Opened            time.Time
}

// Tasks lists the open tasks, oldest first.
func (s *Store) Tasks(ctx context.Context) ([]Task, error) {
	return List(ctx, s, `SELECT id, notification, flow, assignee, subject, opened FROM weir_tasks ORDER BY opened, id`, nil,
		func(t *Task) []any { return []any{&t.ID, &t.Notification, &t.Flow, &t.Assignee, &t.Subject, &t.Opened} })
}

// CloseTask ends a task, with an entry in the audit log. It reports false if the task was not open.
func (s *Store) CloseTask(ctx context.Context, id string, c Change) (bool, error) {
	return s.audited(ctx, c, `DELETE FROM weir_tasks WHERE id = ?`, id)
}

// WatchOverride is a setting of a notification that an operator changed.
type WatchOverride struct {
	Watch
	Name, Value string
	Who         string
	Time        time.Time
}

// WatchOverrides lists them all.
func (s *Store) WatchOverrides(ctx context.Context) ([]WatchOverride, error) {
	return List(ctx, s, `SELECT notification, flow, name, value, who, time FROM weir_notify_overrides ORDER BY name, flow`, nil,
		func(o *WatchOverride) []any {
			return []any{&o.Notification, &o.Flow, &o.Name, &o.Value, &o.Who, &o.Time}
		})
}

// OverrideWatch withdraws some overrides and sets others, with an entry in the audit log.
func (s *Store) OverrideWatch(ctx context.Context, withdrawn, set []WatchOverride, c Change) error {
	return s.Write(ctx, func(tx *Tx) error {
		for _, o := range withdrawn {
			if _, err := tx.Exec(ctx, `DELETE FROM weir_notify_overrides WHERE notification = ? AND flow = ? AND name = ?`, o.Notification, o.Flow, o.Name); err != nil {
				return err
			}
		}
		for _, o := range set {
			if _, err := tx.Exec(ctx, `INSERT INTO weir_notify_overrides (notification, flow, name, value, who, time) VALUES (?, ?, ?, ?, ?, {now})
				ON CONFLICT (notification, flow, name) DO UPDATE SET value = excluded.value, who = excluded.who, time = excluded.time`,
				o.Notification, o.Flow, o.Name, o.Value, c.Who); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, c)
	})
}

// ErrorSource is where errors arose. A message that no flow recorded may have only a Queue, or neither.
type ErrorSource struct{ Flow, Queue string }

// ErrorSources lists those of the errors that match.
func (s *Store) ErrorSources(ctx context.Context, f ErrorFilter) ([]ErrorSource, error) {
	c, err := s.conditionsOf(ctx, f)
	if err != nil {
		return nil, err
	}
	return List(ctx, s, `SELECT DISTINCT e.flow, e.queue FROM weir_errors e`+c.where()+` ORDER BY 1, 2`, c.args,
		func(s *ErrorSource) []any { return []any{&s.Flow, &s.Queue} })
}
