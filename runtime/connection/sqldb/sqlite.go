package sqldb

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/internal/sqlitefile"
)

// sqliteOptions: a write-ahead log lets a job write while it streams rows. The
// wait for a lock is short because nothing can interrupt it; attempt repeats it.
const sqliteOptions = "_txlock=immediate&_pragma=busy_timeout(50)&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=foreign_keys(on)"

type sqliteFlavour struct {
	conn     sqliteDescriber
	compared map[string][]comparison // by statement
}

type sqliteDescriber interface {
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

func dialSQLite(c *link.Call, dir, path, seed string) (session, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	name := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + sqliteOptions
	var conn driver.Conn
	err := sqliteFlavour{}.attempt(c, func() (err error) {
		if conn, err = new(sqlite.Driver).Open(name); err != nil || seed == "" {
			return err
		}
		if err = seedSQLite(c, conn, seed); err != nil {
			_ = conn.Close() // which rolls it back
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return newDriverSession(conn, sqliteFlavour{conn.(sqliteDescriber), map[string][]comparison{}}), nil
}

// seedSQLite runs a script if the database holds nothing. Should another process
// be first, the write finds the database busy, and the next attempt finds it filled.
func seedSQLite(c *link.Call, conn driver.Conn, script string) error {
	execer := conn.(driver.ExecerContext)
	if _, err := execer.ExecContext(c, "BEGIN", nil); err != nil {
		return err
	}
	tables, err := conn.(driver.QueryerContext).QueryContext(c, "SELECT 1 FROM sqlite_schema LIMIT 1", nil)
	if err != nil {
		return err
	}
	if err = tables.Next(make([]driver.Value, 1)); err == nil {
		script = ""
	} else if errors.Is(err, io.EOF) {
		err = nil
	}
	if err = errors.Join(err, tables.Close()); err == nil {
		_, err = execer.ExecContext(c, script+"\n;COMMIT", nil)
	}
	return err
}

func (sqliteFlavour) attempt(c *link.Call, do func() error) error {
	for {
		err := do()
		if !sqlitefile.IsBusy(err) {
			return err
		}
		select {
		case <-c.Done():
			return err
		case <-time.After(time.Millisecond):
		}
	}
}

// text keeps the driver from reading text as a time, which it does, losing its
// form and guessing its zone, in columns declared as dates. A column under a
// unary plus has the same value and no declared type.
func (f sqliteFlavour) text(s *Statement, query bool) (string, error) {
	text := s.rewrite(func(int, int) string { return " ? " })
	if !query {
		return text, nil
	}
	columns, err := f.conn.ColumnInfo(text)
	if err != nil || !slices.ContainsFunc(columns, declaredAsDate) {
		return text, err
	}
	inner, outer := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		inner[i] = "c" + strconv.Itoa(i)
		outer[i] = inner[i] + " AS " + SQLite.Quote(column.Name)
		if declaredAsDate(column) {
			outer[i] = "+" + outer[i]
		}
	}
	text = fmt.Sprintf("WITH weir_rows(%s) AS (\n%s\n) SELECT %s FROM weir_rows", strings.Join(inner, ", "), text, strings.Join(outer, ", "))
	if _, err := f.conn.ColumnInfo(text); err != nil {
		return "", errors.New("it returns a column declared as a date; cast that to text")
	}
	return text, nil
}

func declaredAsDate(column sqlite.ColumnInfo) bool {
	return slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, strings.ToUpper(column.DeclType))
}

// argument gives a decimal as text, SQLite's only exact form of one.
func (sqliteFlavour) argument(v value.Value) (driver.Value, error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case value.Bool:
		return bool(v), nil
	case value.Number:
		if whole, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return whole, nil
		}
	}
	return value.AsText(v)
}

func (sqliteFlavour) reader(rows driver.Rows, column int) cellReader {
	if !strings.HasPrefix(columnType(rows, column), "BOOL") {
		return readCell
	}
	return func(cell driver.Value) (value.Value, error) {
		if n, ok := cell.(int64); ok && (n == 0 || n == 1) {
			return value.Bool(n == 1), nil
		}
		return readCell(cell)
	}
}

func (sqliteFlavour) explain(c *link.Call, err error) *value.Error {
	said, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return nil
	}
	code := Failed
	switch said.Code() & 0xff {
	case codes.SQLITE_CONSTRAINT:
		code = Constraint
	case codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		code = BadData
	}
	return refusal(c, code, strconv.Itoa(said.Code()), strings.TrimPrefix(said.Error(), "constraint failed: "))
}
