package connection

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/connection/sqldb"
)

func statement(t testing.TB, text string) *sqldb.Statement {
	t.Helper()
	s, err := sqldb.Parse(text)
	noError(t, err)
	return s
}

// binds names its values a, b, c and so on.
func binds(values ...value.Value) *value.Object {
	return &value.Object{Keys: value.NewKeys(strings.Split("abcdefghij", "")[:len(values)]...), Values: values}
}

func execute(t testing.TB, r sqldb.Runner, text string, values ...value.Value) error {
	_, err := r.Exec(t.Context(), statement(t, text), binds(values...))
	return err
}

// selected shows rows with their types: text is quoted, and a time starts with @.
func selected(t testing.TB, r sqldb.Runner, text string, values ...value.Value) (string, error) {
	var cells []string
	for row, err := range r.Query(t.Context(), statement(t, text), binds(values...)) {
		if err != nil {
			return "", err
		}
		for _, v := range row.Values {
			switch v := v.(type) {
			case value.Text:
				cells = append(cells, fmt.Sprintf("%q", v))
			case value.Time:
				cells = append(cells, "@"+v.Format(time.RFC3339Nano))
			default:
				cells = append(cells, fmt.Sprint(v))
			}
		}
	}
	return strings.Join(cells, " "), nil
}

func wantRows(t testing.TB, r sqldb.Runner, want, text string, values ...value.Value) {
	t.Helper()
	got, err := selected(t, r, text, values...)
	if noError(t, err); got != want {
		t.Errorf("%s\n got %s\nwant %s", text, got, want)
	}
}

func begin(t testing.TB, db *sqldb.DB) *sqldb.Tx {
	tx, err := db.Begin(t.Context())
	noError(t, err)
	t.Cleanup(tx.Rollback)
	return tx
}

var savepoints atomic.Int64

// undoable runs do, and takes back what it did if it fails.
func undoable(t testing.TB, tx *sqldb.Tx, do func() error) error {
	name := fmt.Sprint("s", savepoints.Add(1))
	set, _ := sqldb.SavepointStatements(name)
	_, err := tx.Exec(t.Context(), set, nil)
	noError(t, err)
	if err = do(); err != nil {
		noError(t, tx.RollbackTo(t.Context(), name))
	}
	return err
}

const (
	insertID = "insert into t (id) values (:a)"
	allIDs   = "select id from t order by id"
	counting = "with recursive n(i) as (select 1 union all select i + 1 from n) "
)

