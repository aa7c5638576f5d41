//go:build servers

package amqp

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

// proxy stands before a test's broker, and can swallow what either side sends.
type proxy struct {
	url        string
	deaf, mute atomic.Bool // the broker does not hear, or is not heard
}

type swallower struct {
	to io.Writer
	on *atomic.Bool
}

func (s swallower) Write(p []byte) (int, error) {
	if s.on.Load() {
		return len(p), nil
	}
	return s.to.Write(p)
}

func newProxy(t *testing.T, server *testserver.RabbitServer) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{url: strings.Replace(server.VHost(t), server.Addr, listener.Addr().String(), 1)}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, server.Addr)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(swallower{client, &p.mute}, server) }()
	_, _ = io.Copy(swallower{server, &p.deaf}, client)
}
