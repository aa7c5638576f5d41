package host_test

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/soap"
	"github.com/weirflow/weir/runtime/store"
)

func receiving(attributes, steps string) string {
	return `flow "f" {;;receive {;;` + attributes + ";;};;" + steps + ";;}\n"
}

const (
	openOrders = `path = "/orders";;format = "json";;allow_anonymous = true`
	toOut      = "publish { queue = queue.out }"
)

func basicAs(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

func TestReceiveLetsInOnlyItsCallers(t *testing.T) {
	g := startGateway(t, host.Config{}, receiving(`path = "/orders";;headers = ["X-Region"]
		basic {;;username = "me";;password = var.secret;;}
		bearer { token = var.secret }
		bearer { token = "next" }`, toOut))
	for _, wrong := range []string{"", "Bearer", "Bearer hunter", "Bearer hunter22", "hunter2", basicAs("me:"), basicAs("you:hunter2"), basicAs("me:next")} {
		if header := g.answers("POST /orders", "x", 401, `"unauthorized"`, "Authorization", wrong); len(header.Values("WWW-Authenticate")) != 2 {
			t.Errorf("the challenges are %v", header)
		}
	}
	g.answers("POST /orders", "x", 403, "another site", "Authorization", "Bearer next", "Sec-Fetch-Site", "cross-site")
	g.published(0)
	for _, right := range []string{"Bearer hunter2", "bearer next", basicAs("me:hunter2")} {
		g.answers("POST /orders", "\xff as it is", 202, "", "Authorization", right, "x-region", "west", "Other", "1", "Content-Type", "a/b")
		if m := g.published(1)[0]; string(m.Body) != "\xff as it is" || fmt.Sprint(m.Headers) != "map[X-Region:west]" || m.ContentType != "a/b" {
			t.Errorf("published %+v", m)
		}
	}
	g.answers("GET /healthz", "", 200, "ok")
}

func TestReceiveReadsPathAndQueryAsParams(t *testing.T) {
	g := startGateway(t, host.Config{}, receiving(`path = "/meters/{id}";;method = "GET";;format = "json";;id = required(param.id);;allow_anonymous = true`, `
		param "id" { type = string }
		param "days" {;;type = number;;default = 7;;}
		param "uom" {;;type = list(string);;default = [];;}
		map { body = [message.business_id, param.days, param.uom, body] }`))
	g.answers("GET /meters/a%2F007", "", 200, `["a/007",7,[],null]`)
	g.answers("GET /meters/1?days=30&uom=kWh", "", 200, `["1",30,["kWh"],null]`)
	g.answers("GET /meters/1?uom=kWh&uom=kW", "", 200, `["kWh","kW"]`)
	g.answers("GET /meters/1?day=30", "", 400, `Did you mean`)
	g.answers("GET /meters/1?days=many", "", 400, `bad_param`)
	g.answers("GET /meters/1?days=1&days=2", "", 400, `bad_param`)
	g.answers("GET /meters/1?id=2", "", 400, `part of the path`)
	g.answers("GET /meters/%ff", "", 400, `not UTF-8`)
}

func TestReceivePublishesNothingForAnError(t *testing.T) {
	g := startGateway(t, host.Config{}, `error_policy "once" {;;retry { attempts = 1 };;};;`+receiving(openOrders+`;;max_size = 100;;id = body.id`, `
		error_policy = error_policy.once
		filter { keep = body.draft == null }
		`+toOut+`
		fail {;;when = body.class != null;;class = body.class;;code = "no";;message = "Inside knowledge.";;}
		map {;;body = body.answer;;format = "xml";;}`))
	g.answers("POST /orders", `{"id":`, 400, `"code":"unparsable"`)
	g.answers("POST /orders", strings.Repeat(" ", 101), 413, `larger than 100 bytes`)
	g.answers("POST /orders", `{}`, 415, `compressed`, "Content-Encoding", "gzip")
	g.answers("POST /orders", `{"id":"A1","class":"business"}`, 422, `{"error":{"code":"no","message":"Inside knowledge."}}`)
	g.answers("POST /orders", `{"class":"technical"}`, 503, `send it again later`)
	g.answers("POST /orders", `{"answer":[1,2]}`, 422, `unwritable`)
	g.answers("POST /orders", `{"draft":1}`, 202, "")
	g.published(0)
	if recorded, err := g.Store.CountErrors(t.Context(), store.ErrorFilter{BusinessID: "A1"}); recorded != 1 {
		t.Errorf("%d errors are recorded for the order: %v", recorded, err)
	}
	g.answers("POST /orders", "{\"answer\":{\"ok\":\"\xe9\"}}", 200, "<ok>é</ok>", "Content-Type", "application/json; charset=windows-1252")
	g.published(1)
}

func TestAPolicyAnswers(t *testing.T) {
	const policy = `error_policy "p" {;;business {;;map { body = { sorry = error.code } };;` + toOut + ";;};;};;"
	for attributes, c := range map[string]struct {
		status int
		words  string
	}{"": {200, `{"sorry":"failed"}`}, "handled_status = 409": {409, "sorry"}, "reply = false": {202, ""}} {
		g := startGateway(t, host.Config{}, policy+receiving(openOrders+";;"+attributes, "error_policy = error_policy.p;;fail {}"))
		g.answers("POST /orders", "{}", c.status, c.words)
		g.published(1)
	}
}

func TestReceiveAnswers503IfTheBrokerDoesNotTakeIt(t *testing.T) {
	g := startGateway(t, host.Config{}, receiving(openOrders, toOut))
	g.Broker.Close()
	if header := g.answers("POST /orders", "{}", 503, "unavailable"); header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestARepeatedRequestHasTheSameMessageID(t *testing.T) {
	g := startGateway(t, host.Config{}, receiving(`path = "/orders";;bearer { token = "a" };;bearer { token = "b" }`, toOut))
	for _, c := range [][2]string{{"a", "1"}, {"a", "1"}, {"b", "1"}, {"a", "2"}, {"a", ""}, {"a", ""}} {
		g.answers("POST /orders", "x", 202, "", "Authorization", "Bearer "+c[0], "Idempotency-Key", c[1])
	}
	messages, ids := g.published(6), map[string]bool{}
	for _, m := range messages {
		ids[m.ID] = true
	}
	if messages[0].ID != messages[1].ID || len(ids) != 5 {
		t.Errorf("the ids are %v", ids)
	}
}

func TestRequestsThatRememberSeeEachOthersWrites(t *testing.T) {
	countTogether(startGateway(t, host.Config{}, countingFlow))
}

// slowFlow calls a service that tells of each call, and answers once released.
func slowFlow(t *testing.T, attributes string) (source string, called <-chan bool, release func()) {
	calls, released := make(chan bool, 8), make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		calls <- true
		select {
		case <-released:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(service.Close)
	source = fmt.Sprintf(`connection "http" "slow" { url = %q };;`, service.URL) +
		receiving(openOrders+";;"+attributes, "http {;;connection = connection.slow;;body = null;;};;"+toOut)
	return source, calls, func() { close(released) }
}

func TestAStopFinishesRequestsUnderWay(t *testing.T) {
	source, called, release := slowFlow(t, "")
	g, answered := startGateway(t, host.Config{}, source), make(chan http.Header)
	for range 2 {
		go func() { answered <- g.answers("POST /orders", "{}", 202, "") }()
		<-called // the second shows that they overlap
	}
	time.AfterFunc(100*time.Millisecond, release)
	g.stop()
	g.published(2)
	<-answered
	<-answered
}

func TestReceiveLimitsTime(t *testing.T) {
	source, _, _ := slowFlow(t, `timeout = "300ms"`)
	g := startGateway(t, host.Config{}, source)
	g.answers("POST /orders", "{}", 503, "unavailable")

	stalled, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	fmt.Fprint(stalled, "POST /orders HTTP/1.1\r\nHost: weir\r\nContent-Length: 9\r\n\r\n{}")
	if response, err := http.ReadResponse(bufio.NewReader(stalled), nil); err != nil || response.StatusCode != 408 {
		t.Errorf("got %v, %v", response, err)
	}
	g.published(0)
}

func TestReceiveSOAP(t *testing.T) {
	for version, c := range map[soap.Version]struct {
		other  soap.Version
		status int
		sender string
	}{soap.V11: {soap.V12, 500, "soap:Client"}, soap.V12: {soap.V11, 400, "soap:Sender"}} {
		g := startGateway(t, host.Config{}, receiving(`path = "/ws";;soap = "`+string(version)+`";;soap_headers = ["Trace"]
			ws_security {;;username = "me";;password = var.secret;;}
			ws_security {;;username = "strict";;password = var.secret;;digest = true;;}`,
			toOut+`;;map { body = { got = required(body.order.id) } }`))
		const order = "<order><id>007</id></order>"
		signed := func(user, password string, digest bool, age time.Duration, header, payload string) string {
			token := soap.NewUserToken(user, password, digest, time.Now().Add(-age))
			return string(version.Wrap(append(token.Header(), header...), []byte(payload)))
		}
		once := signed("strict", "hunter2", true, 0, "", order)
		g.answers("POST /ws", once, 200, "<soap:Body><got>007</got></soap:Body>")
		g.answers("POST /ws", signed("me", "hunter2", false, 0, `<Trace soap:mustUnderstand="1">t1</Trace>`, order), 200, "007")
		if m := g.published(2)[1]; !strings.HasPrefix(string(m.Body), "<order") || fmt.Sprint(m.Headers) != "map[Trace:t1]" {
			t.Errorf("published %s with %v", m.Body, m.Headers)
		}
		for _, refused := range []string{
			once, string(version.Wrap(nil, []byte(order))),
			signed("me", "wrong", false, 0, "", order), signed("me", "wrong", true, 0, "", order),
			signed("strict", "hunter2", false, 0, "", order), signed("strict", "hunter2", true, time.Hour, "", order),
		} {
			g.answers("POST /ws", refused, c.status, "wsse:FailedAuthentication")
		}
		g.answers("POST /ws", signed("me", "hunter2", false, 0, "", "<order/>"), c.status, c.sender)
		g.answers("POST /ws", signed("me", "hunter2", false, 0, "", ""), c.status, "holds no element")
		g.answers("POST /ws", signed("me", "hunter2", false, 0, `<Tx soap:mustUnderstand="1"/>`, order), 500, "soap:MustUnderstand")
		g.answers("POST /ws", string(c.other.Wrap(nil, []byte(order))), 500, "soap:VersionMismatch")
		g.answers("POST /ws", order, c.status, "not a SOAP Envelope")
		g.published(0)

		recorded, err := g.Store.Errors(t.Context(), store.ErrorFilter{}, 10)
		if err == nil {
			err = g.Store.LoadMessages(t.Context(), recorded)
		}
		if err != nil || len(recorded) != 1 || strings.Contains(string(recorded[0].Message.Body), "hunter2") {
			t.Errorf("recorded %+v: %v", recorded, err)
		}
	}
}

func TestReceiveMistakesAreFoundAtLoad(t *testing.T) {
	open := func(label, path string) string {
		return fmt.Sprintf(`flow %q {;;receive {;;path = %q;;allow_anonymous = true;;};;param "x" {};;%s;;};;`, label, path, toOut)
	}
	for source, want := range map[string]string{
		receiving(`path = "/a"`, toOut):                              "No credentials",
		receiving(`path = "/a";;bearer { token = "" }`, toOut):       "Empty secret",
		receiving(openOrders+`;;bearer { token = "a" }`, toOut):      "would guard nothing",
		receiving(openOrders+`;;headers = ["authorization"]`, toOut): "Credentials in a message",
		receiving(openOrders+`;;id = var.secret`, toOut):             "Secret used outside",
		receiving(openOrders+`;;soap = "1.1"`, toOut):                "always XML",
		receiving(openOrders+`;;soap_headers = ["a"]`, toOut):        "Not a SOAP trigger",
		open("a", "/"): "Invalid path", open("a", "/a/"): "Invalid path", open("a", "/{x}"): "Invalid path", open("a", "/a/../b"): "Invalid path",
		open("a", "/a/{x}/{x}"): "only once", open("a", "/a/{y}"): `no param "y"`,
		open("a", "/metrics"): "Reserved path", open("a", "/console/a"): "Reserved path",
		open("a", "/a") + open("b", "/a"):             "The flow a (main.hcl:8) already receives POST /a",
		open("a", "/a/{x}/c") + open("b", "/a/b/{x}"): "Two flows on one path",
	} {
		if _, diags := loadGateway(source); !strings.Contains(fmt.Sprint(diags.Errs()), want) {
			t.Errorf("%s: got %v, want %q", source, diags.Errs(), want)
		}
	}
	startGateway(t, host.Config{}, open("a", "/a/{x}")+open("b", "/a/latest")).answers("POST /a/1", "", 202, "")
}
