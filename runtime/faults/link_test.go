//go:build servers

package faults

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	"github.com/weirflow/weir/runtime/testserver"
)

// The directions of a link.
const (
	toServer = "upstream"
	toWeir   = "downstream"
)

// link is the network between weir and one server.
type link struct {
	t     *testing.T
	proxy *toxiproxy.Proxy
	url   string // the server's, by way of the link
}

func newLink(t *testing.T, serverURL string) *link {
	u, err := url.Parse(serverURL)
	must(t, err)
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(api, t.Name(), testserver.Addr(testserver.FreePort()), u.Host)
	must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	u.Host = proxy.Listen
	return &link{t, proxy, u.String()}
}

// cut closes every connection, and refuses new ones.
func (l *link) cut() (mend func()) {
	l.proxy.Stop()
	return func() { must(l.t, l.proxy.Start()) }
}

// stall holds all bytes back, and lets them through when it is mended.
func (l *link) stall() (mend func()) {
	for _, direction := range []string{toServer, toWeir} {
		l.add("latency", direction, `{"latency": 3600000}`)
	}
	return l.clear
}

// swallow loses all bytes in one direction. Mending it closes the connections.
func (l *link) swallow(direction string) (mend func()) {
	l.add("timeout", direction, `{"timeout": 0}`)
	return l.clear
}

// forget leaves the connections that exist open at both ends, and dead, as a
// firewall does that has lost its table. New ones work.
func (l *link) forget() (mend func()) {
	for _, direction := range []string{toServer, toWeir} {
		l.add("forget", direction, `{}`).(*forgetting).over.Store(true)
	}
	return l.clear
}

func (l *link) add(kind, direction, attributes string) toxics.Toxic {
	added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(
		fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, kind, direction, attributes)))
	must(l.t, err)
	return added.Toxic
}

func (l *link) clear() { l.proxy.Toxics.ResetToxics(context.Background()) }

func init() { toxics.Register("forget", new(forgetting)) }

// forgetting is a toxic whose state says whether a connection is a forgotten one.
type forgetting struct{ over atomic.Bool }

func (f *forgetting) NewState() any { return !f.over.Load() }

func (f *forgetting) Pipe(stub *toxics.ToxicStub) {
	if stub.State == false {
		new(toxics.NoopToxic).Pipe(stub)
		return
	}
	for input := stub.Input; ; {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-input:
			if chunk == nil {
				input = nil // the other end is not told
			}
		}
	}
}

func (f *forgetting) Cleanup(stub *toxics.ToxicStub) {
	if stub.State == true {
		stub.Close()
	}
}
