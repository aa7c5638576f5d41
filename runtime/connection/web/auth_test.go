package web_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/testserver"
)

const (
	basic  = `basic {;;username = "me";;password = var.secret;;}`
	bearer = `bearer { token = var.secret }`
	token  = `token {;;path = "/token";;form = { password = var.secret };;value = response.body.token;;`
)

func dump(r seen) string {
	head, _ := httputil.DumpRequest(r.Clone(r.Context()), false)
	return string(head) + r.body
}

// issuer gives numbered tokens at /token, and hands other requests on.
func issuer(issued *atomic.Int32, extra string, rest func(http.ResponseWriter, seen)) func(http.ResponseWriter, seen) {
	return func(w http.ResponseWriter, r seen) {
		if r.URL.Path != "/token" {
			rest(w, r)
			return
		}
		answers(200, fmt.Sprintf(`{"token":"hunter2-%d","access_token":"hunter2-%[1]d"%s}`, issued.Add(1), extra))(w, r)
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	for attributes, want := range map[string]string{
		basic:                            "Authorization: Basic bWU6aHVudGVyMiZjbw==",
		bearer:                           "Authorization: Bearer hunter2&co",
		`headers = { Key = var.secret }`: "Key: hunter2&co",
		`query = { key = var.secret }`:   "/a?key=hunter2%26co",
		token + `header = "X-Token";;}`:  "X-Token: Bearer hunter2-1",
		token + `parameter = "t";;}`:     "/a?t=hunter2-1",
	} {
		api := serve(t, issuer(new(atomic.Int32), "", func(w http.ResponseWriter, r seen) { answers(500, dump(r))(w, r) }))
		failure := newSite(t, api.URL, attributes, call(`path = "/a"`)).fails("{}", value.Technical, "http_500", "[hidden]")
		if got := dump(api.last()); !strings.Contains(got, want) || strings.Contains(failure.Message, "bWU6") {
			t.Errorf("%s sent %q, and the error is %q", attributes, got, failure.Message)
		}
	}
}

func TestAWeakPasswordDoesNotChangeACode(t *testing.T) {
	api := serve(t, answers(500, `{"code":"bad http"}`))
	newSite(t, api.URL, `bearer { token = "http" }`, call("")).fails("{}", value.Technical, "http_500", "")
	newSite(t, api.URL, `bearer { token = "http" };;error {;;when = true;;code = response.body.code;;}`, call("")).fails("{}", value.Technical, "bad [hidden]", "")
}

func TestATokenGoesInAFormWhereThereIsOne(t *testing.T) {
	api := serve(t, issuer(new(atomic.Int32), "", ok))
	newSite(t, api.URL, token+`parameter = "t";;}`, call(`form = { f = "json" }`)).publishes("{}", `{"ok":true}`)
	equal(t, "token request", api.all()[0].body, "password=hunter2%26co")
	equal(t, "call", api.last().RequestURI+" "+api.last().body, "/ f=json&t=hunter2-1")
}

func TestOAuth2(t *testing.T) {
	var issued atomic.Int32
	authority, api := serve(t, issuer(&issued, `,"expires_in":3600`, nil)), serve(t, ok)
	oauth := fmt.Sprintf(`headers = { Key = "k" };;oauth2 {;;token_url = "%s/token";;client_id = "weir";;client_secret = var.secret;;scopes = ["a", "b"];;`, authority.URL)
	s := newSite(t, api.URL, oauth+"}", call(""))
	s.publishes("{}", `{"ok":true}`)
	s.publishes("{}", `{"ok":true}`)
	id, password, _ := authority.last().BasicAuth()
	equal(t, "client", id+":"+password, "weir:"+url.QueryEscape(secret))
	equal(t, "grant", authority.last().body, "grant_type=client_credentials&scope=a%20b")
	equal(t, "the service's header at the authority", authority.last().Header.Get("Key"), "")
	equal(t, "token", api.last().Header.Get("Authorization"), "Bearer hunter2-1")

	newSite(t, api.URL, oauth+`send_in = "form";;}`, call("")).publishes("{}", `{"ok":true}`)
	equal(t, "form", authority.last().body, "grant_type=client_credentials&scope=a%20b&client_id=weir&client_secret=hunter2%26co")
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	for expiry, want := range map[string]int32{`expires_in = "250ms"`: 2, "expires_in = 3600": 1, "expires_at = fromunixms(response.body.expires)": 1} {
		var issued atomic.Int32
		api := serve(t, issuer(&issued, `,"expires":1000`, ok)) // by a clock that is far behind
		s := newSite(t, api.URL, token+expiry+";;}", call(""))
		s.publishes("{}", `{"ok":true}`)
		time.Sleep(250 * time.Millisecond)
		s.publishes("{}", `{"ok":true}`)
		equal(t, expiry, issued.Load(), want)
	}
}

func TestAStaleTokenIsRenewedOnceForAllCalls(t *testing.T) {
	var issued, valid atomic.Int32
	api := serve(t, issuer(&issued, "", func(w http.ResponseWriter, r seen) {
		if r.Header.Get("Authorization") == fmt.Sprint("Bearer hunter2-", valid.Load()) {
			ok(w, r)
		} else {
			answers(200, `{"error":{"code":498}}`)(w, r)
		}
	}))
	s := newSite(t, api.URL, token+`stale = contains([498, 499], response.body.error.code);;}`, call(""))
	for round := range int32(3) {
		valid.Store(round + 1)
		together(20, func() { equal(t, "status", s.runAs("m", "{}").Status, executor.Done) })
		equal(t, "tokens", issued.Load(), round+1)
	}
	valid.Store(0)
	before := len(api.all())
	s.fails("{}", value.Technical, "token_failed", "even a new token is refused")
	equal(t, "a call, a renewal and one repeat", len(api.all())-before, 3)
}

func TestNoTokenIsNeverTheMessagesFault(t *testing.T) {
	const rule = `};;error {;;when = response.body.error != null;;class = "business";;message = response.body.error;;}`
	for words, handle := range map[string]func(http.ResponseWriter, seen){
		"no token: POST /token answered 400 Bad Request: password=[hidden]": func(w http.ResponseWriter, r seen) { answers(400, r.body)(w, r) },
		"answered 200 OK: wrong password":                                   answers(200, `{"error":"wrong password"}`),
		"the reply is not json":                                             answers(200, `hunter2-1`),
		"holds none":                                                        answers(200, `{"other":"hunter2-1"}`),
	} {
		api := serve(t, handle)
		newSite(t, api.URL, token+rule, call("")).fails("{}", value.Technical, "token_failed", words)
		equal(t, "requests", len(api.all()), 1)
	}
	down := serve(t, answers(503, ""))
	equal(t, "down", newSite(t, down.URL, token+"}", call("")).fails("{}", value.Technical, "token_failed", "503").Down, "api")
}

func TestAnotherOriginGetsNoCredentials(t *testing.T) {
	for _, credentials := range []string{basic, bearer, token + `header = "X-Token";;}`, token + `parameter = "t";;}`} {
		other := serve(t, ok)
		api := serve(t, issuer(new(atomic.Int32), "", answers(302, "", "Location", other.URL+"/file?sig=1")))
		s := newSite(t, api.URL+"?code=hunter2", credentials+`;;headers = { Key = var.secret };;query = { key = var.secret }`, call(`method = "GET";;url = body`))
		for _, link := range []string{api.URL + "/moved", other.URL + "/file?sig=1", "//" + other.Listener.Addr().String() + "/file?sig=1"} {
			s.publishes(`"`+link+`"`, `{"ok":true}`)
			got := other.last()
			equal(t, "request", got.RequestURI, "/file?sig=1")
			for name := range got.Header {
				if name != "User-Agent" && name != "Accept-Encoding" {
					t.Errorf("%s: the other host got %s", credentials, name)
				}
			}
		}
	}
}

func TestASignedLinkIsNotQuoted(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r seen) { answers(503, "bad "+r.URL.Query().Get("x"))(w, r) })
	s := newSite(t, serve(t, ok).URL, "", call(`method = "GET";;url = body`))
	equal(t, "down", s.fails(`"`+other.URL+`/file?x=hunter2"`, value.Technical, "http_503", "/file answered 503").Down, "")
}

