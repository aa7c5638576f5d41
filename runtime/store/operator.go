package store

import (
	"context"
	"time"
)

// Change is an entry in the audit log: something that an operator did.
type Change struct {
	Seq     int64 // set by the store
	Time    time.Time
	Who     string
	Action  string // such as "flow pause"
	Subject string
	Detail  string
}

// Audit logs a change that was made elsewhere.
func (s *Store) Audit(ctx context.Context, c Change) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.Audit(ctx, c) })
}

// Audit logs the change that this transaction makes. Call it last: it takes a lock.
func (tx *Tx) Audit(ctx context.Context, c Change) error {
	seq, err := tx.Add(ctx, "audit", 1)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO weir_audit (seq, time, who, action, subject, detail) VALUES (?, ?, ?, ?, ?, ?)`,
		seq, orNow(c.Time), c.Who, c.Action, c.Subject, c.Detail)
	return err
}

// AuditLog returns a page of changes, newest first. before is the last Seq of the
// previous page, or 0.
func (s *Store) AuditLog(ctx context.Context, before int64, limit int) ([]Change, error) {
	var c conditions
	given(&c, "seq < ?", before)
	return List(ctx, s, `SELECT seq, time, who, action, subject, detail FROM weir_audit`+c.where()+` ORDER BY seq DESC LIMIT ?`,
		append(c.args, orDefault(limit)),
		func(c *Change) []any { return []any{&c.Seq, &c.Time, &c.Who, &c.Action, &c.Subject, &c.Detail} })
}

// DefaultLimit is the length of a list whose limit was left at zero.
const DefaultLimit = 100

func orDefault(limit int) int {
	if limit <= 0 {
		return DefaultLimit
	}
	return limit
}

// Pause says who paused a flow, and when.
type Pause struct {
	Flow, Who string
	Time      time.Time
}

// Pause marks a flow as paused, and reports false if it was already.
func (s *Store) Pause(ctx context.Context, flow, who string) (bool, error) {
	return s.audited(ctx, Change{Who: who, Action: "flow pause", Subject: flow},
		`INSERT INTO weir_pauses (flow, who, time) VALUES (?, ?, {now}) ON CONFLICT DO NOTHING`, flow, who)
}

// Resume ends a pause, and reports false if there was none.
func (s *Store) Resume(ctx context.Context, flow, who string) (bool, error) {
	return s.audited(ctx, Change{Who: who, Action: "flow resume", Subject: flow}, `DELETE FROM weir_pauses WHERE flow = ?`, flow)
}

// audited runs a statement, and logs it if it changed anything.
func (s *Store) audited(ctx context.Context, c Change, statement string, args ...any) (changed bool, err error) {
	err = s.Write(ctx, func(tx *Tx) error {
		n, err := tx.Exec(ctx, statement, args...)
		if changed = n > 0; !changed || err != nil {
			return err
		}
		return tx.Audit(ctx, c)
	})
	return changed && err == nil, err
}

// Pauses returns the paused flows, by address.
func (s *Store) Pauses(ctx context.Context) (map[string]Pause, error) {
	pauses := map[string]Pause{}
	err := s.Query(ctx, `SELECT flow, who, time FROM weir_pauses`, nil, func(r Row) error {
		var p Pause
		err := r.Scan(&p.Flow, &p.Who, &p.Time)
		pauses[p.Flow] = p
		return err
	})
	return pauses, err
}

// Setting returns a named value, or nil if there is none.
func (s *Store) Setting(ctx context.Context, name string) ([]byte, error) {
	var value []byte
	found, err := s.Get(ctx, `SELECT value FROM weir_settings WHERE name = ?`, []any{name}, &value)
	if !found || err != nil {
		return nil, err
	}
	return notNil(value), nil
}

// SetSetting keeps a named value, or deletes it if value is nil.
func (s *Store) SetSetting(ctx context.Context, name string, value []byte) (err error) {
	if value == nil {
		_, err = s.Exec(ctx, `DELETE FROM weir_settings WHERE name = ?`, name)
		return err
	}
	_, err = s.Exec(ctx, `INSERT INTO weir_settings (name, value) VALUES (?, ?)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
	return err
}
