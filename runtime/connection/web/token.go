package web

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/sync/singleflight"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// A token is renewed when a tenth of its life is left, but no earlier than this before its end.
const maxRenewalLead = 5 * time.Minute

// Token says how a token is got and sent.
type Token struct {
	Request Request
	// Read finds the token in the reply, and when it expires: the zero time if unknown.
	Read func(response *value.Object) (token string, expires time.Time, err error)
	// It goes in Header after Prefix, unless Parameter names a field of the form or query.
	Header, Prefix, Parameter string
	// Stale says whether a reply refuses the token. If nil, a 401 does.
	Stale *eval.Expr
}

// SignIn marks a request as the one for a token.
func SignIn(request Request) Request {
	request.signsIn = true
	return request
}

// Apart is the Scope of expressions that belong to no message.
func Apart(response *value.Object) *eval.Scope {
	return &eval.Scope{Env: eval.Names{"response": response}}
}

// ReadWith makes a Token's Read of expressions. The last two may be nil.
func ReadWith(token, expiresAt, expiresIn *eval.Expr) func(*value.Object) (string, time.Time, error) {
	return func(response *value.Object) (text string, expires time.Time, err error) {
		s := Apart(response)
		if text, err = token.Text(s); err != nil {
			return "", expires, err
		}
		return text, expires, cmp.Or(optional(expiresAt, s, value.AsTime, &expires), optional(expiresIn, s, asExpiry, &expires))
	}
}

// ReadOAuth is the Read of a token from an OAuth 2 server.
func ReadOAuth(response *value.Object) (string, time.Time, error) {
	body, _ := response.Get("body").(*value.Object)
	text, _ := value.AsText(body.Get("access_token")) // the caller refuses ""
	expires, _ := asExpiry(body.Get("expires_in"))    // it is optional
	return text, expires, nil
}

func asExpiry(v value.Value) (time.Time, error) {
	life, err := asWait(v)
	if err != nil {
		return time.Time{}, err
	}
	return time.Now().Add(life), nil
}

// grant is one token.
type grant struct {
	text    string
	renewAt time.Time // zero if it serves until it is refused
}

type tokenCache struct {
	renewal           singleflight.Group
	mu                sync.Mutex
	current, previous *grant
}

// usable returns the current token, unless it is due for renewal or is the stale one.
func (t *tokenCache) usable(stale *grant) *grant {
	t.mu.Lock()
	defer t.mu.Unlock()
	if g := t.current; g != nil && g != stale && (g.renewAt.IsZero() || time.Now().Before(g.renewAt)) {
		return g
	}
	return nil
}

func (t *tokenCache) keep(g *grant) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.previous, t.current = t.current, g
}

// recent are the tokens that calls under way may carry.
func (t *tokenCache) recent() (texts []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, g := range []*grant{t.current, t.previous} {
		if g != nil {
			texts = append(texts, g.text)
		}
	}
	return texts
}

// token returns a token other than stale, which may be nil. All calls that need
// a new one wait for the same renewal.
func (c *Client) token(ctx context.Context, stale *grant) (*grant, error) {
	for {
		if g := c.tokens.usable(stale); g != nil {
			return g, nil
		}
		// The renewal outlives a caller that gives up, since others wait for it.
		renewed := c.tokens.renewal.DoChan("", func() (any, error) {
			if g := c.tokens.usable(stale); g != nil {
				return g, nil
			}
			return c.renew(context.WithoutCancel(ctx))
		})
		select {
		case <-ctx.Done():
			return nil, c.errorf(value.Technical, link.Cancelled, "stopped while waiting for a token")
		case result := <-renewed:
			if g := result.Val.(*grant); result.Err != nil || g != stale {
				return g, result.Err
			}
		}
	}
}

// renew gets a token. No failure of that is a message's fault.
func (c *Client) renew(ctx context.Context) (*grant, error) {
	text, expires, err := c.requestToken(ctx)
	if err != nil {
		failure := *value.AsError(err)
		failure.Class, failure.Code = value.Technical, TokenFailed
		prefix := "connection " + c.Address + ": "
		failure.Message = prefix + "no token: " + strings.TrimPrefix(failure.Message, prefix)
		return nil, &failure
	}
	g := &grant{text: text}
	// An expiry in the past shows that the clocks differ, and tells nothing.
	if life := time.Until(expires); life > 0 {
		g.renewAt = time.Now().Add(life - min(life/10, maxRenewalLead))
	}
	c.tokens.keep(g)
	return g, nil
}

func (c *Client) requestToken(ctx context.Context) (text string, expires time.Time, err error) {
	target, err := c.resolve(&c.Token.Request)
	if err != nil {
		return "", expires, err
	}
	response, err := c.follow(ctx, &c.Token.Request, target, "")
	if err == nil {
		err = c.Judge(response, Apart)
	}
	if err != nil {
		return "", expires, err
	}
	text, expires, err = c.Token.Read(response.Object())
	switch {
	case err != nil && !isAbsence(err): // its words might quote the token
		cause := value.AsError(err)
		return "", expires, &value.Error{At: cause.At, Message: "the reply cannot be read (" + cause.Code + ")"}
	case text == "" || !httpguts.ValidHeaderFieldValue(text):
		return "", expires, &value.Error{Message: "the reply to " + response.to.name + " holds none"}
	}
	return text, expires, nil
}

// isStale reports whether a reply refuses the token that its request carried.
func (c *Client) isStale(r *Response, scope Scope) bool {
	if c.Token == nil || !r.to.own || r.to.signsIn {
		return false
	}
	if c.Token.Stale == nil {
		return r.Status == http.StatusUnauthorized
	}
	stale, _ := holds(c.Token.Stale, scope(r.Object())) // a reply that it cannot read is judged like any other
	return stale
}
