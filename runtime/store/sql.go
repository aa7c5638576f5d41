package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// rowsPerStatement is small enough that PostgreSQL's statement cache holds
	// every size, and large enough to hide a round trip.
	rowsPerStatement = 128
	// pageSize is how many rows a stream reads at once.
	pageSize = 500
	// maxIndexed bounds what goes into an index: PostgreSQL refuses an entry of
	// more than about 2,700 bytes.
	maxIndexed = 512
)

// dialect is all that differs between the databases.
type dialect struct {
	statement func(string) string // rewrites placeholders and {now}
	schema    *strings.Replacer
	// lockSchema keeps other processes from migrating until the transaction ends.
	lockSchema string
	// hasSchema gives a row if the store has ever been opened for writing.
	hasSchema string
	// contains is the condition that the bytes of column %s contain the parameter.
	contains string
	// lower is the bytes of column %s with their ASCII letters in lower case.
	lower string
	// analyzeErrors renews the statistics that the plan of a long walk depends on.
	analyzeErrors string
	// amongList follows a column of bytes, to say that it is in a parameter made by list.
	amongList string
	list      func([][]byte) any
	// inProcess is set where a statement costs no round trip, but is parsed each time.
	inProcess bool
}

var sqliteDialect = &dialect{
	statement: func(query string) string {
		return strings.ReplaceAll(query, "{now}", "CAST(unixepoch('subsec') * 1000000 AS INTEGER)")
	},
	schema:        strings.NewReplacer("BIGINT", "INTEGER", "BYTEA", "BLOB"),
	lockSchema:    "SELECT 1", // every write transaction is alone already
	hasSchema:     "SELECT 1 FROM sqlite_schema WHERE name = 'weir_migrations'",
	contains:      "instr(%s, ?) > 0",
	lower:         "CAST(lower(%s) AS BLOB)",
	analyzeErrors: "SELECT 1", // its plans are right without
	amongList:     "IN (SELECT unhex(value) FROM json_each(?))",
	list: func(items [][]byte) any {
		list := []byte{'['}
		for _, item := range items {
			list = append(hex.AppendEncode(append(list, '"'), item), '"', ',')
		}
		return strings.TrimSuffix(string(list), ",") + "]"
	},
	inProcess: true,
}

var postgresDialect = &dialect{
	statement: func(query string) string {
		query = strings.ReplaceAll(query, "{now}", "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS BIGINT)")
		var b strings.Builder
		for n, part := range strings.Split(query, "?") {
			if n > 0 {
				b.WriteString("$" + strconv.Itoa(n))
			}
			b.WriteString(part)
		}
		return b.String()
	},
	schema:        strings.NewReplacer(),
	lockSchema:    "SELECT pg_advisory_xact_lock(2003134834)", // "weir" in ASCII
	hasSchema:     "SELECT 1 WHERE to_regclass('weir_migrations') IS NOT NULL",
	contains:      "position(CAST(? AS BYTEA) IN %s) > 0",
	lower:         `decode(lower(encode(%s, 'escape') COLLATE "C"), 'escape')`,
	analyzeErrors: "ANALYZE (SKIP_LOCKED) weir_errors (seq, status, place)",
	amongList:     "= ANY(?)",
	list:          func(items [][]byte) any { return items },
}

// conn runs statements, on a pool or in a transaction.
type conn struct {
	dialect *dialect
	db      interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
}

// Row is one row of a result.
type Row struct{ rows *sql.Rows }

// Scan is database/sql's, and also reads a BIGINT into a *time.Time or a *bool.
func (r Row) Scan(into ...any) error {
	for i, target := range into {
		if t, ok := target.(*time.Time); ok {
			into[i] = (*micros)(t)
		}
	}
	return r.rows.Scan(into...)
}

