package connection

import (
	"cmp"
	"crypto/tls"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/connection/sqldb"
)

// SQLKind is connection "sql".
var SQLKind = &block.Kind{
	Keyword: "connection", Variant: "sql", Secrets: true,
	Help: "A PostgreSQL, Oracle or SQLite database. Values reach its statements only as named binds.",
	Example: `connection "sql" "billing" {
  url      = "postgres://weir@db.utility.example/billing?sslmode=verify-full"
  password = var.billing_password
}`,
	New: func() any { return new(SQL) },
}

const defaultMaxConnections = 32

// SQL is a database.
type SQL struct {
	block.Decl
	URL            string     `weir:"url,required" help:"The database: postgres://user@host/name, oracle://user@host:1521/service, or sqlite: and a path, absolute or relative to the site."`
	Password       string     `weir:"password" help:"The user's password, in place of one in the URL. It needs no escaping."`
	MaxConnections int        `weir:"max_connections" default:"32" min:"1" help:"The most sessions that one replica opens. A job's thread may hold two: one to read, one to write."`
	Checkpoints    bool       `weir:"checkpoints" default:"true" help:"Whether a job that changes this database notes each commit there, in the table weir_checkpoints. Without it, a run that is killed as it commits cannot resume until an operator says whether it did."`
	Seed           block.File `weir:"seed" help:"A file of SQL that fills a SQLite database while it is empty, for samples and demos. Other databases ignore it."`
	TLS            `weir:",inline"`
	Limits         `weir:",inline"`

	seed   string
	opened lazy[*sqldb.DB]
}

// Check implements block.Checker.
func (s *SQL) Check(p block.Problems) {
	s.Limits.check(p)
	s.TLS.check(p)
	if s.Seed.IsSet() {
		script, err := s.Seed.Read()
		if s.seed = string(script); err != nil {
			p.Errorf("seed", "Unreadable file", "%s", diag.Sentence(err.Error()))
		}
	}
	if err := sqldb.CheckURL(s.URL); s.URL != "" && err != nil {
		p.Errorf("url", "Invalid database URL", "The URL cannot be used: %v.", err)
	}
}

// DB returns the database. Nothing is opened until a statement runs.
func (s *SQL) DB() *sqldb.DB {
	return s.opened.get(func() *sqldb.DB {
		config := sqldb.Config{
			URL: s.URL, Password: s.Password, Dir: s.Decl.Dir, Seed: s.seed,
			MaxSessions: cmp.Or(s.MaxConnections, defaultMaxConnections),
		}
		if s.TLS != (TLS{}) {
			config.TLS = func() (*tls.Config, error) { return s.TLS.config(s.Decl.Dir) }
		}
		return sqldb.New(s.link(&s.Decl, config.Secrets()...), config)
	})
}

// Close implements io.Closer.
func (s *SQL) Close() error { return s.DB().Close() }
