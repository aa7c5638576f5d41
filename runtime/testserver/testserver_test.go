//go:build servers

package testserver

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	amqp091 "github.com/rabbitmq/amqp091-go"
)

func TestMissingProgramSaysWhatToInstall(t *testing.T) {
	_, err := Program("weir-no-such-program", "its-package")
	if err == nil || !strings.Contains(err.Error(), "install its-package") {
		t.Fatalf("got %v", err)
	}
}

func TestEarlyExitShowsTheLog(t *testing.T) {
	p := Private(t, func(h *Host) (*Process, error) { return h.Run(exec.Command("sh", "-c", "echo bad config; exit 3")) })
	if err := p.Await(Listening(Addr(FreePort()))); err == nil || !strings.Contains(err.Error(), "bad config") {
		t.Fatalf("got %v", err)
	}
}

func TestAGivenPortIsReservedBeforeItsServerListens(t *testing.T) {
	port := FreePort()
	if reserve(port) == nil {
		t.Fatal("the port could be given twice")
	}
	listener, err := net.Listen("tcp", Addr(port))
	must(t, err)
	must(t, listener.Close())
}

func TestPostgresKeepsItsDatabasesOverARestart(t *testing.T) {
	server := Postgres(t)
	url := server.Database(t)
	server.Stop()
	if Listening(server.Addr)() == nil {
		t.Fatal("still listening after Stop")
	}
	server.Start(t)
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	must(t, conn.Close(t.Context()))
}

func TestRabbitMQServesAFreshVHostUntilKilled(t *testing.T) {
	server := RabbitMQ(t)
	conn, err := amqp091.Dial(server.VHost(t))
	must(t, err)
	closed := conn.NotifyClose(make(chan *amqp091.Error, 1))
	server.Kill()
	if <-closed == nil {
		t.Fatal("the connection ended cleanly")
	}
}
