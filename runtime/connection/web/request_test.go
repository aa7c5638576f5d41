package web_test

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

func TestWhatIsSent(t *testing.T) {
	const message = `{ "id": "a/b c?d#e%2F", "n": 1.10, "layer": "water", "none": "" }`
	for _, c := range []struct{ connection, step, line, contentType, body string }{
		{"", "", "POST /v1/", "application/json", message},
		{`format = "xml"`, `path = "/orders"`, "POST /v1/orders", "application/json", message},
		{`format = "xml"`, `body = { n = body.n }`, "POST /v1/", "application/xml", "<n>1.10</n>"},
		{`format = "xml"`, `body = { n = body.n };;request_format = "json"`, "POST /v1/", "application/json", `{"n":1.10}`},
		{"", `headers = { "content-type" = "application/merge-patch+json" };;method = "PATCH"`, "PATCH /v1/", "application/merge-patch+json", message},
		{"", `body = null`, "POST /v1/", "", ""},
		{"", `method = "GET";;path = "/orders/${body.id}/lines"`, "GET /v1/orders/a%2Fb%20c%3Fd%23e%252F/lines", "", ""},
		{"", `method = "DELETE";;path = "/orders/${pathencode(body.id)}"`, "DELETE /v1/orders/a%2Fb%20c%3Fd%23e%252F", "", ""},
		{"", `method = "GET";;path = "${dvm.layer[body.layer].path}/query"`, "GET /v1/rest/Water%20Mains/0/query", "", ""},
		{"", `method = "GET";;path = "/x${dvm.layer[body.layer].path}"`, "GET /v1/x/rest/Water%20Mains/0", "", ""},
		{"", `method = "GET";;path = "/x/${dvm.lenient[body.id].path}"`, "GET /v1/x/a%2Fb%20c%3Fd%23e%252F", "", ""},
		{"", `method = "GET";;path = body.n > 1 ? "/a/${body.id}" : "/b"`, "GET /v1/a/a%2Fb%20c%3Fd%23e%252F", "", ""},
		{"", `method = "GET";;path = "/a${body.none}?q=${body.id}";;query = { n = body.n }`, "GET /v1/a?q=a%2Fb%20c%3Fd%23e%252F&n=1.10", "", ""},
		{`query = { f = "json", z = 0 }`, `method = "GET";;query = { z = [1, "a&b"], gone = null }`, "GET /v1/?z=1&z=a%26b&f=json", "", ""},
		{"", `method = "GET";;url = "page?after=${body.id}"`, "GET /v1/page?after=a%2Fb%20c%3Fd%23e%252F", "", ""},
		{"", `form = { where = "a = 'é'", n = body.n }`, "POST /v1/", "application/x-www-form-urlencoded", "where=a%20%3D%20%27%C3%A9%27&n=1.10"},
	} {
		t.Run(c.step, func(t *testing.T) {
			api := serve(t, answers(204, ""))
			newSite(t, api.URL+"/v1/", c.connection, call(c.step)).publishes(message, message)
			got := api.last()
			equal(t, "request", got.Method+" "+got.RequestURI, c.line)
			equal(t, "content type", got.Header.Get("Content-Type"), c.contentType)
			equal(t, "body", got.body, c.body)
			equal(t, "the message's header", got.Header.Get("Inbound"), "")
		})
	}
}

func TestAPathFromAnEarlierStepKeepsOnlyItsSlashes(t *testing.T) {
	api := serve(t, ok)
	s := newSite(t, api.URL, "", `map "p" { body = body.path };;`+call(`path = "${step.p}/query"`))
	s.publishes(`{"path":"/rest/My%20Map/a?b#c"}`, `{"ok":true}`)
	equal(t, "path", api.last().RequestURI, "/rest/My%20Map/a%3Fb%23c/query")
	s.fails(`{"path":"/rest/%2e%2E/admin"}`, value.Business, "bad_url", "by way of . or ..")
	s.fails(`{"path":".other.test"}`, value.Business, "bad_url", "starts with a slash")
}

