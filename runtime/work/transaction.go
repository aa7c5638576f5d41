package work

import (
	"context"
	"strconv"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/sqldb"
)

const (
	// MaxRows is the most rows that a statement may bring into memory at once.
	MaxRows = 100_000
	// maxWaiting is how many statements are sent together.
	maxWaiting = 500
)

// TwoDatabases is the code of the error for work that changes a second database.
const TwoDatabases = "two_databases"

// Database is an sql connection.
type Database interface {
	value.Ref
	DB() *sqldb.DB
}

// Statement is SQL with its binds, and the place where it is written.
type Statement struct {
	sqldb.Execution
	At string
}

// transaction sends savepoints with the statement that needs them, so that they
// cost no round trip.
type transaction struct {
	database Database
	tx       *sqldb.Tx
	// depth counts the open parts that are older than the transaction.
	depth   int
	waiting []sqldb.Execution
	origins []origin // one for each that is waiting
	owed    bool     // a statement of the flow's is waiting, and not only a savepoint
	lost    bool
	// controls are the statements that set and release the savepoint of each depth.
	controls [][2]*sqldb.Statement
}

type origin struct {
	at   string
	item Blamer
}

func savepointName(depth int) string { return "weir_part_" + strconv.Itoa(depth) }

func (t *transaction) control(depth int) [2]*sqldb.Statement {
	for n := len(t.controls); n <= depth; n++ {
		set, release := sqldb.SavepointStatements(savepointName(n))
		t.controls = append(t.controls, [2]*sqldb.Statement{set, release})
	}
	return t.controls[depth]
}

func (t *transaction) queue(e sqldb.Execution, from origin) {
	t.waiting, t.origins = append(t.waiting, e), append(t.origins, from)
}

func (t *transaction) release(depth int, savepoint bool) {
	t.depth = min(t.depth, depth)
	if savepoint && t.database.DB().Dialect() != sqldb.Oracle { // which has no RELEASE, and reuses the name
		t.queue(sqldb.Execution{Statement: t.control(depth)[1]}, origin{})
	}
}

func (t *transaction) undo(ctx context.Context, depth int, savepoint bool) bool {
	if savepoint && !t.lost {
		// The savepoint itself may be waiting, and what failed here is undone either way.
		_, _ = t.send(ctx)
		t.lost = t.tx.RollbackTo(ctx, savepointName(depth)) != nil
		t.release(depth, true)
	}
	return !t.lost
}

// send runs the waiting statements, and returns how many rows the last one changed.
func (t *transaction) send(ctx context.Context) (int64, error) {
	if len(t.waiting) == 0 {
		return 0, nil
	}
	counts, err := t.tx.Batch(ctx, t.waiting)
	origins := t.origins
	t.waiting, t.origins, t.owed = t.waiting[:0], t.origins[:0], false
	if err == nil {
		return counts[len(counts)-1], nil
	}
	from := origins[len(counts)]
	// Without its savepoint, a part would be undone as far back as an older one of that name.
	t.lost = t.lost || from.at == ""
	if err = value.AsError(err).Locate(from.at); from.item != nil {
		err = from.item.Blame(err)
	}
	return 0, err
}

// Database is the one whose transaction is open, or nil.
func (u *Unit) Database() Database {
	if u == nil || u.tx == nil {
		return nil
	}
	return u.tx.database
}

// join makes ready for a statement in the transaction.
func (u *Unit) join(ctx context.Context, database Database) error {
	switch {
	case u.tx == nil:
		if u.BeforeBegin != nil {
			if err := u.BeforeBegin(ctx, database); err != nil {
				return err
			}
		}
		tx, err := database.DB().Begin(ctx)
		if err != nil {
			return err
		}
		u.tx = &transaction{database: database, tx: tx, depth: len(u.parts)}
	case u.tx.database != database:
		return value.Final(value.Technicalf(TwoDatabases, "statements on %s and on %s cannot commit together. Change the second in a flow of its own",
			u.tx.database.Address(), database.Address()))
	}
	for depth := u.tx.depth; depth < len(u.parts); depth++ {
		if !u.parts[depth].savepoint {
			u.parts[depth].savepoint = true
			u.tx.queue(sqldb.Execution{Statement: u.tx.control(depth)[0]}, origin{})
		}
	}
	u.Statements++
	return nil
}

