package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

const (
	// MaxIdle is the most connections kept open to one host: more than flows call at once.
	MaxIdle = 256
	// MaxHeaderBytes is the most that the headers of a reply may take.
	MaxHeaderBytes = 1 << 20

	idleTimeout = 50 * time.Second // below the minute after which most load balancers hang up
)

// pool is a transport that is made on first use, and again after that failed,
// since a certificate's file may be yet to come.
type pool struct {
	mu        sync.Mutex
	transport *http.Transport
}

func (p *pool) get(timeout time.Duration, settings func() (*tls.Config, error)) (*http.Transport, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.transport == nil {
		config, err := settings()
		if err != nil {
			return nil, err
		}
		p.transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, TLSHandshakeTimeout: 2 * timeout,
			MaxIdleConns: MaxIdle, MaxIdleConnsPerHost: MaxIdle, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: MaxHeaderBytes,
			// Without pings, every retry would go into the same dead connection.
			ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: timeout},
		}
	}
	return p.transport, nil
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.transport != nil {
		p.transport.CloseIdleConnections()
	}
}

// exchange sends one request and reads its reply.
func (c *Client) exchange(ctx context.Context, h *hop, token string) (*Response, error) {
	call, err := c.Link.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer call.End()
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}
	response, err := c.roundTrip(httptrace.WithClientTrace(call, trace), call, h, token)
	if err == nil {
		return response, nil
	}
	if h.own && (!connected.Load() || isTLSRefusal(err)) {
		err = link.Down(err)
	}
	failure := *value.AsError(call.Fail(h.name, err))
	failure.Message = c.hider(h.target).Replace(failure.Message)
	return nil, &failure
}

// isTLSRefusal spots a server's refusal of the client certificate, which TLS 1.3
// reports only after the handshake.
func isTLSRefusal(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}

func (c *Client) roundTrip(ctx context.Context, call *link.Call, h *hop, token string) (*Response, error) {
	connections := &c.foreign
	if h.own {
		connections = &c.own
	}
	transport, err := connections.get(c.Link.Timeout(), func() (*tls.Config, error) { return c.TLS(h.own) })
	if err != nil {
		return nil, err
	}
	target, header, body := c.sign(h, token)
	request := (&http.Request{Method: h.Method, URL: &target, Header: header, ContentLength: int64(len(body))}).WithContext(ctx)
	if len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(moving{bytes.NewReader(body), call}), nil }
		request.Body, _ = request.GetBody()
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()

	// The transport has undone gzip, so the limit holds for what that yields.
	data, err := io.ReadAll(io.LimitReader(moving{reply.Body, call}, c.MaxReplySize+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > c.MaxReplySize {
		return nil, c.errorf(value.Technical, ReplyTooLarge, "the reply to %s is larger than max_reply_size, which is %d bytes", h.name, c.MaxReplySize)
	}
	return c.read(h, reply.StatusCode, reply.Header, data), nil
}

// moving starts the time limit afresh whenever bytes move.
type moving struct {
	io.Reader
	call *link.Call
}

func (m moving) Read(p []byte) (int, error) {
	m.call.Progress()
	return m.Reader.Read(p)
}