// Query calls each for every row, which must not use the store meanwhile.
//
// In every statement, ? stands for the next argument and {now} for the database's
// clock. A time.Time is sent as microseconds, and a bool as 0 or 1. A string is
// text for people, and loses any NUL or invalid UTF-8: send []byte where each
// byte counts. A nil []byte is NULL.
func (c conn) Query(ctx context.Context, query string, args []any, each func(Row) error) error {
	rows, err := c.db.QueryContext(ctx, c.dialect.statement(query), bind(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(Row{rows}); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Get scans the one row of a query, and reports whether there was one.
func (c conn) Get(ctx context.Context, query string, args []any, into ...any) (found bool, err error) {
	err = c.Query(ctx, query, args, func(r Row) error {
		found = true
		return r.Scan(into...)
	})
	return found, err
}

// Querier is a Store or a Tx.
type Querier interface {
	Query(ctx context.Context, query string, args []any, each func(Row) error) error
}

// List returns a T for each row, whose columns go where fields points.
func List[T any](ctx context.Context, q Querier, query string, args []any, fields func(*T) []any) ([]T, error) {
	var list []T
	err := q.Query(ctx, query, args, func(r Row) error {
		var zero T
		list = append(list, zero)
		return r.Scan(fields(&list[len(list)-1])...)
	})
	return list, err
}

// Itself is the fields of a List of one column.
func Itself[T any](v *T) []any { return []any{v} }

// Tx is a transaction. It reads as a Store does.
type Tx struct{ conn }

// Write runs change in a transaction, which is durable when Write returns nil.
// change must use only tx. On PostgreSQL others write meanwhile: to act on what
// was read, first take a lock with Add.
func (s *Store) Write(ctx context.Context, change func(tx *Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit, and otherwise the first error matters
	if err := change(&Tx{conn{s.dialect, tx}}); err != nil {
		return err
	}
	return tx.Commit()
}

// Exec runs one statement as its own transaction, and counts the rows it changed.
func (s *Store) Exec(ctx context.Context, statement string, args ...any) (int, error) {
	return conn{s.dialect, s.writer}.exec(ctx, statement, args)
}

// Exec runs a statement, and counts the rows it changed.
func (tx *Tx) Exec(ctx context.Context, statement string, args ...any) (int, error) {
	return tx.exec(ctx, statement, args)
}

func (c conn) exec(ctx context.Context, statement string, args []any) (int, error) {
	result, err := c.db.ExecContext(ctx, c.dialect.statement(statement), bind(args)...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// Insert runs an INSERT whose {rows} stands for all the rows, many at a time.
func (tx *Tx) Insert(ctx context.Context, statement string, rows [][]any) error {
	if tx.dialect.inProcess && len(rows) > 0 {
		return tx.execEach(ctx, strings.Replace(statement, "{rows}", marks(len(rows[0])), 1), rows)
	}
	for chunk := range slices.Chunk(rows, rowsPerStatement) {
		row := marks(len(chunk[0]))
		values := strings.Repeat(row+",", len(chunk)-1) + row
		if _, err := tx.exec(ctx, strings.Replace(statement, "{rows}", values, 1), slices.Concat(chunk...)); err != nil {
			return err
		}
	}
	return nil
}

// execEach parses a statement once, and runs it for each row.
func (tx *Tx) execEach(ctx context.Context, statement string, rows [][]any) error {
	prepared, err := tx.db.PrepareContext(ctx, tx.dialect.statement(statement))
	if err != nil {
		return err
	}
	defer prepared.Close()
	// The transaction ends with ctx, and watching it for each row would cost a goroutine.
	ctx = context.WithoutCancel(ctx)
	for _, row := range rows {
		if _, err := prepared.ExecContext(ctx, bind(row)...); err != nil {
			return err
		}
	}
	return nil
}

// Add adds n to a named counter, and returns the sum. Others who add to it wait
// for this transaction to end, so it is a lock too, and its numbers become
// visible in order.
func (tx *Tx) Add(ctx context.Context, counter string, n int) (sum int64, err error) {
	_, err = tx.Get(ctx, `INSERT INTO weir_counters (name, value) VALUES (?, ?)
		ON CONFLICT (name) DO UPDATE SET value = weir_counters.value + excluded.value RETURNING value`,
		[]any{counter, n}, &sum)
	return sum, err
}

// Counter reads a counter, which starts at 0.
func (c conn) Counter(ctx context.Context, counter string) (value int64, err error) {
	_, err = c.Get(ctx, `SELECT value FROM weir_counters WHERE name = ?`, []any{counter}, &value)
	return value, err
}

// execInPages repeats a statement whose last argument is a LIMIT, so that it never keeps
// other writers waiting for long.
func (s *Store) execInPages(ctx context.Context, statement string, args ...any) (int, error) {
	args = append(args, pageSize)
	for total := 0; ; {
		n, err := s.Exec(ctx, statement, args...)
		if total += n; n < pageSize || err != nil {
			return total, err
		}
	}
}

// conditions builds a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, args ...any) {
	c.terms = append(c.terms, term)
	c.args = append(c.args, args...)
}

// given adds a term, unless its argument is a zero value.
func given[T comparable](c *conditions, term string, arg T) {
	var zero T
	if arg != zero {
		c.add(term, arg)
	}
}

func (c *conditions) where() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

// marks gives (?,?,…) for n arguments, at least one.
func marks(n int) string { return "(" + strings.Repeat("?,", n-1) + "?)" }

func anys[T any](list []T) []any {
	args := make([]any, len(list))
	for i, v := range list {
		args[i] = v
	}
	return args
}

func bind(args []any) []any {
	bound := slices.Clone(args)
	for i, arg := range args {
		switch v := arg.(type) {
		case string:
			if text := printable(v); text != v {
				bound[i] = text
			}
		case time.Time:
			bound[i] = toMicros(v)
		case bool:
			bound[i] = bit(v)
		}
	}
	return bound
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func printable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Clip makes text fit for a column or a header: valid UTF-8 without NUL, cut to
// limit bytes with an ellipsis.
func Clip(text string, limit int) string {
	if text = printable(text); len(text) <= limit {
		return text
	}
	end := limit - len("…")
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

// IndexKey is key as an index can hold it, whatever its length and bytes.
// Different keys stay different, and in order as far as their first 512 bytes.
func IndexKey(key string) []byte {
	if len(key) <= maxIndexed {
		return []byte(key)
	}
	sum := sha256.Sum256([]byte(key))
	return append([]byte(key[:maxIndexed]), sum[:]...)
}

func toMicros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicros(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.UnixMicro(n).UTC()
}

// orNow is t, or the present if t was left out.
func orNow(t time.Time) time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t
}

type micros time.Time

func (m *micros) Scan(column any) error {
	n, ok := column.(int64)
	if !ok && column != nil {
		return errors.New("a time must be a BIGINT")
	}
	*m = micros(fromMicros(n))
	return nil
}
