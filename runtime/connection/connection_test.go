package connection

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/connection/sqldb"
)

var underTest = block.Decl{Path: "under_test"}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, class value.Class, code, words string) *value.Error {
	t.Helper()
	got, ok := errors.AsType[*value.Error](err)
	if !ok || got.Class != class || got.Code != code || !strings.Contains(got.Message, words) {
		t.Fatalf("got %#v, want a %s %s saying %q", err, class, code, words)
	}
	if down := got.Down == underTest.Path; down != (code == link.Unreachable) {
		t.Fatalf("%s has Down = %q", got, got.Down)
	}
	return got
}

// serve runs handle for each connection to a port on loopback, and returns the port.
func serve(t testing.TB, handle func(net.Conn)) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// written is the attributes that a block has, and what Check said of it.
type written struct {
	block.Problems
	attributes string
	problems   []string
}

func (w *written) Errorf(attribute, summary, detail string, args ...any) {
	w.problems = append(w.problems, attribute+": "+summary+": "+fmt.Sprintf(detail, args...))
}

func (w *written) Add(diags ...*hcl.Diagnostic) {
	w.problems = append(w.problems, hcl.Diagnostics(diags).Error())
}

func (w *written) Has(attribute string) bool {
	return strings.Contains(" "+w.attributes+" ", " "+attribute+" ")
}

const someHostKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		connection       block.Checker
		attributes, want string
	}{
		{&Dir{Limits: Limits{RateLimit: "5/10s"}}, "", ""},
		{&Dir{Limits: Limits{RateLimit: "10"}}, "", "rate_limit: Invalid rate limit"},
		{&Dir{Limits: Limits{RateLimit: "0/s"}}, "", "rate_limit: Invalid rate limit"},
		{&SFTP{}, "password host_key", ""}, // secrets with no value
		{&SFTP{Host: "::1", HostKey: "# scanned\nsftp.example " + someHostKey}, "password host_key", ""},
		{&SFTP{}, "password", ": Missing host key"},
		{&SFTP{}, "host_key", ": Missing credentials"},
		{&SFTP{}, "password host_key known_hosts_file", "known_hosts_file: Conflicting"},
		{&SFTP{HostKey: "SHA256:abc"}, "password host_key", "host_key: Invalid host key"},
		{&SFTP{Host: "sftp.example:22"}, "password host_key", "host: Invalid host"},
		{&S3{Bucket: "CM_Extracts"}, "", ""},
		{&S3{Endpoint: "https://me:hunter2@s3.example"}, "", "endpoint: Invalid endpoint"},
		{&S3{}, "client_cert", ": Incomplete client certificate"},
		{&S3{TLS: TLS{CACert: "ca.pem"}}, "ca_cert", "ca_cert: Invalid certificate"},
		{&SQL{}, "url", ""},
		{&SQL{URL: "sqlite:data/my file.db"}, "", ""},
		{&SQL{URL: "sqlite::memory:"}, "", "url: Invalid database URL"},
		{&SQL{URL: "mysql://me:hunter2@db.example/x"}, "", "url: Invalid database URL"},
		{&SQL{URL: "postgres://me:12/hunter2@db.example/x"}, "", "url: Invalid database URL"},
		{&SQL{URL: "postgres://me:hunter2%@db.example/x"}, "", "url: Invalid database URL"},
		{&SMTP{Username: "me"}, "username password", ""},
		{&SMTP{Username: "me"}, "username", ": Incomplete credentials"},
		{&SMTP{Username: "me", Security: "none"}, "username password", "tls: Password without encryption"},
		{&SMTP{From: "nobody"}, "", "from: Invalid address"},
	} {
		w := &written{attributes: c.attributes}
		c.connection.Check(w)
		got := strings.Join(w.problems, "\n")
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%T with %q: got %q, want %q", c.connection, c.attributes, got, c.want)
		}
	}
}

func TestEveryKindIsDocumentedAndCloses(t *testing.T) {
	for _, kind := range Kinds {
		connection := kind.New()
		for _, field := range reflect.VisibleFields(reflect.TypeOf(connection).Elem()) {
			if tag := field.Tag.Get("weir"); tag != "" && !field.Anonymous && field.Tag.Get("help") == "" {
				t.Errorf("%s: %s has no help", kind.Title(), tag)
			}
		}
		noError(t, connection.(io.Closer).Close())
	}
}

func TestRateLimitSpacesCalls(t *testing.T) {
	dir := &Dir{Decl: underTest, Root: t.TempDir(), Limits: Limits{RateLimit: "1/h"}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	noError(t, dir.Remove(ctx, "a"))
	wantError(t, dir.Remove(ctx, "a"), value.Technical, link.Cancelled, "before its turn")
}

// Each kind that has a server, making one call to a port.
var callers = map[string]func(ctx context.Context, port int, limits Limits) error{
	"sftp": func(ctx context.Context, port int, limits Limits) error {
		c := &SFTP{Decl: underTest, Host: "127.0.0.1", Port: port, Username: "me", Password: "hunter2", HostKey: someHostKey, Limits: limits}
		return c.Remove(ctx, "a")
	},
	"s3": func(ctx context.Context, port int, limits Limits) error {
		c := &S3{
			Decl: underTest, Endpoint: fmt.Sprint("https://127.0.0.1:", port), Region: "here", Bucket: "bucket",
			AccessKey: "access", SecretKey: "hunter2", Limits: limits,
		}
		_, err := c.List(ctx, "*")
		return err
	},
	"smtp": func(ctx context.Context, port int, limits Limits) error {
		c := &SMTP{Decl: underTest, Host: "127.0.0.1", Port: port, From: "a@example.com", Limits: limits}
		_, err := c.Send(ctx, Mail{To: []string{"b@example.com"}})
		return err
	},
	"postgres": sqlCaller("postgres"),
	"oracle":   sqlCaller("oracle"),
}

func sqlCaller(scheme string) func(context.Context, int, Limits) error {
	return func(ctx context.Context, port int, limits Limits) error {
		c := &SQL{Decl: underTest, URL: fmt.Sprintf("%s://me:hunter2@127.0.0.1:%d/db", scheme, port), Limits: limits}
		statement, _ := sqldb.Parse("select 1")
		_, err := c.DB().Exec(ctx, statement, nil)
		return err
	}
}

func TestServersThatDoNotAnswer(t *testing.T) {
	hangsUp := serve(t, func(net.Conn) {})
	silent := serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for name, call := range callers {
		t.Run(name, func(t *testing.T) {
			err := wantError(t, call(t.Context(), hangsUp, Limits{}), value.Technical, link.Unreachable, "connection under_test: cannot")
			if strings.Contains(err.Message, "hunter2") {
				t.Errorf("the password is in %q", err.Message)
			}
			wantError(t, call(t.Context(), silent, Limits{Timeout: 500 * time.Millisecond}), value.Technical, link.Unreachable, "timeout of 500ms")

			ctx, cancel := context.WithCancel(t.Context())
			// The call is cancelled once it is under way.
			cancels := serve(t, func(conn net.Conn) {
				if name != "smtp" { // which waits to be greeted
					_, _ = conn.Read(make([]byte, 1))
				}
				cancel()
				_, _ = io.Copy(io.Discard, conn)
			})
			wantError(t, call(ctx, cancels, Limits{Timeout: time.Hour}), value.Technical, link.Cancelled, "")
		})
	}
}
