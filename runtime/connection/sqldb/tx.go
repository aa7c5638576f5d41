package sqldb

import (
	"context"
	"errors"
	"iter"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// Tx is a transaction, for one goroutine at a time. On every database, a failed
// statement spoils it: nothing more runs and it cannot commit, until
// RollbackTo undoes it.
type Tx struct {
	db      *DB
	session session // nil once it has ended
	spoiled error
}

// Begin starts a transaction, which the caller must end with Commit or Rollback.
// It outlives ctx. SQLite runs one at a time, and the others wait.
func (db *DB) Begin(ctx context.Context) (*Tx, error) {
	c := db.link.Continue(ctx)
	defer c.End()
	s, err := db.pool.Get(c)
	if err != nil {
		return nil, c.Fail("connect", err)
	}
	if err := s.begin(c); err != nil {
		db.pool.Discard(s)
		return nil, c.Fail("begin a transaction", err)
	}
	return &Tx{db: db, session: s}, nil
}

// Exec implements Runner.
func (tx *Tx) Exec(ctx context.Context, s *Statement, binds *value.Object) (int64, error) {
	return execOne(ctx, tx, Execution{s, binds})
}

// Query implements Runner.
func (tx *Tx) Query(ctx context.Context, s *Statement, binds *value.Object) iter.Seq2[*value.Object, error] {
	return stream(ctx, tx, Execution{s, binds})
}

// Batch runs statements in order, on PostgreSQL in one round trip, and returns
// how many rows each changed. After an error, executions[len(counts)] is the one
// that failed, and only the length of counts has meaning.
// The rate limit counts a batch as one call.
func (tx *Tx) Batch(ctx context.Context, executions []Execution) (counts []int64, err error) {
	return execAll(ctx, tx, executions)
}

// Err is nil while the transaction can go on.
func (tx *Tx) Err() error {
	switch {
	case tx.session == nil:
		return tx.db.link.Errorf(value.Technical, Failed, "the transaction has ended")
	case tx.spoiled != nil:
		return tx.db.link.Errorf(value.Technical, Failed, "the transaction cannot go on after this error: %v", tx.spoiled)
	}
	return nil
}

func (tx *Tx) with(ctx context.Context, do func(*link.Call, session) error) error {
	if err := tx.Err(); err != nil {
		return err
	}
	c, err := tx.db.link.Begin(ctx)
	if err == nil {
		defer c.End()
		err = c.Fail("run the statement", do(c, tx.session))
	}
	tx.spoiled = err
	return err
}

// SavepointStatements set and release a savepoint, so that a Batch can carry them.
func SavepointStatements(name string) (set, release *Statement) {
	return &Statement{text: "SAVEPOINT " + name}, &Statement{text: "RELEASE SAVEPOINT " + name}
}

// RollbackTo undoes all since the statement SAVEPOINT name, a failed statement included.
func (tx *Tx) RollbackTo(ctx context.Context, name string) error {
	if tx.session == nil {
		return tx.Err()
	}
	c := tx.db.link.Continue(ctx)
	defer c.End()
	_, err := tx.session.exec(c, []Execution{{Statement: &Statement{text: "ROLLBACK TO SAVEPOINT " + name}}})
	tx.spoiled = c.Fail("use a savepoint", err)
	return tx.spoiled
}

// Commit ends the transaction. After an error nothing was committed, unless its
// code is CommitUnknown.
func (tx *Tx) Commit(ctx context.Context) error {
	defer tx.Rollback()
	if err := tx.Err(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return tx.db.link.Errorf(value.Technical, link.Cancelled, "cannot commit: %v", err)
	}
	// Once it is sent, waiting for the answer is better than not knowing it.
	err := tx.end(context.WithoutCancel(ctx), true)
	if err != nil && !errors.As(err, new(*value.Error)) {
		return tx.db.link.Errorf(value.Technical, CommitUnknown, "the database did not say whether it committed: %v", err)
	}
	return err
}

// Rollback undoes the transaction, unless it has ended. It cannot fail: a session
// that does not answer is closed, to the same effect.
func (tx *Tx) Rollback() {
	if tx.session != nil {
		_ = tx.end(context.Background(), false)
	}
}

func (tx *Tx) end(ctx context.Context, commit bool) error {
	c := tx.db.link.Continue(ctx)
	defer c.End()
	s := tx.session
	tx.session = nil
	if err := s.end(c, commit); err != nil {
		tx.db.pool.Discard(s)
		return err
	}
	tx.db.release(s)
	return nil
}
