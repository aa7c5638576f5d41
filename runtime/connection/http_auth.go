package connection

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/web"
	"github.com/weirflow/weir/runtime/soap"
)

const (
	authorization = "Authorization"
	bearerPrefix  = "Bearer "
)

// Basic is HTTP's basic authentication.
type Basic struct {
	Username string `weir:"username,required" help:"The user."`
	Password string `weir:"password,required" help:"The user's password."`
}

// Bearer is a fixed token.
type Bearer struct {
	Token string `weir:"token,required" help:"The token."`
}

// WSSecurity is the user token of WS-Security.
type WSSecurity struct {
	Username string `weir:"username,required" help:"The user."`
	Password string `weir:"password,required" help:"The user's password."`
	Digest   bool   `weir:"digest" help:"Whether a digest is sent in place of the password."`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	TokenURL     string        `weir:"token_url,required" help:"The token endpoint."`
	ClientID     string        `weir:"client_id,required" help:"The client's id."`
	ClientSecret string        `weir:"client_secret,required" help:"The client's secret."`
	Scopes       []string      `weir:"scopes" help:"The scopes to ask for."`
	Form         *value.Object `weir:"form" help:"Further fields of the request, such as audience."`
	SendIn       string        `weir:"send_in" default:"header" oneof:"header,form" help:"Where the id and the secret go."`
}

// Token is any other way to get a token.
type Token struct {
	Path      string        `weir:"path" help:"Where to ask, below the connection's url."`
	URL       string        `weir:"url" help:"Where to ask, in place of path. It may be another host."`
	Method    string        `weir:"method" default:"POST" oneof:"POST,GET,PUT" help:"The request's method."`
	Headers   *value.Object `weir:"headers" help:"Its headers."`
	Query     *value.Object `weir:"query" help:"Its query parameters."`
	Form      *value.Object `weir:"form" help:"Its fields, sent as a form."`
	Body      *value.Object `weir:"body" help:"Its body, in place of form."`
	Format    format.Format `weir:"format" default:"json" help:"How body is written and the reply is read."`
	Value     *eval.Expr    `weir:"value,required" sees:"response" help:"The token in the reply."`
	ExpiresAt *eval.Expr    `weir:"expires_at" sees:"response" help:"The time at which it expires. It is renewed shortly before."`
	ExpiresIn *eval.Expr    `weir:"expires_in" sees:"response" help:"How long it lasts, in place of expires_at: seconds, or a length of time. With neither, it serves until it is stale."`
	Header    string        `weir:"header" default:"Authorization" help:"The header that carries it."`
	Prefix    string        `weir:"prefix" default:"\"Bearer \"" help:"What precedes it in the header."`
	Parameter string        `weir:"parameter" help:"The field that carries it in place of a header: of the form where a request has one, and else of the query."`
	Stale     *eval.Expr    `weir:"stale" sees:"response" help:"Whether a reply to any call refuses the token, which is then renewed and the call repeated once. By default, a 401 does."`
}

// Check implements block.Checker.
func (b *Basic) Check(p block.Problems) {
	if strings.Contains(b.Username, ":") {
		p.Errorf("username", "Invalid user", "Basic authentication cannot carry a user with a colon in it.")
	}
}

// Check implements block.Checker.
func (b *Bearer) Check(p block.Problems) {
	if !httpguts.ValidHeaderFieldValue(b.Token) {
		p.Errorf("token", "Invalid token", "The token holds a line break or a control character.")
	}
}

// Check implements block.Checker.
func (o *OAuth2) Check(p block.Problems) {
	checkURL(p, "token_url", o.TokenURL)
	_, err := web.Encode(o.Form)
	refuseValue(p, "form", err)
}

// Check implements block.Checker.
func (t *Token) Check(p block.Problems) {
	if !block.AtMostOne(p, "path", "url") {
		p.Errorf("", "Missing attribute", "A token block needs a path or a url to ask.")
	}
	if t.Path != "" && !strings.HasPrefix(t.Path, "/") {
		p.Errorf("path", "Invalid path", "A path starts with a slash. For a whole address, use url.")
	}
	block.AtMostOne(p, "form", "body")
	block.AtMostOne(p, "expires_at", "expires_in")
	block.AtMostOne(p, "header", "parameter")
	checkURL(p, "url", t.URL)
	checkHeaderName(p, "header", t.Header)
	checkFields(p, t.Headers, t.Query)
	_, err := web.Encode(t.Form)
	refuseValue(p, "form", err)
	if t.Body == nil {
		return
	}
	if _, err := t.Format.Append(nil, t.Body); err != nil { // its words might quote a secret
		p.Errorf("body", "Invalid value", "This cannot be written as %s.", t.Format.Kind())
	}
}

