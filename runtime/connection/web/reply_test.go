package web_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

// bothWays runs check against a server that gives a reply, and against a mock of it.
func bothWays(t *testing.T, connection, steps string, reply executor.Reply, check func(*site)) {
	t.Helper()
	var headers []string
	for name, text := range reply.Headers {
		headers = append(headers, name, text)
	}
	api := serve(t, answers(reply.Status, string(reply.Raw), headers...))
	s := newSite(t, api.URL, connection, steps)
	check(s)
	calls := len(api.all())
	s.edges.StandIn = func(f *executor.Frame, step *block.Step) (*executor.Body, error) {
		return step.Impl.(executor.Caller).Reply(f, reply)
	}
	check(s)
	equal(t, "calls under a mock", len(api.all()), calls)
}

func reply(status int, body string, headers ...string) executor.Reply {
	r := executor.Reply{Status: status, Raw: []byte(body), Headers: map[string]string{}}
	for i := 0; i < len(headers); i += 2 {
		r.Headers[headers[i]] = headers[i+1]
	}
	return r
}

func TestStatuses(t *testing.T) {
	for _, c := range []struct {
		class    value.Class
		down     string
		statuses []int
	}{
		{value.Business, "", []int{400, 409, 413, 422}},
		{value.Technical, "", []int{300, 401, 403, 404, 408, 429, 500, 501}},
		{value.Technical, "api", []int{502, 503, 504}},
	} {
		for _, status := range c.statuses {
			bothWays(t, "", call(`path = "/a"`), reply(status, "not\n today"), func(s *site) {
				words := fmt.Sprintf("connection api: POST /a answered %d %s: not today", status, http.StatusText(status))
				failure := s.fails("{}", c.class, fmt.Sprint("http_", status), words)
				equal(t, "down", failure.Down, c.down)
				equal(t, "status", failure.Details.Get("status"), value.Value(value.Int(status)))
			})
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "99999999999999999999": time.Minute, "-1": 0, "soon": 0,
		"Wed, 21 Oct 2015 07:28:00 GMT": 0, "Wed, 21 Oct 2195 07:28:00 GMT": time.Minute,
	} {
		bothWays(t, `max_retry_after = "1m"`, call(""), reply(429, "", "Retry-After", header), func(s *site) {
			equal(t, header, s.fails("{}", value.Technical, "http_429", "").RetryAfter, want)
		})
	}
}

func TestErrorRules(t *testing.T) {
	const rules = `format = "json"
error {
  when        = response.body.error != null
  class       = response.body.error.code == 400 ? "business" : "technical"
  code        = response.body.error.name
  message     = response.body.error.message
  retry_after = response.body.error.code == 429 ? "60s" : null
}`
	bothWays(t, rules, call(""), reply(200, `{"error":{"code":400,"name":"bad_where","message":"No such field"}}`), func(s *site) {
		s.fails("{}", value.Business, "bad_where", "answered 200 OK: No such field")
	})
	bothWays(t, rules, call(""), reply(200, `{"error":{"code":429}}`), func(s *site) {
		equal(t, "wait", s.fails("{}", value.Technical, "refused", `{"error":{"code":429}}`).RetryAfter, time.Minute)
	})
	bothWays(t, rules, call(""), reply(200, `[1]`), func(s *site) { s.publishes("{}", "[1]") })
	bothWays(t, rules, call(""), reply(502, `<html>`), func(s *site) { s.fails("{}", value.Technical, "http_502", "<html>") })
	own := call(`error {;;when = response.status == 404;;class = "business";;message = "no account ${body.id}";;}`)
	bothWays(t, rules, own, reply(404, `{"error":{}}`), func(s *site) { s.fails(`{"id":7}`, value.Business, "http_404", "no account 7") })
	bothWays(t, `error { when = 1 / response.body.n > 0 }`, call(""), reply(200, `{"n":0}`), func(s *site) {
		s.fails("{}", value.Technical, "bad_reply", "an error rule failed")
	})
}

func TestWhatAReplyBecomes(t *testing.T) {
	const message = `{"asked":1}`
	labelled := func(attributes, body string) string {
		return strings.Replace(call(attributes), "http", `http "r"`, 1) + ";;map { body = " + body + " }"
	}
	for _, c := range []struct {
		connection, steps string
		reply             executor.Reply
		want              string
	}{
		{"", call(""), reply(200, `{ "n" : 1.10 }`), `{ "n" : 1.10 }`},
		{"", call(""), reply(204, ""), message},
		{`format = "json"`, call(""), reply(200, "\n"), message},
		{"", labelled("", "[step.r]"), reply(204, ""), "[null]"},
		{"", labelled("", "step.r.a.b"), reply(200, "<a><b>1</b></a>", "Content-Type", "application/atom+xml"), `"1"`},
		{`format = "json"`, labelled("", "step.r.n"), reply(200, `{"n":1}`, "Content-Type", "text/html"), "1"},
		{`format = "json"`, labelled(`format = "text"`, "step.r"), reply(200, `{"n":1}`), `"{\"n\":1}"`},
		{"", labelled("", "step.r"), reply(200, "M\xfcller", "Content-Type", "text/plain; charset=ISO-8859-1"), `"Müller"`},
		{"", call(""), reply(200, "\x89PNG", "Content-Type", "image/png"), "\x89PNG"},
		{`format = "json"`, labelled("allow_status = [404]", "[step.r]"), reply(404, "<html>"), "[null]"},
		{"", call(`result = [response.status, response.headers.etag, response.body.n, body.asked]`), reply(201, `{"n":2}`, "ETag", "v1"), `[201,"v1",2,1]`},
		{"", call(`allow_status = [302];;result = response.headers.location`), reply(302, "", "Location", "/b"), `"/b"`},
	} {
		bothWays(t, c.connection, c.steps, c.reply, func(s *site) { s.publishes(message, c.want) })
	}
	for _, page := range []string{"", "<html>Sign in", `{"cut":`} {
		bothWays(t, `format = "json"`, call(`method = "GET"`), reply(200, page), func(s *site) {
			s.fails(message, value.Technical, "bad_reply", "the reply cannot be read")
		})
	}
}

func TestReplySizeIsLimitedAfterDecompression(t *testing.T) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	text := `"` + strings.Repeat("a", 100<<10-2) + `"`
	zipper.Write([]byte(text))
	zipper.Close()
	api := serve(t, answers(200, packed.String(), "Content-Encoding", "gzip"))
	newSite(t, api.URL, `max_reply_size = "100KB"`, call("")).publishes("{}", text)
	newSite(t, api.URL, `max_reply_size = "99KB"`, call("")).fails("{}", value.Technical, "reply_too_large", "101376 bytes")
}

