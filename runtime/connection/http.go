package connection

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/web"
	"github.com/weirflow/weir/runtime/soap"
)

// HTTPKind is connection "http".
var HTTPKind = &block.Kind{
	Keyword: "connection", Variant: "http", Secrets: true,
	Help: "A REST or SOAP service, for the http step. Its credentials, headers and query go only to the origin of its url.",
	Example: `connection "http" "billing" {
  url    = "https://billing.utility.example/api"
  format = "json"
  bearer { token = var.billing_token }
  error {
    when    = response.body.error != null
    class   = "business"
    message = response.body.error.text
  }
}`,
	New: func() any { return new(HTTP) },
}

// HTTP is a web service.
type HTTP struct {
	block.Decl
	URL           string        `weir:"url,required" help:"The service's address. A step's path is added to it."`
	Format        format.Format `weir:"format" help:"How replies are read, and how a step's body attribute is written. By default, Content-Type decides how a reply is read."`
	SOAP          string        `weir:"soap" oneof:"1.1,1.2" help:"The version of SOAP. Requests are then put in an envelope, and replies taken out of theirs."`
	Headers       *value.Object `weir:"headers" help:"Headers of every request."`
	Query         *value.Object `weir:"query" help:"Query parameters of every request."`
	IDHeader      string        `weir:"id_header" default:"Idempotency-Key" help:"The header for an id that is the same whenever a request is repeated, or \"\" for none. GET and HEAD carry none."`
	MaxReplySize  block.Size    `weir:"max_reply_size" default:"64MB" min:"1" help:"The largest reply, once decompressed."`
	MaxRetryAfter time.Duration `weir:"max_retry_after" default:"5m" help:"The longest wait that a reply may ask for."`
	TLS           `weir:",inline"`
	Limits        `weir:",inline"`

	Basic      *Basic      `weir:"basic" help:"Signs in with a user and a password."`
	Bearer     *Bearer     `weir:"bearer" help:"Signs in with a fixed token."`
	OAuth2     *OAuth2     `weir:"oauth2" help:"Signs in with the client credentials of OAuth 2."`
	Token      *Token      `weir:"token" help:"Signs in with a token that some other request gives."`
	WSSecurity *WSSecurity `weir:"ws_security" help:"Signs in with the user token of WS-Security."`
	Errors     []web.Rule  `weir:"error" sees:"response" help:"Says which replies are errors, even inside a 200. The first rule that matches decides."`

	opened lazy[*web.Client]
}

// Check implements block.Checker.
func (h *HTTP) Check(p block.Problems) {
	h.Limits.check(p)
	h.TLS.check(p)
	checkURL(p, "url", h.URL)
	checkFields(p, h.Headers, h.Query)
	if h.IDHeader != "" {
		checkHeaderName(p, "id_header", h.IDHeader)
	}
	if h.SOAP != "" && h.Format != nil && h.Format.Kind() != "xml" {
		p.Errorf("format", "Conflicting attributes", "SOAP is always XML. Remove format.")
	}
	h.checkCredentials(p)
}

// checkURL never quotes the address, which may be a secret. "" is one that has no value yet.
func checkURL(p block.Problems, attribute, address string) {
	if parsed, err := url.Parse(address); address != "" && (err != nil || !web.IsWeb(parsed)) {
		p.Errorf(attribute, "Invalid URL", "Write an address that starts with https:// or http://. A user and a password belong in a basic block.")
	}
}

func checkHeaderName(p block.Problems, attribute, name string) {
	if !httpguts.ValidHeaderFieldName(name) {
		p.Errorf(attribute, "Invalid header", "A header's name is letters, digits and hyphens.")
	}
}

func checkFields(p block.Problems, headers, query *value.Object) {
	_, err := web.AsHeader(headers)
	refuseValue(p, "headers", err)
	_, err = web.Encode(query)
	refuseValue(p, "query", err)
}

func refuseValue(p block.Problems, attribute string, err error) {
	if err != nil {
		p.Errorf(attribute, "Invalid value", "%s", diag.Sentence(value.AsError(err).Message))
	}
}

// Client makes the connection's calls.
func (h *HTTP) Client() *web.Client { return h.opened.get(h.client) }

func (h *HTTP) client() *web.Client {
	c := &web.Client{
		Link: h.link(&h.Decl), Address: h.Address(), TLS: h.tlsFor,
		SOAP: soap.Version(h.SOAP), Format: h.Format, Rules: h.Errors,
		MaxReplySize: int64(h.MaxReplySize), MaxRetryAfter: h.MaxRetryAfter,
		Secrets: append(web.SecretsIn(h.Headers, h.Query), sensitiveTexts(h.Settings)...),
	}
	// Check has refused whatever these fail on.
	if h.URL != "" {
		c.Base, _ = url.Parse(h.URL)
	}
	c.Header, _ = web.AsHeader(h.Headers)
	c.Query, _ = web.Encode(h.Query)
	h.signIn(c)
	return c
}

// sensitiveTexts are the texts in the attributes that sensitive variables went into.
// A server may quote any part of a request, whatever that part is called.
func sensitiveTexts(settings []block.Setting) (texts []string) {
	var add func(v value.Value)
	add = func(v value.Value) {
		if fields, ok := v.(*value.Object); ok {
			for _, field := range fields.All() {
				add(field)
			}
		} else if text, err := value.AsText(v); err == nil {
			texts = append(texts, text)
			if address, err := url.Parse(text); err == nil && web.IsWeb(address) {
				texts = append(texts, strings.Trim(address.Path, "/"), strings.Trim(address.EscapedPath(), "/"))
				for _, values := range address.Query() {
					texts = append(texts, values...)
				}
			}
		}
	}
	block.Inspect(settings, func(setting block.Setting) {
		if setting.Expr != nil && setting.Expr.Sensitive != nil {
			v, _ := setting.Expr.Constant()
			add(v)
		}
	})
	const shortest = 6 // to hide "1" or "json" would garble every error
	return slices.DeleteFunc(texts, func(text string) bool { return len(text) < shortest })
}

// tlsFor shows other hosts no client certificate, and trusts the system's
// authorities for them as well as the connection's.
func (h *HTTP) tlsFor(own bool) (*tls.Config, error) {
	if own {
		return h.TLS.config(h.Decl.Dir)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	private, err := textOrFile(h.Decl.Dir, h.CACert, h.CACertFile)
	roots.AppendCertsFromPEM(private)
	return &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}, err
}

// Close implements io.Closer.
func (h *HTTP) Close() error {
	h.Client().Close()
	return nil
}
