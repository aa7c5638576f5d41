package web

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

const (
	// MaxQuotedReply is the most of a reply that an error keeps.
	MaxQuotedReply = 4096
	maxExcerpt     = 300
	// longSecret is the length from which a value is hidden whatever its name.
	longSecret = 16
)

var secretName = regexp.MustCompile(`(?i)pass|pwd|secret|key|token|auth|sig|credential|cookie`)

// SecretsIn picks, from the fields that a connection sends, the values that a
// server's complaint must not bring into an error. To hide all would garble it.
func SecretsIn(objects ...*value.Object) []string {
	var secrets []string
	for _, fields := range objects {
		for name, v := range fields.All() {
			if inner, ok := v.(*value.Object); ok {
				secrets = append(secrets, SecretsIn(inner)...)
			} else if text, err := value.AsText(v); err == nil && isSecret(name, text) {
				secrets = append(secrets, text)
			}
		}
	}
	return secrets
}

func isSecret(name, text string) bool { return len(text) >= longSecret || secretName.MatchString(name) }

// hider hides the connection's secrets and tokens, and those in the query of
// target, which may be nil, in the spellings in which a server echoes them.
func (c *Client) hider(target *url.URL) *strings.Replacer {
	secrets := slices.Concat(c.Secrets, c.tokens.recent())
	for _, u := range []*url.URL{c.Base, target} {
		if u == nil {
			continue
		}
		for name, texts := range u.Query() {
			secrets = append(secrets, slices.DeleteFunc(texts, func(text string) bool { return !isSecret(name, text) })...)
		}
	}
	var spellings, pairs []string
	for _, secret := range secrets {
		if quoted := strconv.Quote(secret); secret != "" {
			spellings = append(spellings, secret, Escape(secret), url.QueryEscape(secret), html.EscapeString(secret), quoted[1:len(quoted)-1])
		}
	}
	// Longest first, since one secret may begin with another.
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) })
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, "[hidden]")
	}
	return strings.NewReplacer(pairs...)
}

func (c *Client) errorf(class value.Class, code, format string, args ...any) *value.Error {
	return c.Link.Errorf(class, code, "%s", c.hider(nil).Replace(fmt.Sprintf(format, args...)))
}

func excerpt(text string, limit int) string {
	return strings.ToValidUTF8(value.Head(text, limit), "\uFFFD")
}
