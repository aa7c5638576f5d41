package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectTimeout = 10 * time.Second
	// silenceLimit is how long PostgreSQL may take to answer. A connection whose
	// other end has vanished says nothing else, and whoever uses it would wait for ever.
	silenceLimit = 30 * time.Second
)

// postgresSession sets up each connection. A replica that vanishes in
// mid-transaction must not keep its locks. And a storm fills a table faster than
// its statistics follow, so plans are made afresh, and lean towards indexes.
const postgresSession = `SET idle_in_transaction_session_timeout = '30s';
	SET plan_cache_mode = force_custom_plan; SET random_page_cost = 1.1; SET enable_bitmapscan = off; SET jit = off`

func openPostgres(address, session string) (*Store, error) {
	if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, errors.New("the store's URL must begin with postgres://, or be empty for the embedded store")
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// The cause quotes the URL, and cannot find the password in a malformed one.
		return nil, errors.New("the store's URL is not valid: check its form (postgres://user:password@host:5432/database), " +
			"its options and the files they name, and percent-encode the password")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	var s *Store
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{c, &s.migrating}, nil
	}
	db := pooled(stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, c *pgx.Conn) error {
		_, err := c.Exec(ctx, session)
		return err
	})))
	s = newStore(postgresDialect, db, db)
	return s, nil
}

// watchedConn closes itself when a read or a write waits for silenceLimit. It
// leaves the deadlines to pgx, which cancels by them.
type watchedConn struct {
	net.Conn
	patient *atomic.Bool
}

func (c watchedConn) Read(p []byte) (int, error)  { return c.watch(c.Conn.Read, p) }
func (c watchedConn) Write(p []byte) (int, error) { return c.watch(c.Conn.Write, p) }

func (c watchedConn) watch(transfer func([]byte) (int, error), p []byte) (int, error) {
	if c.patient.Load() {
		return transfer(p)
	}
	timer := time.AfterFunc(silenceLimit, func() { _ = c.Close() })
	n, err := transfer(p)
	if !timer.Stop() && err != nil {
		err = fmt.Errorf("PostgreSQL did not answer in %s", silenceLimit)
	}
	return n, err
}

// IsUnusable reports whether an error of Migrate is one that waiting cannot mend.
func IsUnusable(err error) bool {
	// No such role, a wrong password, no such database, and no right to it.
	codes := []string{"28000", "28P01", "3D000", "42501"}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return refused && slices.Contains(codes, refusal.Code) || errors.Is(err, ErrNewerSchema)
}
