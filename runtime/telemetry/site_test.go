package telemetry_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/telemetry"
)

// private marks whatever must reach no metric, span or log.
const private = "PRIVATE"

const source = `
variable "billing" { type = string }
variable "token" {
  sensitive = true
  default   = "PRIVATE-token"
}
queue "in" {}
queue "out" {}
dvm "unit" {
  columns = ["from", "to"]
  key     = "from"
}
connection "http" "billing" {
  url    = var.billing
  format = "json"
  bearer { token = var.token }
  error {
    when = response.status == 409
    code = response.body.reason
  }
}
error_policy "twice" {
  retry {
    attempts = 2
    backoff  = "1ms"
  }
}
flow "accept" {
  receive {
    path            = "/reads"
    format          = "json"
    id              = body.id
    allow_anonymous = true
  }
  publish { queue = queue.in }
}
flow "bill" {
  error_policy = error_policy.twice
  consume {
    queue  = queue.in
    format = "json"
    id     = body.id
  }
  filter { keep = body.unit != null }
  fail {
    when    = body.refuse != null
    code    = body.refuse
    message = "refused for ${body.refuse}"
  }
  map { body = { unit = dvm.unit[body.unit].to, quantity = coalesce(body.quantity, 1) * 2, status = body.status } }
  http "billed" { connection = connection.billing }
  publish { queue = queue.out }
}
flow "nightly" {
  schedule { cron = "0 3 1 1 *" }
  for_each {
    in = [for n in range(1100) : n]
    publish { queue = queue.out }
  }
}`

// failures are a message for each way that an error may quote data.
var failures = []string{
	`{"id": "m-miss", "unit": "PRIVATE"}`,
	`{"id": "m-number", "unit": "kWh", "quantity": "PRIVATE"}`,
	`{"id": "m-fail", "unit": "kWh", "refuse": "PRIVATE"}`,
	`{"id": "m-rule", "unit": "kWh", "status": 409}`,
	`{"id": "m-500", "unit": "kWh", "status": 500}`,
	`PRIVATE`,
}

// site is the running source.
type site struct {
	*testing.T
	*host.Host
	url  string
	log  journal
	stop func()
	// calls has the headers of each call to billing.
	calls chan http.Header
}

type journal struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (j *journal) Write(line []byte) (int, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.text.Write(line)
}

func (j *journal) String() string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.text.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) billing(w http.ResponseWriter, r *http.Request) {
	s.calls <- r.Header
	body, _ := io.ReadAll(r.Body)
	for _, status := range []int{409, 500, 503} {
		if strings.Contains(string(body), fmt.Sprint(status)) {
			w.WriteHeader(status)
		}
	}
	fmt.Fprint(w, `{"reason": "PRIVATE"}`)
}

// start lets changes be made to the host before it serves.
func start(t *testing.T, changes ...func(*host.Host)) *site {
	t.Helper()
	s := &site{T: t, calls: make(chan http.Header, 100)}
	billing := httptest.NewServer(http.HandlerFunc(s.billing))
	t.Cleanup(billing.Close)
	files := fstest.MapFS{"main.hcl": {Data: []byte(source)}, "dvms/unit.csv": {Data: []byte("from,to\nkWh,KWH\n")}}
	plan, diags := dsl.Load(block.File{FS: files, Path: "."}, dsl.Options{Catalog: catalog.Kinds, Inputs: dsl.Inputs{Flags: []string{"billing=" + billing.URL}}})
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	log := telemetry.NewLog(&s.log, slog.LevelInfo, false)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.url = "http://" + listener.Addr().String()
	s.Host, err = host.Open(t.Context(), plan, host.Config{DataDir: t.TempDir(), Log: log.Logger, Traced: true})
	must(t, err)
	for _, change := range changes {
		change(s.Host)
	}
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- s.Serve(ctx, listener, func() { close(started) }) }()
	select {
	case <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	s.stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		must(t, <-ended)
		s.Close()
		log.Flush()
	})
	t.Cleanup(s.stop)
	return s
}

func (s *site) send(headers amqp091.Table, bodies ...string) {
	s.Helper()
	var messages []broker.Outgoing
	for _, body := range bodies {
		messages = append(messages, broker.Outgoing{Queue: "in", Message: broker.Message{Headers: headers, Body: []byte(body)}})
	}
	must(s.T, s.Broker.Publish(s.T.Context(), messages...))
}

func (s *site) get(path string) (int, string) {
	s.Helper()
	response, err := http.Get(s.url + path)
	must(s.T, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(s.T, err)
	return response.StatusCode, string(page)
}

// await scrapes until the page has all the lines, and returns it.
func (s *site) await(lines ...string) string {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, page := s.get("/metrics")
		var missing []string
		for _, line := range lines {
			if !strings.Contains(page, "\n"+line+"\n") {
				missing = append(missing, line)
			}
		}
		if missing == nil {
			return page
		}
		if time.Now().After(deadline) {
			s.Fatalf("never got %q in\n%s\n%s", missing, page, &s.log)
		}
	}
}

func settled(outcome string, count int) string {
	return fmt.Sprintf(`weir_flow_messages_total{flow="bill",outcome=%q} %d`, outcome, count)
}
