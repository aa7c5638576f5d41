package trigger

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/soap"
)

// MaxTokenAge is how far the time in a digest's token may be from weir's own.
const MaxTokenAge = 5 * time.Minute

// Secrets are pointers, since one whose variable has no value must let nobody in.

// Password is a user who may call.
type Password struct {
	Username string  `weir:"username,required" help:"The user."`
	Password *string `weir:"password,required" help:"The user's password."`
}

// Token is a bearer token that may call.
type Token struct {
	Token *string `weir:"token,required" help:"The token."`
}

// UserToken is a user who may call with WS-Security.
type UserToken struct {
	Password `weir:",inline"`
	Digest   bool `weir:"digest" help:"If true, only a digest of the password is accepted. By default, its text is too."`
}

// Check implements block.Checker.
func (u *Password) Check(p block.Problems) { refuseEmpty(p, "password", u.Password) }

// Check implements block.Checker.
func (t *Token) Check(p block.Problems) { refuseEmpty(p, "token", t.Token) }

func refuseEmpty(p block.Problems, attribute string, secret *string) {
	if secret != nil && *secret == "" {
		p.Errorf(attribute, "Empty secret", "An empty %s guards nothing. To let anyone call, write allow_anonymous = true.", attribute)
	}
}

// matches compares pairs of texts, in a time that tells neither which differs, nor where, nor how long it is.
func matches(pairs ...[2]string) bool {
	same := 1
	for _, pair := range pairs {
		a, b := sha256.Sum256([]byte(pair[0])), sha256.Sum256([]byte(pair[1]))
		same &= subtle.ConstantTimeCompare(a[:], b[:])
	}
	return same == 1
}

// callerByHeader names the caller whose credentials a request's header holds, or gives "".
func (r *Receive) callerByHeader(request *http.Request) (caller string) {
	if r.Anonymous {
		return "anyone"
	}
	if username, password, ok := request.BasicAuth(); ok {
		for _, user := range r.Basic {
			if user.Password != nil && matches([2]string{username, user.Username}, [2]string{password, *user.Password}) {
				caller = "user " + user.Username
			}
		}
	}
	if scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		for i, known := range r.Bearer {
			if known.Token != nil && matches([2]string{strings.TrimSpace(token), *known.Token}) {
				caller = "token " + strconv.Itoa(i)
			}
		}
	}
	return caller
}

// callerByToken names the caller whose user token this is, or gives "".
func (r *Receive) callerByToken(token *soap.UserToken, now time.Time) (caller string) {
	if token == nil {
		return ""
	}
	for _, user := range r.WSSecurity {
		password := user.Password.Password
		if password != nil && (token.Digest || !user.Digest) &&
			matches([2]string{token.Username, user.Username}, [2]string{token.Proof, token.ProofOf(*password)}) {
			caller = "user " + user.Username
		}
	}
	if caller == "" || !token.Digest {
		return caller
	}
	// Whoever has seen a digest could send it again.
	created, err := time.Parse(time.RFC3339Nano, strings.TrimSpace(token.Created))
	if err != nil || len(token.Nonce) == 0 || now.Sub(created).Abs() > MaxTokenAge || !r.nonces.add(token.Proof, now) {
		return ""
	}
	return caller
}

// nonces remembers digests for at least as long as they could be accepted.
type nonces struct {
	mu           sync.Mutex
	newer, older map[string]bool
	since        time.Time // when newer was begun
}

// add reports whether a digest is new.
func (n *nonces) add(digest string, now time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if now.Sub(n.since) > 2*MaxTokenAge {
		n.newer, n.older, n.since = map[string]bool{}, n.newer, now
	}
	if n.newer[digest] || n.older[digest] {
		return false
	}
	n.newer[strings.Clone(digest)] = true // or it would keep its whole request alive
	return true
}