func TestRedirects(t *testing.T) {
	other := serve(t, ok)
	for _, c := range []struct {
		status               int
		location, then, fail string
	}{
		{307, "/b", "POST /b {}", ""},
		{303, "/b", "GET /b ", ""},
		{302, "/b", "", "a POST would become a GET"},
		{308, other.URL, "", "the request would go to 127.0.0.1"},
		{307, "/a", "", "too many"},
		{307, "ftp:x", "", "not an http or https address"},
	} {
		api := serve(t, func(w http.ResponseWriter, r seen) {
			if r.URL.Path == "/a" {
				answers(c.status, "", "Location", c.location)(w, r)
			} else {
				ok(w, r)
			}
		})
		s := newSite(t, api.URL, bearer, call(`path = "/a"`))
		if c.fail != "" {
			s.fails("{}", value.Technical, "bad_redirect", c.fail)
			continue
		}
		s.publishes("{}", `{"ok":true}`)
		got := api.last()
		equal(t, "second request", got.Method+" "+got.RequestURI+" "+got.body, c.then)
		equal(t, "credentials", got.Header.Get("Authorization"), "Bearer "+secret)
	}
	moved := serve(t, answers(303, "", "Location", other.URL))
	newSite(t, moved.URL, token+"}", call("")).fails("{}", value.Technical, "token_failed", "the credentials would go to")
	equal(t, "requests to the other host", len(other.all()), 0)
}