func (h *HTTP) checkCredentials(p block.Problems) {
	rivals := slices.DeleteFunc([]string{"basic", "bearer", "oauth2"}, func(name string) bool { return !p.Has(name) })
	if t := h.Token; t != nil && (h.OAuth2 != nil || t.Parameter == "" && strings.EqualFold(t.Header, authorization)) {
		rivals = append(rivals, "token")
	}
	if len(rivals) > 1 {
		p.Errorf("", "Conflicting credentials", "A connection cannot sign in with both %s and %s. Remove one, or switch it off with enabled.", rivals[0], rivals[1])
	}
	if h.WSSecurity != nil && !p.Has("soap") {
		p.Errorf("", "WS-Security without SOAP", `A user token travels in a SOAP envelope. Set soap = "1.1" or "1.2".`)
	}
}

// signIn gives a client its credentials.
func (h *HTTP) signIn(c *web.Client) {
	if b := h.Basic; b != nil {
		c.Header.Set(authorization, basicHeader(c, b.Username, b.Password))
	}
	if b := h.Bearer; b != nil {
		c.Header.Set(authorization, bearerPrefix+b.Token)
		c.Secrets = append(c.Secrets, b.Token)
	}
	if w := h.WSSecurity; w != nil {
		c.UserToken = func() *soap.UserToken { return soap.NewUserToken(w.Username, w.Password, w.Digest, time.Now()) }
		c.Secrets = append(c.Secrets, w.Password)
	}
	if h.OAuth2 != nil {
		h.OAuth2.signIn(c)
	}
	if h.Token != nil {
		h.Token.signIn(c)
	}
}

func basicHeader(c *web.Client, username, password string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
	c.Secrets = append(c.Secrets, password, encoded)
	return "Basic " + encoded
}

func (o *OAuth2) signIn(c *web.Client) {
	c.Secrets = append(append(c.Secrets, o.ClientSecret), web.SecretsIn(o.Form)...)
	request := web.Request{Method: http.MethodPost, URL: o.TokenURL, Header: http.Header{}, Format: json.Format{}}
	form := o.Form.With("grant_type", value.Text("client_credentials"))
	if len(o.Scopes) > 0 {
		form = form.With("scope", value.Text(strings.Join(o.Scopes, " ")))
	}
	if o.SendIn == "form" {
		form = form.With("client_id", value.Text(o.ClientID)).With("client_secret", value.Text(o.ClientSecret))
	} else {
		// RFC 6749, 2.3.1 has both escaped first.
		request.Header.Set(authorization, basicHeader(c, url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret)))
	}
	_ = request.SetForm(form) // Check has refused what this fails on
	c.Token = &web.Token{Request: web.SignIn(request), Read: web.ReadOAuth, Header: authorization, Prefix: bearerPrefix}
}

func (t *Token) signIn(c *web.Client) {
	c.Secrets = append(c.Secrets, web.SecretsIn(t.Headers, t.Query, t.Form, t.Body)...)
	request := web.Request{Method: t.Method, Path: t.Path, URL: t.URL, Format: t.Format}
	// Check has refused whatever these fail on.
	request.Header, _ = web.AsHeader(t.Headers)
	request.Query, _ = web.Encode(t.Query)
	if t.Form != nil {
		_ = request.SetForm(t.Form)
	} else if t.Body != nil {
		body, _ := t.Format.Append(nil, t.Body)
		request.SetBody(body, t.Format.ContentType())
	}
	c.Token = &web.Token{
		Request: web.SignIn(request), Read: web.ReadWith(t.Value, t.ExpiresAt, t.ExpiresIn),
		Header: t.Header, Prefix: t.Prefix, Parameter: t.Parameter, Stale: t.Stale,
	}
}
