package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/weirflow/weir/runtime/broker"
)

// tx is the writer's current transaction. After one statement fails, the rest
// do nothing, and every operation in the transaction gets that error.
type tx struct {
	conn       *sql.Conn
	locks      lockDir
	statements map[string]*sql.Stmt
	queues     map[string]bool // those known to exist; none is ever deleted
	scratch    []byte

	err     error
	wrote   bool
	changed map[string]bool // queues that may have more to deliver
}

func newTx(conn *sql.Conn, locks lockDir) *tx {
	return &tx{conn: conn, locks: locks, statements: map[string]*sql.Stmt{}, queues: map[string]bool{}, changed: map[string]bool{}}
}

func (tx *tx) reset() {
	tx.err, tx.wrote = nil, false
	clear(tx.changed)
}

func (tx *tx) commit() {
	if tx.err == nil {
		_, tx.err = tx.conn.ExecContext(context.Background(), `COMMIT`)
	}
	if tx.err != nil {
		_, _ = tx.conn.ExecContext(context.Background(), `ROLLBACK`) // fails where SQLite has rolled back by itself
		clear(tx.queues)
	}
}

func (tx *tx) close() error {
	var err error
	for _, statement := range tx.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, tx.conn.Close())
}

func (tx *tx) prepare(query string) *sql.Stmt {
	statement := tx.statements[query]
	if statement == nil && tx.err == nil {
		if statement, tx.err = tx.conn.PrepareContext(context.Background(), query); tx.err == nil {
			tx.statements[query] = statement
		}
	}
	return statement
}

// exec runs a statement, and gives the id of the last row inserted.
func (tx *tx) exec(query string, args ...any) (id int64) {
	statement := tx.prepare(query)
	if tx.err != nil {
		return 0
	}
	var result sql.Result
	if result, tx.err = statement.Exec(args...); tx.err != nil {
		return 0
	}
	if n, _ := result.RowsAffected(); n > 0 {
		tx.wrote = true
	}
	id, tx.err = result.LastInsertId()
	return id
}

// each scans every row into columns and calls row, until that returns false.
func (tx *tx) each(query string, args, columns []any, row func() bool) {
	statement := tx.prepare(query)
	if tx.err != nil {
		return
	}
	var rows *sql.Rows
	if rows, tx.err = statement.Query(args...); tx.err != nil {
		return
	}
	defer rows.Close()
	for rows.Next() {
		if tx.err = rows.Scan(columns...); tx.err != nil || !row() {
			return
		}
	}
	tx.err = rows.Err()
}

// number is a query's one value, or 0 if it has no row.
func (tx *tx) number(query string, args ...any) (n int64) {
	tx.each(query, args, []any{&n}, func() bool { return false })
	return n
}

func (tx *tx) hasQueue(name string) bool {
	if !tx.queues[name] && tx.number(`SELECT 1 FROM queues WHERE name = ?`, name) == 1 {
		tx.queues[name] = true
	}
	return tx.queues[name]
}

// publish adds all the messages to their queues, or none.
func (tx *tx) publish(messages []broker.Outgoing) error {
	for i := range messages {
		m := &messages[i]
		if err := m.Check(); err != nil {
			return err
		}
		if !tx.hasQueue(m.Queue) {
			return &broker.Refusal{Queue: m.Queue, Unroutable: true, Reason: "there is no such queue"}
		}
	}
	for i := range messages {
		m := messages[i]
		m.Headers = broker.Outbound(m.Headers)
		tx.scratch = broker.AppendProperties(tx.scratch[:0], &m.Message)
		id := tx.exec(`INSERT INTO messages (properties, body) VALUES (?, ?)`, tx.scratch, m.Body)
		tx.exec(`INSERT INTO entries (queue, id, size) VALUES (?, ?, ?)`, m.Queue, id, len(m.Body))
		tx.changed[m.Queue] = true
	}
	return nil
}
