package web_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/trigger"
)

const secret = "hunter2&co"

// site is a flow of some steps that publishes its body, and one connection.
type site struct {
	testing.TB
	flow     *dsl.Flow
	edges    *executor.Edges
	messages int
}

func loadSite(connectionBody, steps, format string) (*dsl.Plan, hcl.Diagnostics) {
	source := fmt.Sprintf(`
variable "secret" {
  sensitive = true
  default   = %q
}
queue "in" {}
queue "out" {}
dvm "layer" {
  file    = "layer.csv"
  columns = ["name", "path"]
  key     = "name"
}
dvm "lenient" {
  file    = "layer.csv"
  columns = ["name", "path"]
  key     = "name"
  on_miss = "pass"
}
error_policy "once" {
  retry { attempts = 1 }
}
connection "http" "api" {
%s
}
flow "f" {
  error_policy = error_policy.once
  consume {
    queue  = queue.in
    format = %q
  }
%s
  publish { queue = queue.out }
}`, secret, connectionBody, format, steps)
	files := fstest.MapFS{"main.hcl": {Data: []byte(source)}, "layer.csv": {Data: []byte("name,path\nwater,/rest/Water Mains/0\n")}}
	return dsl.Load(block.File{FS: files, Path: "."}, dsl.Options{Catalog: slices.Concat(trigger.Kinds, step.Kinds, connection.Kinds)})
}

// newSite reads JSON, or XML where the connection speaks SOAP. ";;" is a line break.
func newSite(t testing.TB, url, attributes, steps string) *site {
	t.Helper()
	format := "json"
	if strings.Contains(attributes, "soap") {
		format = "xml"
	}
	plan, diags := loadSite(fmt.Sprintf("url = %q\n%s", url, lines(attributes)), lines(steps), format)
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	t.Cleanup(func() { dsl.All[io.Closer](plan)[0].Close() })
	return &site{TB: t, flow: plan.Flows[0], edges: &executor.Edges{World: eval.RealWorld{}, Log: slog.New(slog.DiscardHandler)}}
}

func lines(text string) string { return strings.ReplaceAll(text, ";;", "\n") }

// call is an unlabelled http step.
func call(attributes string) string {
	return "http {;;connection = connection.api;;" + attributes + ";;}"
}

func (s *site) runAs(id, body string) executor.Outcome {
	message := &broker.Message{ID: id, Body: []byte(body), Headers: map[string]any{"Inbound": "private"}}
	return executor.Run(s.Context(), s.edges, executor.Input{Flow: s.flow, Message: message})
}

func (s *site) run(body string) executor.Outcome {
	s.messages++
	return s.runAs(fmt.Sprint("m", s.messages), body)
}

// publishes holds what the flow makes of a body.
func (s *site) publishes(body, want string) {
	s.Helper()
	outcome := s.run(body)
	if outcome.Status != executor.Done {
		s.Fatalf("%s: %v", outcome.Status, outcome.Error)
	}
	equal(s, "published", string(outcome.Outputs[0].Body), want)
}

// fails holds the error that a body meets, which must show no secret.
func (s *site) fails(body string, class value.Class, code, words string) *value.Error {
	s.Helper()
	got := s.run(body).Error
	if got == nil || got.Class != class || got.Code != code || !strings.Contains(got.Message, words) || !strings.HasPrefix(got.At, "main.hcl:") {
		s.Fatalf("got %#v, want a %s %s saying %q", got, class, code, words)
	}
	if shown := value.Show(got.Object()); strings.Contains(shown, "hunter2") {
		s.Errorf("a secret is in %s", shown)
	}
	return got
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// seen is a request that a server got.
type seen struct {
	*http.Request
	body string
}

// server records its requests.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []seen
}

func unstarted(t testing.TB, handle func(http.ResponseWriter, seen)) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := seen{r, string(body)}
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		handle(w, request)
	}))
	s.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	s.Config.ReadHeaderTimeout = time.Minute
	t.Cleanup(s.Close)
	return s
}

func serve(t testing.TB, handle func(http.ResponseWriter, seen)) *server {
	s := unstarted(t, handle)
	s.Start()
	return s
}

func (s *server) all() []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *server) last() seen { return s.all()[len(s.all())-1] }

// answers gives every request one reply. headers are names and values in turn.
func answers(status int, body string, headers ...string) func(http.ResponseWriter, seen) {
	return func(w http.ResponseWriter, _ seen) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

var ok = answers(200, `{"ok":true}`)
