package host_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/host"
)

const gatewayPrelude = `
variable "secret" {
  sensitive = true
  default   = "hunter2"
}
queue "out" {}
`

// loadGateway reads ";;" as a line break.
func loadGateway(source string) (*dsl.Plan, hcl.Diagnostics) {
	files := fstest.MapFS{"main.hcl": {Data: []byte(gatewayPrelude + strings.ReplaceAll(source, ";;", "\n"))}}
	return dsl.Load(block.File{FS: files, Path: "."}, dsl.Options{Catalog: catalog.Kinds})
}

// gateway is a running site whose flows receive.
type gateway struct {
	*testing.T
	*host.Host
	url  string
	stop func()
}

func startGateway(t *testing.T, config host.Config, source string) *gateway {
	t.Helper()
	plan, diags := loadGateway(source)
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	config.DataDir = t.TempDir()
	h, err := host.Open(t.Context(), plan, config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- h.Serve(ctx, listener, func() { close(started) }) }()
	select {
	case <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	g := &gateway{T: t, Host: h, url: "http://" + listener.Addr().String(), stop: sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})}
	t.Cleanup(func() {
		g.stop()
		h.Close()
	})
	return g
}

// answers holds the answer to a request such as "POST /a". headers are names and values in turn.
func (g *gateway) answers(line, body string, status int, words string, headers ...string) http.Header {
	g.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequest(method, g.url+path, io.MultiReader(strings.NewReader(body))) // of no declared length
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.Error(err)
		return nil
	}
	defer response.Body.Close()
	got, _ := io.ReadAll(response.Body)
	if response.StatusCode != status || !strings.Contains(string(got), words) || words == "" && len(got) > 0 {
		g.Errorf("%s: got %d %s, want %d %s", line, response.StatusCode, got, status, words)
	}
	return response.Header
}

// published takes the messages on the queue out, of which there must be count.
func (g *gateway) published(count int) (messages []broker.Message) {
	g.Helper()
	err := g.Broker.Browse(g.Context(), "out", func(m *broker.Message) (broker.Verdict, error) {
		messages = append(messages, *m)
		return broker.Remove, nil
	})
	if err != nil || len(messages) != count {
		g.Fatalf("got %d messages, want %d: %v", len(messages), count, err)
	}
	return messages
}

// countingFlow answers each request with how many there have been.
const countingFlow = `
state "n" {}
flow "count" {
  receive {;;path = "/count";;format = "json";;allow_anonymous = true;;}
  get_state "n" {;;state = state.n;;key = "n";;}
  map { body = coalesce(step.n, 0) + 1 }
  set_state {;;state = state.n;;key = "n";;value = body;;}
}`

// countTogether has each gateway take ten requests at once, and holds the total.
func countTogether(gateways ...*gateway) {
	var callers sync.WaitGroup
	for _, g := range gateways {
		for range 10 {
			callers.Go(func() {
				if response, err := http.Post(g.url+"/count", "", strings.NewReader("0")); err == nil {
					response.Body.Close()
				}
			})
		}
	}
	callers.Wait()
	gateways[0].answers("POST /count", "0", 200, strconv.Itoa(10*len(gateways)+1))
}