var sqlRules = map[string]func(*testing.T, *sqldb.DB){
	"values": func(t *testing.T, db *sqldb.DB) {
		noError(t, execute(t, db, "create table v (n bigint, s text, e text, z text, b boolean, d date, ts timestamp, f float8)"))
		noError(t, execute(t, db, "insert into v values (:a, :b, :c, :d, :e, :f, :g, :h); -- :x",
			value.Number("9223372036854775807"), value.Text("007 '); :a é"), value.Text(""), nil,
			value.Bool(true), value.Text("2026-03-08"), value.Text("2026-03-08T02:30:00.25"), value.Number("1e21")))
		wantRows(t, db, `9223372036854775807 "007 '); :a é" "" <nil> true "2026-03-08" "2026-03-08T02:30:00.25" 1000000000000000000000`,
			"select * from v where n = :a and n >= :a", value.Number("9223372036854775807"))
	},
	"counts and errors": func(t *testing.T, db *sqldb.DB) {
		count, err := db.Exec(t.Context(), statement(t, "insert into t (id) values (1), (2)"), nil)
		if noError(t, err); count != 2 {
			t.Errorf("%d rows changed", count)
		}
		failure := wantError(t, execute(t, db, insertID, value.Int(1)), value.Business, sqldb.Constraint, "")
		if failure.Details.Get("sql_code") == nil {
			t.Error("there is no sql_code")
		}
		wantError(t, execute(t, db, insertID), value.Business, value.MissingValue, ":a")
		wantError(t, execute(t, db, insertID, value.List{}), value.Business, value.WrongType, ":a")
		wantError(t, execute(t, db, "delete from nowhere"), value.Technical, sqldb.Failed, "nowhere")
		_, err = selected(t, db, "select id, id from t")
		wantError(t, err, value.Technical, sqldb.Failed, `two columns named "id"`)
		wantRows(t, db, "3", insertID+" returning id", value.Int(3))
	},
	"a failure spoils a transaction": func(t *testing.T, db *sqldb.DB) {
		tx := begin(t, db)
		noError(t, execute(t, tx, insertID, value.Int(1)))
		wantRows(t, tx, "1", allIDs)
		wantRows(t, db, "", allIDs)
		wantError(t, execute(t, tx, insertID, value.Int(1)), value.Business, sqldb.Constraint, "")
		wantError(t, tx.Commit(t.Context()), value.Technical, sqldb.Failed, "cannot go on")
		wantRows(t, db, "", allIDs)
	},
	"savepoints": func(t *testing.T, db *sqldb.DB) {
		tx, ctx := begin(t, db), t.Context()
		insert := func(ids ...int) func() error {
			return func() (err error) {
				for _, id := range ids {
					err = errors.Join(err, execute(t, tx, insertID, value.Int(id)))
				}
				return err
			}
		}
		noError(t, undoable(t, tx, func() error {
			noError(t, insert(1)())
			wantError(t, undoable(t, tx, insert(2, 1)), value.Business, sqldb.Constraint, "")
			return undoable(t, tx, insert(3))
		}))
		noError(t, tx.Commit(ctx))
		wantRows(t, db, "1 3", allIDs)
	},
	"a batch tells which failed": func(t *testing.T, db *sqldb.DB) {
		tx, insert := begin(t, db), statement(t, insertID)
		batch := make([]sqldb.Execution, 500)
		for i := range batch {
			batch[i] = sqldb.Execution{Statement: insert, Binds: binds(value.Int(i))}
		}
		for _, bad := range []sqldb.Execution{batch[0], {Statement: insert}, {Statement: statement(t, "nonsense")}} {
			var counts []int64
			err := undoable(t, tx, func() (err error) {
				counts, err = tx.Batch(t.Context(), []sqldb.Execution{batch[0], batch[1], bad, batch[2]})
				return err
			})
			if err == nil || len(counts) != 2 {
				t.Errorf("got %v and %v", counts, err)
			}
		}
		counts, err := tx.Batch(t.Context(), batch)
		if noError(t, err); len(counts) != 500 || counts[499] != 1 {
			t.Errorf("got %v", counts)
		}
		noError(t, tx.Commit(t.Context()))
		wantRows(t, db, "500 124750", "select count(*), sum(id) from t")
	},
	"threads take turns": func(t *testing.T, db *sqldb.DB) {
		var threads sync.WaitGroup
		for i := range 8 {
			threads.Go(func() {
				tx := begin(t, db)
				if err := errors.Join(execute(t, tx, insertID, value.Int(i)), tx.Commit(t.Context())); err != nil {
					t.Error(err)
				}
			})
		}
		threads.Wait()
		wantRows(t, db, "8", "select count(*) from t")
	},
	"an endless query streams, and stops": func(t *testing.T, db *sqldb.DB) {
		endless := statement(t, counting+"select i from n")
		for row, err := range db.Query(t.Context(), endless, nil) {
			noError(t, err)
			noError(t, execute(t, db, insertID, row.Get("i")))
			break
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var last error
		for _, last = range db.Query(ctx, endless, nil) {
			cancel()
		}
		wantError(t, last, value.Technical, link.Cancelled, "")
		wantRows(t, db, "1", allIDs)
	},
	"paging around a query": func(t *testing.T, db *sqldb.DB) {
		d := db.Dialect()
		create := d.CreateTable("p", "id "+d.IntegerType()+", note "+d.TextType(10)+", at timestamp")
		noError(t, errors.Join(execute(t, db, create), execute(t, db, create)))
		noError(t, execute(t, db, "insert into p (id, at) values (3, '2027-01-01T10:00:00'), (1, null), (4, null), (2, null)"))
		inner := statement(t, `select id as "Key", at from p where id < :a; -- the user's`)
		page := fmt.Sprintf("select * from %s where %s > :b order by %[2]s limit 2", d.Subquery(inner, "q"), d.Quote("Key"))
		wantRows(t, db, `2 <nil> 3 "2027-01-01T10:00:00"`, page, value.Int(9), value.Int(1))
	},
}

// testSQL runs the rules that every database keeps, each in an empty one.
func testSQL(t *testing.T, url func(testing.TB) string) {
	for name, rule := range sqlRules {
		t.Run(name, func(t *testing.T) { rule(t, database(t, &SQL{URL: url(t)})) })
	}
	t.Run("the timeout is the database's, not the reader's", func(t *testing.T) {
		const timeout = 2 * time.Second
		address := url(t)
		database(t, &SQL{URL: address}) // making the table waits for the disk, which may take longer
		c := &SQL{Decl: underTest, URL: address, MaxConnections: 1, Limits: Limits{Timeout: timeout}}
		t.Cleanup(func() { noError(t, c.Close()) })
		db := c.DB()
		pause := sync.OnceFunc(func() { time.Sleep(timeout + timeout/4) })
		for _, err := range db.Query(t.Context(), statement(t, counting+"select i from n limit 20000"), nil) {
			noError(t, err)
			pause()
		}
		_, err := selected(t, db, counting+"select i from n where i < 0")
		wantError(t, err, value.Technical, link.Timeout, "2s")
		wantRows(t, db, "", allIDs)
	})
}

func database(t testing.TB, c *SQL) *sqldb.DB {
	c.Path = underTest.Path
	t.Cleanup(func() { noError(t, c.Close()) })
	noError(t, execute(t, c.DB(), "create table t (id bigint primary key)"))
	return c.DB()
}

func TestSQLite(t *testing.T) {
	testSQL(t, func(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "test.db") })
}

