package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// SessionLength is how long a sign-in lasts: a long shift.
	SessionLength = 12 * time.Hour
	sessionCookie = "weir_session"
)

// Local is the user of a console on loopback that has no tokens.
var Local = User{"local console", Operator}

// The refusals, in words for whoever is refused.
var (
	ErrClosed = errors.New("the console is closed, because weir listens beyond loopback and has no tokens. " +
		"To open it, start weir with WEIR_CONSOLE_TOKENS_FILE naming a file that has a line NAME:ROLE:TOKEN for each user")
	ErrNotLocal = errors.New("without tokens, the console answers only as localhost or a loopback address, and not through a proxy")
	ErrOrigin   = errors.New("another site's page cannot use the console")
	ErrUnknown  = errors.New("sign in with your token")
)

// Gate guards one listener's console.
type Gate struct {
	loopback bool
	tokens   []Token
	origins  http.CrossOriginProtection
}

// NewGate guards the console at an address. Once there are tokens, loopback needs them too.
func NewGate(address net.Addr, tokens []Token) *Gate {
	tcp, ok := address.(*net.TCPAddr)
	return &Gate{loopback: ok && tcp.IP.IsLoopback(), tokens: tokens}
}

// Closed reports whether nobody can get in.
func (g *Gate) Closed() bool { return !g.loopback && !g.HasTokens() }

// HasTokens reports whether users must sign in.
func (g *Gate) HasTokens() bool { return len(g.tokens) > 0 }

// Identify says who made a request. It fails with ErrUnknown if signing in would help.
func (g *Gate) Identify(r *http.Request) (User, error) {
	switch {
	case g.Closed():
		return User{}, ErrClosed
	case !g.HasTokens() && !isLocal(r):
		return User{}, ErrNotLocal
	case g.isForeign(r):
		return User{}, ErrOrigin
	case !g.HasTokens():
		return Local, nil
	}
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token, err := g.bySecret(secret)
		return token.User, err
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return User{}, ErrUnknown
	}
	text, _, _ := strings.Cut(cookie.Value, ".")
	expiry, err := strconv.ParseInt(text, 10, 64)
	if err != nil || time.Now().Unix() >= expiry {
		return User{}, ErrUnknown
	}
	token, err := g.find(func(t Token) bool { return hmac.Equal([]byte(cookie.Value), []byte(t.session(expiry))) })
	return token.User, err
}

// isLocal refuses a name that someone else's DNS points at loopback, and a proxy that would publish the console.
func isLocal(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	proxied := r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Forwarded-Host")+r.Header.Get("X-Real-Ip") != ""
	return !proxied && (strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback())
}

// isForeign holds reading to the same rule as writing, except for following a link.
func (g *Gate) isForeign(r *http.Request) bool {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	return g.origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}) != nil
}

func (g *Gate) bySecret(secret string) (Token, error) {
	digest := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	return g.find(func(t Token) bool { return hmac.Equal(digest[:], t.digest[:]) })
}

// find tries every token, so that its time tells nothing.
func (g *Gate) find(matches func(Token) bool) (found Token, err error) {
	err = ErrUnknown
	for _, token := range g.tokens {
		if matches(token) {
			found, err = token, nil
		}
	}
	return found, err
}

// session is signed with the token itself: it holds on every replica, needs no
// store, and ends when the token is withdrawn.
func (t Token) session(expiry int64) string {
	mac := hmac.New(sha256.New, t.digest[:])
	fmt.Fprintf(mac, "weir session\x00%s\x00%s\x00%d", t.Name, t.Role, expiry)
	return fmt.Sprintf("%d.%s", expiry, hex.EncodeToString(mac.Sum(nil)))
}

// SignIn starts a browser's session, or fails with ErrUnknown.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, secret string) (User, error) {
	token, err := g.bySecret(secret)
	if err == nil {
		SetCookie(w, r, sessionCookie, token.session(time.Now().Add(SessionLength).Unix()), SessionLength)
	}
	return token.User, err
}

// SignOut has the browser forget its session.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) {
	SetCookie(w, r, sessionCookie, "", -time.Second)
}

// SetCookie sets a cookie that no script can read. A negative life removes it.
func SetCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"), // a proxy may have ended TLS
	})
}
