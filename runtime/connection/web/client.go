// Package web makes the calls of an http connection. It signs them in, follows
// redirects without handing on credentials, and judges the replies.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/soap"
)

// Codes of errors, beside those of package link and http_<status>.
const (
	BadURL        = "bad_url"
	BadHeader     = "bad_header"
	BadRedirect   = "bad_redirect"
	BadReply      = "bad_reply"
	ReplyTooLarge = "reply_too_large"
	Refused       = "refused" // by an error rule that names no code
	SOAPFault     = "soap_fault"
	TokenFailed   = "token_failed"
)

// MaxRedirects is the most that one call follows.
const MaxRedirects = 10

// Client is one http connection at work. Its fields do not change once it is used.
type Client struct {
	Link    *link.Link
	Address string
	Base    *url.URL
	// TLS gives the settings for the connection's own servers, or for any other.
	TLS func(own bool) (*tls.Config, error)

	// Header, Query, Token and UserToken go only to the origin of Base.
	Header    http.Header
	Query     string
	Token     *Token
	UserToken func() *soap.UserToken
	// Secrets are hidden in errors, as are tokens.
	Secrets []string

	SOAP          soap.Version
	Format        format.Format
	Rules         []Rule
	MaxReplySize  int64
	MaxRetryAfter time.Duration

	own, foreign pool
	tokens       tokenCache
}

// Request is one call.
type Request struct {
	Method string
	// Path, which is escaped and may hold a query, is added to the connection's URL.
	// URL is a link, absolute or relative to that URL. At most one is set.
	Path, URL string
	Query     string
	Header    http.Header
	// Body is nil for none. Under SOAP it is the payload.
	Body       []byte
	Action     string
	SOAPHeader []byte

	// Format, if set, is how the reply is read.
	Format format.Format
	// Rules come before the connection's.
	Rules []Rule
	// Allowed are statuses that are no error.
	Allowed []int

	contentType string
	// signsIn marks the request for a token, whose URL is trusted wherever it is.
	signsIn bool
}

const formType = "application/x-www-form-urlencoded"

// SetBody gives the request a body. A Content-Type header outranks contentType.
func (r *Request) SetBody(data []byte, contentType string) { r.Body, r.contentType = data, contentType }

// SetForm gives the request a form as its body.
func (r *Request) SetForm(fields *value.Object) error {
	encoded, err := Encode(fields)
	r.SetBody([]byte(encoded), formType)
	return err
}

// Do makes a call. If the reply says that the token is stale, it gets another and
// repeats the call once. The Response has yet to be judged.
func (c *Client) Do(ctx context.Context, request *Request, scope Scope) (*Response, error) {
	target, err := c.resolve(request)
	if err != nil {
		return nil, err
	}
	if c.Token == nil || !sameOrigin(target, c.Base) {
		return c.follow(ctx, request, target, "")
	}
	var stale *grant
	for {
		token, err := c.token(ctx, stale)
		if err != nil {
			return nil, err
		}
		response, err := c.follow(ctx, request, target, token.text)
		if err != nil || stale != nil || !c.isStale(response, scope) {
			return response, err
		}
		stale = token
	}
}

func (c *Client) resolve(request *Request) (*url.URL, error) {
	if c.Base == nil {
		return nil, c.Link.Errorf(value.Technical, link.Failed, "its url has no value")
	}
	reference := request.URL
	if reference == "" {
		origin := url.URL{Scheme: c.Base.Scheme, Host: c.Base.Host}
		reference = origin.String() + c.Base.EscapedPath()
		if strings.HasPrefix(request.Path, "/") {
			reference = strings.TrimSuffix(reference, "/")
		}
		reference += request.Path
	}
	target, err := c.Base.Parse(reference)
	if err != nil || !IsWeb(target) {
		return nil, value.Errorf(BadURL, "the url is not an http or https address without a user name")
	}
	target.RawQuery = joinQueries(target.RawQuery, request.Query)
	return target, nil
}

// IsWeb reports whether u is an address that weir calls.
func IsWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// hop is one exchange of a call.
type hop struct {
	Request
	target *url.URL
	// own is set while the call has not left the connection's own servers.
	own bool
	// name is how errors speak of the call. It holds no query.
	name string
}