func TestSQLiteKeepsTextAsStored(t *testing.T) {
	site := t.TempDir()
	db := database(t, &SQL{Decl: block.Decl{Dir: site}, URL: "sqlite:a #1%.db"})
	_, err := os.Stat(filepath.Join(site, "a #1%.db"))
	noError(t, err)
	noError(t, execute(t, db, "create table v (at datetime, amount text, raw blob)"))
	noError(t, execute(t, db, "insert into v values ('2027-01-31 14:30:00', :a, unhex(:b)), (:c, null, null)",
		value.Number("12345678901234567890123.10"), value.Text("00ff"),
		value.Time{Time: time.Date(2028, 1, 2, 3, 4, 5, 0, time.FixedZone("", -5*3600))}))
	wantRows(t, db, `"2028-01-02T03:04:05-05:00" <nil> <nil> "2027-01-31 14:30:00" "12345678901234567890123.10" "00ff"`,
		"select * from v order by at desc")
	wantError(t, execute(t, db, "delete from v where amount = ? or at = :a", nil), value.Technical, sqldb.Failed, "binds have names")
}

func TestSQLiteComparesNumbersAsNumbers(t *testing.T) {
	db := database(t, &SQL{URL: "sqlite:" + filepath.Join(t.TempDir(), "test.db")})
	noError(t, execute(t, db, "create table v (id integer, amount text, note text)"))
	noError(t, execute(t, db, "insert into v values (1, '88.15', '007'), (2, '100.50', '7'), (3, '1290.00', null)"))
	for where, want := range map[string]string{
		"amount > :a": "2 3", ":a>=amount": "1", "amount <= /* > */ :b": "1 2", "amount * 1 >= :b": "2 3",
		"amount = :b": "2", ":b <> amount": "1 3", "amount * 1 != :b": "1 3",
		"amount between :a and :b": "2", ":b not between amount and 2000": "3",
		"note = :c": "2", "note < :d": "1", "amount = :b || '0'": "2",
	} {
		wantRows(t, db, want, "select id from v where "+where, value.Int(100), value.Number("100.5"), value.Int(7), value.Text("1"))
	}
	noError(t, execute(t, db, `update v set amount = :a, "note" = :a where amount < :a`, value.Number("99.10")))
	wantRows(t, db, `"99.10" "99.10"`, "select amount, note from v where id = 1")
}