// Exec runs a statement in the transaction, and counts the rows that it changed.
func (u *Unit) Exec(ctx context.Context, database Database, s Statement) (changed int64, err error) {
	err = u.attempt(ctx, database, func() error {
		u.tx.queue(s.Execution, origin{at: s.At})
		changed, err = u.tx.send(ctx)
		return err
	})
	return changed, err
}

// Later is Exec for a statement whose result nobody reads. While Item is set, its
// error may come from a later call.
func (u *Unit) Later(ctx context.Context, database Database, s Statement) error {
	if u.Item == nil {
		_, err := u.Exec(ctx, database, s)
		return err
	}
	if err := u.join(ctx, database); err != nil {
		return err
	}
	u.tx.queue(s.Execution, origin{s.At, u.Item})
	if u.tx.owed = true; len(u.tx.waiting) < maxWaiting {
		return nil
	}
	return u.Flush(ctx)
}

// Query runs a statement in the transaction, and returns its rows.
func (u *Unit) Query(ctx context.Context, database Database, s Statement) (rows value.List, err error) {
	err = u.attempt(ctx, database, func() error {
		if _, err = u.tx.send(ctx); err == nil {
			rows, err = Rows(ctx, u.tx.tx, s.Execution)
		}
		return err
	})
	return rows, err
}

// Rows reads all the rows of a query.
func Rows(ctx context.Context, from sqldb.Runner, e sqldb.Execution) (value.List, error) {
	rows := value.List{}
	for row, err := range from.Query(ctx, e.Statement, e.Binds) {
		if err != nil {
			return nil, err
		}
		if len(rows) == MaxRows {
			return nil, value.Errorf(value.TooLarge, "the query gives more than %d rows. To stream them, use for_each with rows, before any statement changes that database", MaxRows)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// attempt runs one statement so that a technical error can be retried: from the
// checkpoint where there is one, and else as a part of its own.
func (u *Unit) attempt(ctx context.Context, database Database, run func() error) error {
	if u.Restartable {
		if err := u.join(ctx, database); err != nil {
			return err
		}
		return u.lose(run())
	}
	if err := u.Begin(ctx); err != nil {
		return err
	}
	err := u.join(ctx, database)
	if err == nil {
		err = run()
	}
	if err == nil {
		return u.Keep(ctx)
	}
	if !u.Undo(ctx) {
		return value.Final(err)
	}
	return err
}

// lose gives up the transaction after a technical error, which may be a deadlock
// that only letting go of every lock can end.
func (u *Unit) lose(err error) error {
	if err == nil || value.AsError(err).Class != value.Technical {
		return err
	}
	u.tx.lost, u.Restart = true, u.Restartable
	return value.Final(err)
}

// Flush sends the statements that Later left waiting.
func (u *Unit) Flush(ctx context.Context) error {
	if u.tx == nil || !u.tx.owed {
		return nil
	}
	_, err := u.tx.send(ctx)
	return u.lose(err)
}

// Commit ends the transaction, if there is one.
func (u *Unit) Commit(ctx context.Context) error {
	if u.tx == nil {
		return nil
	}
	defer u.rollback()
	if u.tx.lost {
		return value.Final(value.Technicalf(sqldb.Failed, "the transaction on %s was lost", u.tx.database.Address()))
	}
	if err := u.Flush(ctx); err != nil {
		return err
	}
	return u.tx.tx.Commit(ctx)
}

func (u *Unit) rollback() {
	if u.tx != nil {
		u.tx.tx.Rollback()
		u.tx = nil
	}
}
