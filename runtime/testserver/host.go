package testserver

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Host is the scratch folder and the processes of one server.
type Host struct {
	Dir string

	mu      sync.Mutex
	closers []func()
}

func newHost() (*Host, error) {
	dir, err := os.MkdirTemp("", "weir-server-")
	if err != nil {
		return nil, err
	}
	remove, err := atExit(`rm -rf "$1" || { sleep 2; rm -rf "$1"; }`, dir)
	if err != nil {
		return nil, err
	}
	return &Host{Dir: dir, closers: []func(){remove.runNow}}, nil
}

// OnClose adds to what happens when the server is done with. The last added runs first.
func (h *Host) OnClose(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closers = append(h.closers, f)
}

func (h *Host) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range slices.Backward(h.closers) {
		f()
	}
	h.closers = nil
}

// Private starts a server that ends with the test.
func Private[S any](t testing.TB, start func(*Host) (S, error)) S {
	t.Helper()
	host, err := newHost()
	must(t, err)
	t.Cleanup(host.close)
	server, err := start(host)
	must(t, err)
	return server
}

// Shared returns a function that starts a server on first use, and gives the
// same one to all tests after that. The server ends with the test process.
func Shared[S any](start func(*Host) (S, error)) func(testing.TB) S {
	once := sync.OnceValues(func() (server S, err error) {
		host, err := newHost()
		if err != nil {
			return server, err
		}
		sharedHosts.OnClose(host.close)
		return start(host)
	})
	return func(t testing.TB) S {
		t.Helper()
		server, err := once()
		must(t, err)
		return server
	}
}

var sharedHosts Host

// Main runs a package's tests, then stops its shared servers in good order.
// Without it they are killed just after the test process ends.
//
//	func TestMain(m *testing.M) { testserver.Main(m) }
func Main(m *testing.M) {
	defer sharedHosts.close()
	m.Run()
}

// Ports come from below the range that systems give to outgoing connections,
// so that none is taken while its server starts or is down.
const firstPort, portCount = 10000, 22000

// FreePort returns a loopback port that nothing listens on. While this process
// lives, neither it nor another test process is given that port again.
func FreePort() int {
	var err error
	for range portCount {
		port := firstPort + rand.IntN(portCount)
		if err = reserve(port); err == nil {
			return port
		}
	}
	panic(fmt.Sprint("no free port on loopback: ", err))
}

// reserve marks a free TCP port as given, by keeping the UDP port of the same number.
func reserve(port int) error {
	// A child forked meanwhile would keep the TCP port until it runs its program.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	probe, err := bind(syscall.SOCK_STREAM, port)
	if err != nil {
		return err
	}
	defer syscall.Close(probe)
	_, err = bind(syscall.SOCK_DGRAM, port)
	return err
}

// bind does without package net, which takes the ForkLock itself on some systems.
func bind(kind, port int) (socket int, err error) {
	if socket, err = syscall.Socket(syscall.AF_INET, kind, 0); err != nil {
		return 0, err
	}
	syscall.CloseOnExec(socket)
	if err = syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}); err != nil {
		_ = syscall.Close(socket)
	}
	return socket, err
}

// Addr is the loopback address with that port.
func Addr(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// Listening is a check for Await: that something accepts connections at addr.
func Listening(addr string) func() error {
	return func() error {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
