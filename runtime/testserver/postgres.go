package testserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody is the user that PostgreSQL runs as when the tests run as root, which it refuses.
const nobody = 65534

// PostgresServer is a PostgreSQL server that trusts every connection.
type PostgresServer struct {
	// URL names the database "postgres".
	URL string
	// Addr is the server's host and port.
	Addr string

	host      *Host
	bin, data string
	port      int
	process   *Process
	databases atomic.Int64
}

// Postgres starts a server for this test alone, which may stop it.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	return Private(t, startPostgres)
}

// SharedPostgres returns the one server of this test process. Tests keep apart with Database.
var SharedPostgres = Shared(startPostgres)

func startPostgres(host *Host) (*PostgresServer, error) {
	initdb, err := Program("initdb", "postgresql")
	if err != nil {
		return nil, err
	}
	s := &PostgresServer{host: host, bin: filepath.Dir(initdb), data: filepath.Join(host.Dir, "data"), port: FreePort()}
	s.Addr = Addr(s.port)
	s.URL = s.url("postgres")
	if os.Geteuid() == 0 {
		if err := os.Chown(host.Dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	cmd := s.command("initdb", "--username=weir", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb (under root it runs as nobody, who must be able to reach it): %w\n%s", err, out)
	}
	return s, s.start()
}

// Database creates an empty database and returns its URL.
func (s *PostgresServer) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	must(t, s.exec("CREATE DATABASE "+name))
	return s.url(name)
}

// Exec runs a statement in the database at a URL.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	must(t, execAt(url, statement))
}

// Stop shuts the server down, cutting its connections.
func (s *PostgresServer) Stop() { s.process.Stop(syscall.SIGINT) }

// Start brings a stopped server back, with its data and address.
func (s *PostgresServer) Start(t testing.TB) {
	t.Helper()
	must(t, s.start())
}

func (s *PostgresServer) start() error {
	process, err := s.host.Run(s.command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "",
		"-c", "fsync=off", "-c", "shared_buffers=32MB", "-c", "max_connections=200", "-c", "dynamic_shared_memory_type=mmap"))
	if err != nil {
		return err
	}
	s.process = process
	s.host.OnClose(func() { process.Stop(syscall.SIGQUIT) }) // a kill would leave shared memory behind
	return process.Await(func() error { return s.exec("SELECT 1") })
}

func (s *PostgresServer) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), append([]string{"-D", s.data}, args...)...)
	cmd.Dir = s.host.Dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s *PostgresServer) url(database string) string {
	return "postgres://weir@" + s.Addr + "/" + database + "?sslmode=disable"
}

func (s *PostgresServer) exec(statement string) error { return execAt(s.URL, statement) }

func execAt(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, statement).Close()
}
