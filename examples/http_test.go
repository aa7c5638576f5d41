package examples_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/soap"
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
	ended := make(chan error)
	go func() { ended <- h.Serve(t.Context(), listener, nil) }()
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

func TestSOAPExtension(t *testing.T) {
	fault, err := os.ReadFile("soap-extension/tests/unknown-postcode.xml")
	orFatal(t, err)
	crews := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		envelope, err := soap.Unwrap(data)
		if err != nil || envelope.UserToken().Proof != envelope.UserToken().ProofOf("sesame") {
			t.Errorf("the service got %s", data)
		}
		if strings.Contains(string(data), `<findCrew xmlns="urn:example:crews"><postcode>02134<`) {
			w.Write(soap.V11.Wrap(nil, []byte("<findCrewResponse><crew>North</crew></findCrewResponse>")))
			return
		}
		w.WriteHeader(http.StatusInternalServerError)
		w.Write(fault)
	}))
	defer crews.Close()
	h, _ := serveExample(t, "soap-extension", "crews_url="+crews.URL, "crews_password=sesame")
	for _, postcode := range []string{"99999", "02134"} {
		body := "<install><meter>M-1</meter><postcode>" + postcode + "</postcode></install>"
		orFatal(t, h.Broker.Publish(t.Context(), broker.Outgoing{Queue: "installs", Message: broker.Message{ID: postcode, Body: []byte(body)}}))
	}
	if got := string(firstOn(t, h, "work_orders").Body); got != "<workOrder><meter>M-1</meter><postcode>02134</postcode><crew>North</crew></workOrder>" {
		t.Errorf("the work order is %s", got)
	}
	if parked := firstOn(t, h, "installsError"); parked.ID != "99999" || parked.Headers["weir-error-code"] != "no_crew" {
		t.Errorf("parked %s with %v", parked.ID, parked.Headers)
	}
}

func TestHTTPGateway(t *testing.T) {
	billed := make(chan string, 8)
	billing := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		billed <- password + " " + r.RequestURI + " " + string(data)
	}))
	defer billing.Close()
	_, url := serveExample(t, "http-gateway", "billing_url="+billing.URL, "billing_password=sesame", "head_end_token=right")
	for _, c := range []struct {
		token, read string
		status      int
	}{
		{"wrong", `{"at":"0","kwh":1}`, 401},
		{"right", `{"at":"1","kwh":12.50}`, 202},
		{"right", `{"at":"1","kwh":12.50}`, 202},
		{"right", `{"at":"2","kwh":-1}`, 422},
		{"right", `{"at":"3","kwh":7}`, 202},
	} {
		request, _ := http.NewRequest(http.MethodPost, url+"/meters/M-1/reads", strings.NewReader(c.read))
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := http.DefaultClient.Do(request)
		orFatal(t, err)
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%s: got %d, want %d", c.read, response.StatusCode, c.status)
		}
	}
	for _, want := range []string{`{"readAt":"1","quantity":12.50}`, `{"readAt":"3","quantity":7}`} {
		select {
		case got := <-billed:
			if got != "sesame /usage/M-1 "+want {
				t.Errorf("billing got %s, want %s", got, want)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("billing never got %s", want)
		}
	}
}
