package telemetry_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/telemetry"
)

const (
	traceID = "0af7651916cd43dd8448eb211c80319c"
	caller  = "00-" + traceID + "-b7ad6b7169203331-01"
)

// collector takes OTLP over HTTP.
type collector struct {
	mutex sync.Mutex
	raw   []byte
	spans map[string][]*otlp.Span // by name
}

func startCollector(t *testing.T) *collector {
	c := &collector{spans: map[string][]*otlp.Span{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data otlp.TracesData // an export request has the same fields
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Key") != "k" {
			t.Errorf("%s %v: %v", r.URL, r.Header, err)
		}
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.raw = append(c.raw, body...)
		for _, resource := range data.ResourceSpans {
			for _, span := range resource.ScopeSpans[0].Spans {
				c.spans[span.Name] = append(c.spans[span.Name], span)
			}
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "key=k")
	t.Setenv("OTEL_SERVICE_NAME", "meter-reads")
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
	return c
}

// await returns the spans of a name, once there are that many.
func (c *collector) await(t *testing.T, name string, count int) (spans []*otlp.Span) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(spans) != count; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %d spans named %q, want %d", len(spans), name, count)
		}
		c.mutex.Lock()
		spans = c.spans[name]
		c.mutex.Unlock()
	}
	return spans
}

func traceparent(traceID, spanID []byte) string { return fmt.Sprintf("00-%x-%x-01", traceID, spanID) }

func (s *site) published() (headers []amqp091.Table) {
	s.Helper()
	must(s.T, s.Broker.Browse(s.T.Context(), "out", func(m *broker.Message) (broker.Verdict, error) {
		headers = append(headers, m.Headers)
		return broker.Keep, nil
	}))
	return headers
}

func TestATraceCrossesHTTPAndQueues(t *testing.T) {
	c := startCollector(t)
	s := start(t)
	request, _ := http.NewRequest("POST", s.url+"/reads", strings.NewReader(`{"id": "m-1", "unit": "kWh"}`))
	request.Header.Set("traceparent", caller)
	request.Header.Set("tracestate", "vendor=1")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	response.Body.Close()
	s.await(settled("done", 1))

	context := map[string]string{"caller": caller}
	for _, link := range [][2]string{{"caller", "accept"}, {"accept", "publish in"}, {"publish in", "bill"}, {"bill", "http billing"}, {"bill", "publish out"}} {
		span := c.await(t, link[1], 1)[0]
		context[link[1]] = traceparent(span.TraceId, span.SpanId)
		if parent := traceparent(span.TraceId, span.ParentSpanId); parent != context[link[0]] {
			t.Errorf("%s follows %s, but %s is %s", link[1], parent, link[0], context[link[0]])
		}
	}
	if call := <-s.calls; call.Get("traceparent") != context["http billing"] || call.Get("tracestate") != "vendor=1" {
		t.Errorf("billing was called with %v", call)
	}
	if headers := s.published()[0]; headers["traceparent"] != context["publish out"] || headers["tracestate"] != "vendor=1" {
		t.Errorf("published with %v", headers)
	}
}

func TestSpansTellOfErrorsAndQuoteNothing(t *testing.T) {
	c := startCollector(t)
	s := start(t)
	s.send(amqp091.Table{"traceparent": []byte(caller), "note": private}, failures...)
	for _, span := range append(c.await(t, "http billing", 3), c.await(t, "bill", len(failures))...) {
		if span.Status.GetCode() != otlp.Status_STATUS_CODE_ERROR || hex.EncodeToString(span.TraceId) != traceID {
			t.Errorf("want an error in the sender's trace: %v", span)
		}
	}
	s.stop()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for word, want := range map[string]bool{private: false, "m-miss": true, "dvm_miss": true, "meter-reads": true} {
		if strings.Contains(string(c.raw), word) != want {
			t.Errorf("%s is in the spans: %t", word, !want)
		}
	}
}

func TestALongRunHasFewSpansAndCarriesItsTraceToTheEnd(t *testing.T) {
	c := startCollector(t)
	s := start(t)
	s.runJob()
	run := c.await(t, "nightly", 1)[0]
	c.await(t, "publish out", telemetry.MaxStepSpans)
	if last := s.published()[1099]; last["traceparent"] != traceparent(run.TraceId, run.SpanId) {
		t.Errorf("the last message has %v", last)
	}
}

func TestWithTracingOffHeadersAreLeftAlone(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.send(amqp091.Table{"traceparent": caller}, `{"unit": "kWh"}`)
	s.await(settled("done", 1))
	if call, headers := <-s.calls, s.published()[0]; s.Tracer != nil || call.Get("traceparent") != "" || headers["traceparent"] != caller {
		t.Errorf("called with %v, and published with %v", call, headers)
	}
}

func TestTheVariablesThatSwitchTracesOffOrCannotWork(t *testing.T) {
	for setting, want := range map[string]string{
		"OTEL_SDK_DISABLED=true":                                        "",
		"OTEL_TRACES_EXPORTER=none":                                     "",
		"OTEL_EXPORTER_OTLP_ENDPOINT=":                                  "",
		"OTEL_TRACES_EXPORTER=zipkin":                                   "only otlp and none",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                              "only http/protobuf",
		"OTEL_EXPORTER_OTLP_ENDPOINT=127.0.0.1:1":                       "OTEL_EXPORTER_OTLP_ENDPOINT must be an http",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://a:PRIVATE@127.0.0.1": "TRACES_ENDPOINT must be an http",
	} {
		t.Run(setting, func(t *testing.T) {
			startCollector(t)
			name, text, _ := strings.Cut(setting, "=")
			t.Setenv(name, text)
			tracer, err := telemetry.NewTracer(t.Context(), slog.New(slog.DiscardHandler))
			if got := fmt.Sprint(err); tracer != nil || (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, private) {
				t.Errorf("got %v, %v", tracer, err)
			}
		})
	}
}

func TestACollectorThatFailsStopsNoMessage(t *testing.T) {
	startCollector(t)
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", refusing.URL)
	s := start(t)
	s.send(nil, `{"unit": "kWh"}`)
	s.await(settled("done", 1))
	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.log.String(), "traces are being lost"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("nothing is said in\n%s", &s.log)
		}
	}
}