func TestPrivateAuthorityAndClientCertificate(t *testing.T) {
	files, err := testserver.NewCertificates(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	pair, _ := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
	authority, _ := os.ReadFile(files.CAFile)
	serveTLS := func(clients tls.ClientAuthType, handle func(http.ResponseWriter, seen)) *server {
		s := unstarted(t, handle)
		s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: clients, ClientCAs: x509.NewCertPool()}
		s.TLS.ClientCAs.AppendCertsFromPEM(authority)
		s.EnableHTTP2 = clients == tls.RequestClientCert
		s.StartTLS()
		return s
	}
	api := serveTLS(tls.RequireAndVerifyClientCert, ok)
	trust := fmt.Sprintf("ca_cert_file = %q;;", files.CAFile)
	both := trust + fmt.Sprintf("client_cert_file = %q;;client_key_file = %q", files.CertFile, files.KeyFile)
	newSite(t, api.URL, both, call("")).publishes("{}", `{"ok":true}`)
	newSite(t, api.URL, "", call("")).fails("{}", value.Technical, "unreachable", "unknown authority")
	if outcome := newSite(t, api.URL, trust, call("")).run("{}"); outcome.Error == nil || outcome.Error.Class != value.Technical {
		t.Errorf("without a client certificate: %v", outcome.Error)
	}

	other := serveTLS(tls.RequestClientCert, ok)
	newSite(t, api.URL, both, call(fmt.Sprintf("url = %q", other.URL))).publishes("{}", `{"ok":true}`)
	equal(t, "certificates shown to another host", len(other.last().TLS.PeerCertificates), 0)
	equal(t, "protocol", other.last().Proto, "HTTP/2.0")

	downgrade := serveTLS(tls.NoClientCert, answers(302, "", "Location", serve(t, ok).URL))
	newSite(t, downgrade.URL, trust, call(`method = "GET"`)).fails("{}", value.Technical, "bad_redirect", "from https to http")
}
