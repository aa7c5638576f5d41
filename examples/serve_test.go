package examples_test

import (
	"context"
	"net"
	"os"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/store"
)

func orFatal(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveExample passes a site's own tests, which need no variables, and then runs it on the embedded broker.
func serveExample(t *testing.T, name string, variables ...string) (h *host.Host, url string) {
	dir, err := block.OnDisk(name, name)
	orFatal(t, err)
	suite := sitetest.Load(dir, dsl.Options{Catalog: catalog.Kinds, Offline: true, Tests: true}, sitetest.OwnSites)
	if len(suite.Diagnostics) > 0 || len(suite.Cases) == 0 {
		t.Fatalf("%d tests: %v", len(suite.Cases), suite.Diagnostics)
	}
	for _, c := range suite.Cases {
		if failures := sitetest.NewRunner(false).Run(t.Context(), c).Failures; len(failures) > 0 {
			t.Errorf("%s: %v", c.Test.Label, failures.Errs())
		}
	}

	plan, diags := dsl.Load(dir, dsl.Options{Catalog: catalog.Kinds, Inputs: dsl.Inputs{Flags: variables}})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	h, err = host.Open(t.Context(), plan, host.Config{DataDir: t.TempDir()})
	orFatal(t, err)
	orFatal(t, h.Prepare(t.Context()))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	orFatal(t, err)
	started, ended := make(chan struct{}), make(chan error)
	go func() { ended <- h.Serve(t.Context(), listener, func() { close(started) }) }()
	select {
	case <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		orFatal(t, <-ended)
		orFatal(t, h.Close())
	})
	return h, "http://" + listener.Addr().String()
}

// firstOn waits for a message on a queue.
func firstOn(t *testing.T, h *host.Host, queue string) (found *broker.Message) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	orFatal(t, store.Poll(ctx, func() (bool, error) {
		err := h.Broker.Browse(ctx, queue, func(m *broker.Message) (broker.Verdict, error) {
			found = m
			return broker.Stop, nil
		})
		return found != nil, err
	}))
	return found
}

// waitingOn gives the bodies that are on a queue now.
func waitingOn(t *testing.T, h *host.Host, queue string) (bodies []string) {
	orFatal(t, h.Broker.Browse(t.Context(), queue, func(m *broker.Message) (broker.Verdict, error) {
		bodies = append(bodies, string(m.Body))
		return broker.Keep, nil
	}))
	return bodies
}

func textOf(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	orFatal(t, err)
	return string(data)
}