// follow makes a call and follows its redirects. The standard client is not used
// for that, since it hands headers on to other hosts and turns a POST into a GET.
func (c *Client) follow(ctx context.Context, request *Request, target *url.URL, token string) (*Response, error) {
	h := &hop{Request: *request, target: target, own: request.signsIn || sameOrigin(target, c.Base), name: request.name()}
	for redirects := 0; ; redirects++ {
		response, err := c.exchange(ctx, h, token)
		if err != nil {
			return nil, err
		}
		location := response.Header.Get("Location")
		if !isRedirect(response.Status) || location == "" || request.allows(response.Status) {
			return response, nil
		}
		why := h.redirect(response.Status, location)
		if why == "" && redirects == MaxRedirects {
			why = "it is one of too many"
		}
		if why != "" {
			return nil, c.errorf(value.Technical, BadRedirect, "%s was redirected with %d, and weir does not follow: %s", h.name, response.Status, why)
		}
	}
}

func isRedirect(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// redirect makes h the next exchange, or says why there can be none.
func (h *hop) redirect(status int, location string) (why string) {
	next, err := h.target.Parse(location)
	if err != nil || !IsWeb(next) {
		return "the Location is not an http or https address"
	}
	reads := h.Method == http.MethodGet || h.Method == http.MethodHead
	leaves := !sameOrigin(next, h.target)
	switch {
	case h.target.Scheme == "https" && next.Scheme != "https":
		return "it leads from https to http"
	case leaves && h.signsIn:
		return "the credentials would go to " + next.Host
	case status == http.StatusSeeOther && !reads:
		h.Method, h.Body, h.contentType, h.Header = http.MethodGet, nil, "", nil
	case leaves && (!reads || h.Body != nil):
		return "the request would go to " + next.Host + "; if that is right, make it the connection's url"
	case status < http.StatusSeeOther && !reads:
		return "a " + h.Method + " would become a GET and lose its body; call " + next.EscapedPath() + " if that is right"
	}
	if leaves {
		h.own, h.Header = false, nil
	}
	h.target = next
	return ""
}

// sign returns the URL, headers and body that go out, with credentials where they are due.
func (c *Client) sign(h *hop, token string) (target url.URL, header http.Header, body []byte) {
	target, body = *h.target, h.Body
	header = http.Header{"User-Agent": {"weir"}}
	home := h.own && sameOrigin(h.target, c.Base)
	if f := c.formatFor(&h.Request); f != nil && c.SOAP == "" {
		header.Set("Accept", f.ContentType()+", */*;q=0.1")
	}
	if h.contentType != "" {
		header.Set("Content-Type", h.contentType)
	}
	if c.SOAP != "" && !h.signsIn && body != nil {
		entries := h.SOAPHeader
		if c.UserToken != nil && home {
			entries = append(c.UserToken().Header(), entries...)
		}
		body = c.SOAP.Wrap(entries, body)
		c.SOAP.Describe(header, h.Action)
	}
	if home {
		maps.Copy(header, c.Header)
		target.RawQuery = withQuery(withQuery(target.RawQuery, c.Base.RawQuery), c.Query)
	}
	maps.Copy(header, h.Header)
	if !home || token == "" {
		return target, header, body
	}
	switch parameter := Escape(c.Token.Parameter) + "=" + Escape(token); {
	case c.Token.Parameter == "":
		header.Set(c.Token.Header, c.Token.Prefix+token)
	case h.contentType == formType:
		body = []byte(joinQueries(string(body), parameter))
	default:
		target.RawQuery = withQuery(target.RawQuery, parameter)
	}
	return target, header, body
}

// withQuery adds to a query the pairs whose names it lacks. A link or a redirect
// may have them already.
func withQuery(query, more string) string {
	present := "&" + query
	for pair := range strings.SplitSeq(more, "&") {
		if name, _, _ := strings.Cut(pair, "="); !strings.Contains(present, "&"+name+"=") {
			query = joinQueries(query, pair)
		}
	}
	return query
}

func (r *Request) name() string {
	place, _, _ := strings.Cut(cmp.Or(r.URL, r.Path), "?")
	place, _, _ = strings.Cut(place, "#")
	return strings.TrimSpace(r.Method + " " + excerpt(place, maxExcerpt))
}

// Close ends the idle connections.
func (c *Client) Close() {
	c.own.close()
	c.foreign.close()
}