func TestOnlyAnUnreachableServerIsDown(t *testing.T) {
	silent := serve(t, func(_ http.ResponseWriter, r seen) { <-r.Context().Done() })
	equal(t, "slow", newSite(t, silent.URL, `timeout = "500ms"`, call("")).fails("{}", value.Technical, "timeout", "500ms").Down, "")

	cut := serve(t, answers(200, "{", "Content-Length", "10"))
	equal(t, "cut", newSite(t, cut.URL, "", call("")).fails("{}", value.Technical, "connection_failed", "unexpected EOF").Down, "")

	gone := serve(t, ok) // last, or a later server could be given its port
	gone.Close()
	equal(t, "down", newSite(t, gone.URL, "", call("")).fails("{}", value.Technical, "unreachable", "cannot POST").Down, "api")

	s := newSite(t, silent.URL, "", call("url = body"))
	equal(t, "another host", s.fails(`"`+gone.URL+`/f?sig=hunter2"`, value.Technical, "connection_failed", "/f").Down, "")
}

func TestRateLimitCountsEveryCall(t *testing.T) {
	api := serve(t, ok)
	s, began := newSite(t, api.URL, `rate_limit = "20/s"`, call("")), time.Now()
	for range 4 {
		s.publishes("{}", `{"ok":true}`)
	}
	if took := time.Since(began); took < 140*time.Millisecond {
		t.Errorf("four calls took %s", took)
	}
}

func TestConnectionsAreKeptForConcurrentCalls(t *testing.T) {
	const callers = 16
	var opened atomic.Int32
	var arrived sync.WaitGroup
	api := unstarted(t, func(w http.ResponseWriter, r seen) {
		arrived.Done()
		arrived.Wait()
		ok(w, r)
	})
	api.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	api.Start()
	s := newSite(t, api.URL, "", call(""))
	for range 4 {
		arrived.Add(callers)
		together(callers, func() { equal(t, "status", s.runAs("m", "{}").Status, executor.Done) })
	}
	if opened.Load() >= 2*callers {
		t.Errorf("%d callers opened %d connections", callers, opened.Load())
	}
}

func together(count int, work func()) {
	var running sync.WaitGroup
	for range count {
		running.Go(work)
	}
	running.Wait()
}

func BenchmarkCall(b *testing.B) {
	api := serve(b, ok)
	s := newSite(b, api.URL, `format = "json";;error { when = response.body.error != null }`, call(`path = "/orders/${body.id}"`))
	b.ReportAllocs()
	for b.Loop() {
		if outcome := s.run(`{"id":"A-1"}`); outcome.Status != executor.Done {
			b.Fatal(outcome.Error)
		}
	}
}
