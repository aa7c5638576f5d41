package sqldb

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// driverConn is what the SQLite and Oracle drivers both offer. They are used without
// database/sql, whose pool and conversions would only stand in the way.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
}

type driverStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// flavour is what differs between the two.
type flavour interface {
	// adapt gives the statement to run with these values of its binds.
	adapt(s *Statement, values []value.Value) (*Statement, error)
	// text is the statement in the database's own terms, with a placeholder for each use of a bind.
	text(s *Statement, query bool) (string, error)
	argument(v value.Value) (driver.Value, error)
	// reader converts the cells of one column, nulls aside.
	reader(rows driver.Rows, column int) cellReader
	// attempt runs something that the database may ask to have tried again.
	attempt(c *link.Call, do func() error) error
	// explain classes what the database itself said, and gives nil for any other error.
	explain(c *link.Call, err error) *value.Error
}

type cellReader func(driver.Value) (value.Value, error)

type preparedKey struct {
	text  string
	query bool
}

// driverSession is a session on a database/sql driver.
type driverSession struct {
	flavour
	conn     driverConn
	tx       driver.Tx
	prepared map[preparedKey]driverStmt
	broken   bool
}

func newDriverSession(conn driver.Conn, f flavour) *driverSession {
	return &driverSession{flavour: f, conn: conn.(driverConn), prepared: map[preparedKey]driverStmt{}}
}

func (d *driverSession) Ping(c *link.Call) error { return d.conn.Ping(c) }

func (d *driverSession) reusable() bool { return !d.broken && len(d.prepared) < maxPrepared }

func (d *driverSession) Close() error {
	for _, stmt := range d.prepared {
		_ = stmt.Close()
	}
	return d.conn.Close()
}

func (d *driverSession) fail(c *link.Call, err error) error {
	if err == nil || errors.As(err, new(*value.Error)) {
		return err
	}
	if said := d.explain(c, err); said != nil && c.Err() == nil {
		return said
	}
	d.broken = true
	return err
}

func (d *driverSession) begin(c *link.Call) error {
	return d.fail(c, d.attempt(c, func() (err error) {
		// A driver may keep the context, for the commit.
		d.tx, err = d.conn.BeginTx(context.WithoutCancel(c), driver.TxOptions{})
		return err
	}))
}

func (d *driverSession) end(c *link.Call, commit bool) error {
	if commit {
		return d.fail(c, d.tx.Commit())
	}
	return d.tx.Rollback()
}

func (d *driverSession) prepare(c *link.Call, s *Statement, query bool) (driverStmt, error) {
	key := preparedKey{s.text, query}
	if known := d.prepared[key]; known != nil {
		return known, nil
	}
	if s.question {
		return nil, c.Errorf(value.Technical, Failed, "the statement holds a ?, but binds have names, such as :id")
	}
	text, err := d.text(s, query)
	if err != nil {
		return nil, err
	}
	stmt, err := d.conn.PrepareContext(c, text)
	if err != nil {
		return nil, err
	}
	d.prepared[key] = stmt.(driverStmt)
	return d.prepared[key], nil
}

// run prepares and binds a statement, for do to execute.
func (d *driverSession) run(c *link.Call, e Execution, query bool, do func(driverStmt, []driver.NamedValue) error) error {
	values, err := e.Statement.arguments(nil, e.Binds)
	if err != nil {
		return err
	}
	if e.Statement, err = d.adapt(e.Statement, values); err != nil {
		return err
	}
	args := make([]driver.NamedValue, len(e.Statement.uses))
	for i, u := range e.Statement.uses {
		args[i].Ordinal = i + 1
		if args[i].Value, err = d.argument(values[u.name]); err != nil {
			return err
		}
	}
	return d.fail(c, d.attempt(c, func() error {
		stmt, err := d.prepare(c, e.Statement, query)
		if err != nil {
			return err
		}
		return do(stmt, args)
	}))
}

func (d *driverSession) exec(c *link.Call, executions []Execution) ([]int64, error) {
	counts := make([]int64, 0, len(executions))
	for _, e := range executions {
		var count int64
		err := d.run(c, e, false, func(stmt driverStmt, args []driver.NamedValue) error {
			result, err := stmt.ExecContext(c, args)
			if err == nil {
				count, err = result.RowsAffected()
			}
			return err
		})
		if err != nil {
			return counts, err
		}
		counts = append(counts, count)
		c.Progress()
	}
	return counts, nil
}

func (d *driverSession) query(c *link.Call, e Execution, yield func(*value.Object) bool) error {
	var rows driver.Rows
	err := d.run(c, e, true, func(stmt driverStmt, args []driver.NamedValue) (err error) {
		rows, err = stmt.QueryContext(c, args)
		return err
	})
	if err != nil {
		return err
	}
	err = d.read(c, rows, yield)
	if closeErr := rows.Close(); err == nil {
		err = closeErr
	}
	return d.fail(c, err)
}

func (d *driverSession) read(c *link.Call, rows driver.Rows, yield func(*value.Object) bool) error {
	names := rows.Columns()
	keys, err := columnKeys(c, names)
	if err != nil {
		return err
	}
	readers := make([]cellReader, len(names))
	for i := range readers {
		readers[i] = d.reader(rows, i)
	}
	cells := make([]driver.Value, len(names))
	for c.Err() == nil {
		if err := rows.Next(cells); err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection
			return nil
		} else if err != nil {
			return err
		}
		values := make([]value.Value, len(cells))
		for i, cell := range cells {
			if cell == nil {
				continue
			}
			if values[i], err = readers[i](cell); err != nil {
				return c.Errorf(value.Business, BadData, "column %q: %v", names[i], err)
			}
		}
		if !yield(&value.Object{Keys: keys, Values: values}) {
			return nil
		}
	}
	return c.Err()
}

// readCell converts a cell whose Go type tells all.
func readCell(cell driver.Value) (value.Value, error) {
	switch cell := cell.(type) {
	case string:
		if !utf8.ValidString(cell) {
			return nil, errors.New("its text is not UTF-8")
		}
		return value.Text(cell), nil
	case int64:
		return value.Int(cell), nil
	case float32:
		return readFloat(float64(cell), 32)
	case float64:
		return readFloat(cell, 64)
	case bool:
		return value.Bool(cell), nil
	case []byte:
		return value.Text(hex.EncodeToString(cell)), nil
	}
	return nil, fmt.Errorf("its type, %T, cannot be read exactly; cast it to text", cell)
}

func readFloat(f float64, bits int) (value.Value, error) {
	text := strconv.FormatFloat(f, 'f', -1, bits)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return value.Text(text), nil
	}
	return value.ParseNumber(text)
}

func columnType(rows driver.Rows, column int) string {
	return rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(column)
}
