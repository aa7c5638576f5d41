package sqldb

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

const (
	// maxDrained is how many unwanted rows are read to save a session from being closed.
	maxDrained   = 1000
	closeTimeout = time.Second
)

// postgres exchanges values as text, the one form in which the server does every
// conversion itself, and so the exact one.
type postgres struct {
	conn     *pgconn.PgConn
	prepared map[string]*pgconn.StatementDescription
	stale    bool // it was cut, or a table changed under a prepared statement
}

func dialPostgres(c *link.Call, url, password string, secure *tls.Config) (session, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if password != "" {
		config.Password = password
	}
	if secure != nil {
		forHost := func(host string) *tls.Config {
			clone := secure.Clone()
			clone.ServerName = host
			return clone
		}
		config.TLSConfig = forHost(config.Host)
		for _, fallback := range config.Fallbacks {
			fallback.TLSConfig = forHost(fallback.Host)
		}
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["DateStyle"] = "ISO"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "weir"
	}
	conn, err := pgconn.ConnectConfig(c, config)
	if err != nil {
		return nil, err
	}
	return &postgres{conn: conn, prepared: map[string]*pgconn.StatementDescription{}}, nil
}

func (p *postgres) Ping(c *link.Call) error { return p.conn.Ping(c) }

func (p *postgres) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return p.conn.Close(ctx)
}

func (p *postgres) reusable() bool {
	return !p.conn.IsClosed() && !p.conn.IsBusy() && p.conn.TxStatus() == 'I' && !p.stale && len(p.prepared) < maxPrepared
}

func (p *postgres) begin(c *link.Call) error { return p.explain(c, p.conn.Exec(c, "BEGIN").Close()) }

func (p *postgres) end(c *link.Call, commit bool) error {
	if !commit {
		return p.conn.Exec(c, "ROLLBACK").Close()
	}
	if p.conn.TxStatus() != 'T' {
		return c.Errorf(value.Technical, Failed, "there is no sound transaction to commit")
	}
	return p.explain(c, p.conn.Exec(c, "COMMIT").Close())
}

func (p *postgres) prepare(c *link.Call, s *Statement) (*pgconn.StatementDescription, error) {
	if known := p.prepared[s.text]; known != nil {
		return known, nil
	}
	text := s.rewrite(func(_, name int) string { return "$" + strconv.Itoa(name) })
	described, err := p.conn.Prepare(c, "weir_"+strconv.Itoa(len(p.prepared)), text, nil)
	if err != nil {
		return nil, p.explain(c, err)
	}
	p.prepared[s.text] = described
	return described, nil
}

// bind prepares a statement and encodes its binds, which last until params is used again.
func (p *postgres) bind(c *link.Call, e Execution, params *postgresParams) (*pgconn.StatementDescription, error) {
	described, err := p.prepare(c, e.Statement)
	if err != nil {
		return nil, err
	}
	return described, params.encode(e, described.ParamOIDs)
}

func (p *postgres) exec(c *link.Call, executions []Execution) ([]int64, error) {
	var (
		batch   pgconn.Batch
		params  postgresParams
		unbound error
		queued  int
	)
	for _, e := range executions {
		if queued > 0 && p.prepared[e.Statement.text] == nil {
			break // a failed preparation would abort the transaction before the earlier ones ran
		}
		described, err := p.bind(c, e, &params)
		if unbound = err; err != nil {
			break
		}
		batch.ExecPrepared(described.Name, params.encoded, nil, nil)
		queued++
	}
	if queued == 0 {
		return nil, unbound
	}
	counts := make([]int64, 0, queued)
	results := p.conn.ExecBatch(c, &batch)
	for results.NextResult() {
		tag, err := results.ResultReader().Close()
		if err != nil {
			break
		}
		if tag.Select() {
			tag = pgconn.CommandTag{} // it changed nothing
		}
		counts = append(counts, tag.RowsAffected())
		c.Progress()
	}
	if err := results.Close(); err != nil {
		return counts[:min(len(counts), queued-1)], p.explain(c, err)
	}
	if unbound != nil || queued == len(executions) {
		return counts, unbound
	}
	rest, err := p.exec(c, executions[queued:])
	return append(counts, rest...), err
}

func (p *postgres) query(c *link.Call, e Execution, yield func(*value.Object) bool) error {
	var params postgresParams
	described, err := p.bind(c, e, &params)
	if err != nil {
		return err
	}
	rows, err := newPostgresRows(c, described.Fields)
	if err != nil {
		return err
	}
	alone := p.conn.TxStatus() == 'I'
	result := p.conn.ExecPrepared(c, described.Name, params.encoded, nil, nil)
	for result.NextRow() {
		var row *value.Object
		if row, err = rows.decode(result.Values()); err != nil || !yield(row) {
			break
		}
	}
	for drained := 0; result.NextRow(); drained++ {
		if alone && drained == maxDrained {
			return errors.Join(err, p.abandon(result))
		}
		c.Progress()
	}
	if _, closeErr := result.Close(); err == nil {
		err = p.explain(c, closeErr)
	}
	return err
}

// abandon stops a result that is too long to read to its end, at the cost of the session.
func (p *postgres) abandon(result *pgconn.ResultReader) error {
	p.stale = true
	err := p.conn.Conn().Close()
	_, _ = result.Close()
	return err
}

// explain classes what the server said by its SQLSTATE. A fatal error is left as
// it is: it tells of the session, and not of the statement.
func (p *postgres) explain(c *link.Call, err error) error {
	said, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || said.SeverityUnlocalized != "ERROR" || len(said.Code) != 5 {
		return err
	}
	code := Failed
	switch said.Code[:2] {
	case "23", "44":
		code = Constraint
	case "21", "22", "P0":
		code = BadData
	case "0A", "26":
		p.stale = true
	}
	message := said.Message
	if said.Detail != "" {
		message += ": " + said.Detail
	}
	return refusal(c, code, said.Code, fmt.Sprintf("%s (SQLSTATE %s)", message, said.Code))
}
