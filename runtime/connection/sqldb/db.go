// Package sqldb runs statements with named binds on PostgreSQL, SQLite and Oracle,
// and carries values to and from them exactly.
//
// Numbers are value.Number, and times with a zone value.Time. Dates and times
// without a zone are ISO 8601 text, and bytes are hexadecimal text.
package sqldb

import (
	"context"
	"iter"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// Codes of the errors about SQL. Those that the database raised carry its own
// code as the detail sql_code.
const (
	Constraint    = "sql_constraint" // business: a key, check or not-null rule is broken
	BadData       = "sql_data"       // business: a value does not fit, or a procedure refused it
	Failed        = "sql_failed"     // technical: anything else that the database reports
	CommitUnknown = "commit_unknown" // technical: the commit may or may not have happened
)

// maxPrepared is how many statements a session keeps before it is replaced.
const maxPrepared = 512

// Runner runs statements: a *DB, each by itself, or a *Tx.
type Runner interface {
	// Exec runs a statement and returns how many rows it changed. Fields of binds
	// that the statement does not name are ignored.
	Exec(ctx context.Context, s *Statement, binds *value.Object) (int64, error)
	// Query streams a statement's rows, which share their Keys and may be kept. An
	// error is the last thing yielded. The loop holds a session until it ends, so
	// inside it a Tx can run nothing else.
	Query(ctx context.Context, s *Statement, binds *value.Object) iter.Seq2[*value.Object, error]
}

// Execution is a statement with the values of its binds.
type Execution struct {
	Statement *Statement
	Binds     *value.Object
}

// session is one connection to a database. What the database itself refuses is
// returned as a *value.Error; after any other error the session is not used again.
type session interface {
	link.Session
	// exec runs statements in order, up to the first that fails, and returns the
	// counts of those before it.
	exec(c *link.Call, executions []Execution) ([]int64, error)
	query(c *link.Call, e Execution, yield func(*value.Object) bool) error
	begin(c *link.Call) error
	end(c *link.Call, commit bool) error
	// reusable reports whether the session may serve another caller.
	reusable() bool
}

// DB is a database. It is safe for concurrent use.
type DB struct {
	link    *link.Link
	dialect Dialect
	pool    *link.Pool[session]
}

// New returns a database without connecting to it.
func New(l *link.Link, config Config) *DB {
	dialect, _, _ := parseURL(config.URL) // dial reports a bad URL
	return &DB{l, dialect, link.NewPool(config.MaxSessions, config.dial)}
}

// Dialect is the kind of database, or "" while its URL has no value.
func (db *DB) Dialect() Dialect { return db.dialect }

// Close closes the sessions.
func (db *DB) Close() error { return db.pool.Close() }

// Exec implements Runner.
func (db *DB) Exec(ctx context.Context, s *Statement, binds *value.Object) (int64, error) {
	return execOne(ctx, db, Execution{s, binds})
}

// Query implements Runner.
func (db *DB) Query(ctx context.Context, s *Statement, binds *value.Object) iter.Seq2[*value.Object, error] {
	return stream(ctx, db, Execution{s, binds})
}

// lender lends a session for one call.
type lender interface {
	with(ctx context.Context, do func(*link.Call, session) error) error
}

func (db *DB) with(ctx context.Context, do func(*link.Call, session) error) error {
	c, err := db.link.Begin(ctx)
	if err != nil {
		return err
	}
	defer c.End()
	s, err := db.pool.Get(c)
	if err != nil {
		return c.Fail("connect", err)
	}
	defer db.release(s)
	return c.Fail("run the statement", do(c, s))
}

func (db *DB) release(s session) {
	if s.reusable() {
		db.pool.Put(s)
	} else {
		db.pool.Discard(s)
	}
}

func execOne(ctx context.Context, from lender, e Execution) (int64, error) {
	counts, err := execAll(ctx, from, []Execution{e})
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

func execAll(ctx context.Context, from lender, executions []Execution) (counts []int64, err error) {
	err = from.with(ctx, func(c *link.Call, s session) error {
		counts, err = s.exec(c, executions)
		return err
	})
	return counts, err
}

func stream(ctx context.Context, from lender, e Execution) iter.Seq2[*value.Object, error] {
	return func(yield func(*value.Object, error) bool) {
		wanted := true
		err := from.with(ctx, func(c *link.Call, s session) error {
			return s.query(c, e, func(row *value.Object) bool {
				c.Pause() // the time spent on a row is not the database's
				wanted = yield(row, nil)
				c.Progress()
				return wanted
			})
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func columnKeys(c *link.Call, names []string) (*value.Keys, error) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return nil, c.Errorf(value.Technical, Failed, "the query has two columns named %q; rename one with AS", name)
		}
		seen[name] = true
	}
	return value.NewKeys(names...), nil
}

// refusal is what the database said, under one of this package's codes.
func refusal(c *link.Call, code, sqlCode, message string) *value.Error {
	class := value.Business
	if code == Failed {
		class = value.Technical
	}
	return c.Errorf(class, code, "%s", message).With("sql_code", value.Text(sqlCode))
}
