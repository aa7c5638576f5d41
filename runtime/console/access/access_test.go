package access

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

const secret = "0123456789abcdefghij"

var (
	loopback   = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	everywhere = &net.TCPAddr{IP: net.IPv4zero}
)

func tokensOf(t *testing.T, text string) []Token {
	t.Helper()
	tokens, err := ParseTokens(text)
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

// requestOf is never sent. It takes the names and values of headers in turn.
func requestOf(method, host string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, "http://"+host+"/console/", nil)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

func TestWhoGetsIn(t *testing.T) {
	tokens := tokensOf(t, "# the night shift\r\nAnn Lee:viewer:"+secret+"\r\n")
	open, closed, guarded := NewGate(loopback, nil), NewGate(everywhere, nil), NewGate(everywhere, tokens)
	for name, c := range map[string]struct {
		gate    *Gate
		request *http.Request
		user    User
		refusal error
	}{
		"localhost":             {open, requestOf("GET", "localhost:8420"), Local, nil},
		"IPv6":                  {open, requestOf("POST", "[::1]:8420", "Origin", "http://[::1]:8420"), Local, nil},
		"a link in a mail":      {open, requestOf("GET", "localhost", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"), Local, nil},
		"another host name":     {open, requestOf("GET", "localhost.other.example"), User{}, ErrNotLocal},
		"a proxy":               {open, requestOf("GET", "localhost", "X-Forwarded-For", "192.0.2.1"), User{}, ErrNotLocal},
		"another origin's form": {open, requestOf("POST", "localhost", "Origin", "http://other.example", "Sec-Fetch-Dest", "document"), User{}, ErrOrigin},
		"another port's script": {open, requestOf("GET", "localhost:8420", "Sec-Fetch-Site", "same-site"), User{}, ErrOrigin},
		"beyond loopback":       {closed, requestOf("GET", "localhost"), User{}, ErrClosed},
		"no token":              {guarded, requestOf("GET", "weir.example"), User{}, ErrUnknown},
		"no token on loopback":  {NewGate(loopback, tokens), requestOf("GET", "localhost"), User{}, ErrUnknown},
		"a wrong token":         {guarded, requestOf("GET", "weir.example", "Authorization", "Bearer "+secret+"k"), User{}, ErrUnknown},
		"a token":               {guarded, requestOf("GET", "weir.example", "Authorization", "Bearer "+secret), User{"Ann Lee", Viewer}, nil},
	} {
		if user, err := c.gate.Identify(c.request); user != c.user || !errors.Is(err, c.refusal) {
			t.Errorf("%s: got %v, %v", name, user, err)
		}
	}
}

func TestASessionLastsAsLongAsItsToken(t *testing.T) {
	tokens := tokensOf(t, "ann:operator:"+secret)
	recorder := httptest.NewRecorder()
	if _, err := NewGate(everywhere, tokens).SignIn(recorder, requestOf("POST", "weir.example", "Origin", "https://weir.example"), secret); err != nil {
		t.Fatal(err)
	}
	cookie := recorder.Result().Cookies()[0]
	if !cookie.HttpOnly || !cookie.Secure || strings.Contains(cookie.Value, secret) {
		t.Errorf("the cookie is %v", cookie)
	}
	for name, c := range map[string]struct {
		tokens, session string
		holds           bool
	}{
		"another replica": {"ann:operator:" + secret, cookie.Value, true},
		"a new token":     {"ann:operator:" + secret + "2", cookie.Value, false},
		"a new role":      {"ann:viewer:" + secret, cookie.Value, false},
		"a later expiry":  {"ann:operator:" + secret, "9" + cookie.Value, false},
		"expired":         {"ann:operator:" + secret, tokens[0].session(time.Now().Unix()), false},
	} {
		_, err := NewGate(everywhere, tokensOf(t, c.tokens)).Identify(requestOf("GET", "weir.example", "Cookie", sessionCookie+"="+c.session))
		if (err == nil) != c.holds {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBadTokens(t *testing.T) {
	for text, want := range map[string]string{
		"# nobody":                 "there are none",
		secret:                     "line 1: write NAME:ROLE:TOKEN",
		"\nann:" + secret + ":x":   "line 2: the role is viewer or operator",
		":viewer:" + secret:        "a name has",
		"ann:viewer:" + secret[1:]: "at least 20 characters",
		"ann:viewer:" + secret + ",bob:operator:" + secret: "the same token",
	} {
		if _, err := ParseTokens(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret[1:]) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseTokens(f *testing.F) {
	f.Add("ann:viewer:" + secret + ", bob:operator:a:" + secret)
	f.Fuzz(func(t *testing.T, text string) {
		tokens, _ := ParseTokens(text)
		if _, err := NewGate(everywhere, tokens).bySecret(""); err == nil {
			t.Fatal("an empty token gets in")
		}
	})
}
