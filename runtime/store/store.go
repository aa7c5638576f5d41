// Package store keeps what weir remembers: errors, state, the history of trips,
// edits to DVMs, and what operators did. SQLite and PostgreSQL stand behind one
// body of SQL. Any number of processes may share a store, and none needs a broker.
//
// A feature brings its tables as migrations/<feature>.<n>.sql, with n from 1, and
// reaches them through Query and Write. Migrations are in PostgreSQL's dialect, of
// which TEXT, BIGINT and BYTEA are the types to use. One that has shipped never
// changes, and none depends on another feature's. Times are BIGINT microseconds
// since 1970, with 0 for none.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/internal/sqlitefile"
)

const (
	// FileName is the name of the SQLite database in the data folder.
	FileName = "store.db"

	maxConnections = 8
	// busyTimeout is how long SQLite waits for another process's write.
	busyTimeout = 30 * time.Second
	// pollInterval paces the waits that a database cannot wake.
	pollInterval = 25 * time.Millisecond
)

// ErrNotFound says that the store has no such thing.
var ErrNotFound = errors.New("not found")

// Store is safe for concurrent use. It reconnects by itself.
type Store struct {
	conn
	reader *sql.DB
	// writer has a single connection on SQLite, so that one process's writers
	// queue instead of polling for the file's lock.
	writer *sql.DB
	// dir is the folder of a store in a file, and else "".
	dir string
	// migrating is set while statements may take any time.
	migrating atomic.Bool
}

// Open connects to the PostgreSQL at a postgres:// address or, if address is "",
// to SQLite in dataDir. It brings the schema up to date.
func Open(ctx context.Context, address, dataDir string) (*Store, error) {
	s, err := New(ctx, address, dataDir)
	if err != nil {
		return nil, err
	}
	return s.migrated(ctx)
}

// New is Open for a PostgreSQL that may be away. The store is of use once Migrate has succeeded.
func New(ctx context.Context, address, dataDir string) (*Store, error) {
	if address == "" {
		return openFile(ctx, dataDir)
	}
	return openPostgres(address, postgresSession)
}

// writerOptions let a page change many times in the log before it is copied to the file.
// The cache stays small, since the driver's allocator takes twice its size.
const writerOptions = "&_pragma=wal_autocheckpoint(16384)&_pragma=temp_store(MEMORY)"

func openFile(ctx context.Context, dataDir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dataDir, FileName))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("making the store's folder: %w", err)
	}
	if err := sqlitefile.CreatePrivate(path); err != nil {
		return nil, fmt.Errorf("making the store: %w", err)
	}
	name := fileURL(path, "_txlock=immediate&_synchronous=FULL")
	writer, err := sql.Open("sqlite", name+writerOptions)
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	if err := useWAL(ctx, writer); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store %s: %w", path, err), writer.Close())
	}
	reader, err := sql.Open("sqlite", name)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	s := newStore(sqliteDialect, pooled(reader), writer)
	s.dir = filepath.Dir(path)
	return s.migrated(ctx)
}

func fileURL(absolute, options string) string {
	return sqlitefile.URL(absolute, fmt.Sprintf("%s&_busy_timeout=%d", options, busyTimeout.Milliseconds()))
}

// useWAL lets readers work beside a writer. SQLite does not wait for this one
// lock, which processes that start together on a new file all want.
func useWAL(ctx context.Context, db *sql.DB) error {
	ctx, cancel := context.WithTimeout(ctx, busyTimeout)
	defer cancel()
	return Poll(ctx, func() (bool, error) {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if sqlitefile.IsBusy(err) {
			return false, nil
		}
		return true, err
	})
}

func pooled(db *sql.DB) *sql.DB {
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

func newStore(d *dialect, reader, writer *sql.DB) *Store {
	return &Store{conn: conn{dialect: d, db: reader}, reader: reader, writer: writer}
}

// migrated closes the store if it fails.
func (s *Store) migrated(ctx context.Context) (*Store, error) {
	if err := s.Migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Ping reports whether the store can be read now.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.Counter(ctx, "")
	return err
}

// Close ends all connections. Close any History first.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// NewID makes an id that no other has. Later ids sort later, which keeps the
// writes to an index together.
func NewID() string {
	var id [14]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	rand.Read(id[6:])
	return hex.EncodeToString(id[:])
}

// Poll calls try until it is done or fails, or ctx ends.
func Poll(ctx context.Context, try func() (done bool, err error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