func TestWhatIsNotSent(t *testing.T) {
	api := serve(t, ok)
	s := newSite(t, api.URL, "", call(`path = "/orders/${body.id}";;headers = { Note = body.note };;body = body.order`))
	for _, id := range []string{".", "..", "../admin", "a/../b", `..\\b`, "..;x"} {
		s.fails(`{"id":"`+id+`"}`, value.Business, "bad_url", "by way of . or ..")
	}
	s.fails(`{"id":""}`, value.Business, "missing_value", "body.id is empty")
	s.fails(`{}`, value.Business, "missing_value", "body.id is missing")
	s.fails(`{"id":1,"note":"a\r\nAdmin: yes"}`, value.Business, "bad_header", "Note would hold a line break")
	s.fails(`{"id":1}`, value.Business, "missing_value", "body.order is missing")
	link := newSite(t, api.URL, "", call(`url = body.link`))
	link.fails(`{"link":"file:///x"}`, value.Business, "bad_url", "not an http or https address")
	link.fails(`{"link":""}`, value.Business, "bad_url", "empty")
	equal(t, "requests", len(api.all()), 0)
}

func TestAnyValueArrivesAsItself(t *testing.T) {
	api := serve(t, ok)
	s := newSite(t, api.URL, "", call(`path = "/a/${body}/z?p=${body}";;query = { q = body };;form = { f = body }`))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(1, 12, -1), rapid.StringMatching(`[./%?#&=+ 2eEfF;\\]{1,6}`)).Draw(t, "text")
		message, _ := json.Marshal(text)
		if outcome := s.run(string(message)); outcome.Status != executor.Done {
			if outcome.Error.Code != "bad_url" || !strings.Contains(text, ".") {
				t.Fatal(outcome.Error)
			}
			return
		}
		got := api.last()
		segments := strings.Split(got.URL.EscapedPath(), "/")
		segment, _ := url.PathUnescape(segments[2])
		form, _ := url.ParseQuery(got.body)
		arrived := []string{segment, got.URL.Query().Get("p"), got.URL.Query().Get("q"), form.Get("f")}
		if len(segments) != 4 || !slices.Equal(arrived, slices.Repeat([]string{text}, 4)) {
			t.Fatalf("%s with %s", got.RequestURI, got.body)
		}
	})
}

func TestRepeatsCarryTheSameKey(t *testing.T) {
	api := serve(t, ok)
	s := newSite(t, api.URL, "", call("")+";;"+call("")+";;"+call(`method = "GET"`))
	var keys []string
	for _, id := range []string{"a", "a", "b"} {
		s.runAs(id, "{}")
	}
	for _, request := range api.all() {
		keys = append(keys, request.Header.Get("Idempotency-Key"))
	}
	if keys[0] == "" || !slices.Equal(keys[:3], keys[3:6]) || keys[0] == keys[1] || keys[0] == keys[6] || keys[2] != "" {
		t.Errorf("got %q", keys)
	}
	newSite(t, api.URL, `id_header = ""`, call("")).run("{}")
	equal(t, "switched off", api.last().Header.Get("Idempotency-Key"), "")
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	const url = `url = "https://api.test";;`
	for _, c := range []struct{ connection, step, want string }{
		{`url = "https://me:hunter2@api.test"`, "", "Invalid URL"},
		{`url = "api.test"`, "", "Invalid URL"},
		{url + `headers = { Key = "hunter2\n" }`, "", "would hold a line break"},
		{url + `bearer { token = "a" };;basic {;;username = "a";;password = "b";;}`, "", "both basic and bearer"},
		{url + `ws_security {;;username = "a";;password = "b";;}`, "", "WS-Security without SOAP"},
		{url + `token { value = response.body.token }`, "", "needs a path or a url"},
		{url + `error { when = body.x }`, "", "body exists only in"},
		{url + `soap = "1.3"`, "", "one of 1.1, 1.2"},
		{url + `soap = "1.1"`, `form = {}`, "speaks SOAP"},
		{url, `action = "x"`, "does not set soap"},
		{url, `path = "orders"`, "starts with a slash"},
		{url, `path = "${body.id}/lines"`, "Path starts with the message"},
		{url, `path = format("/orders/%s", body.id)`, "Path starts with the message"},
		{url, `path = "/a";;url = "/b"`, "either path or url"},
		{url, `headers = { Host = "x" }`, "weir sets the header Host itself"},
		{url, `headers = { Key = var.secret }`, "Secret used outside a connection"},
		{url, `query = { a = { b = 1 } }`, `the field "a"`},
		{url, `method = "GET";;form = {}`, "ignore the body of a GET"},
		{url, `method = "post"`, "one of GET"},
	} {
		_, diags := loadSite(lines(c.connection), lines(call(c.step)), "json")
		var got string
		for _, err := range diags.Errs() {
			got += err.Error()
		}
		if !strings.Contains(got, c.want) || !strings.HasPrefix(got, "main.hcl:") || strings.Contains(got, "hunter2") {
			t.Errorf("%s, %s: got %q, want %q", c.connection, c.step, got, c.want)
		}
	}
}
