package soap

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

const (
	oasis             = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
	securityNamespace = oasis + "wssecurity-secext-1.0.xsd"
	utilityNamespace  = oasis + "wssecurity-utility-1.0.xsd"
	passwordText      = oasis + "username-token-profile-1.0#PasswordText"
	passwordDigest    = oasis + "username-token-profile-1.0#PasswordDigest"
	base64Binary      = oasis + "soap-message-security-1.0#Base64Binary"
)

// UserToken is the UsernameToken of WS-Security.
type UserToken struct {
	Username string
	// Proof is the password or, with Digest, its digest.
	Proof   string
	Digest  bool
	Nonce   []byte
	Created string
}

// NewUserToken makes a token for one request.
func NewUserToken(username, password string, digest bool, now time.Time) *UserToken {
	t := &UserToken{Username: username, Digest: digest, Nonce: make([]byte, 16), Created: now.UTC().Format("2006-01-02T15:04:05.000Z")}
	rand.Read(t.Nonce)
	t.Proof = t.ProofOf(password)
	return t
}

// ProofOf is the Proof that the token has if it was made with that password.
func (t *UserToken) ProofOf(password string) string {
	if !t.Digest {
		return password
	}
	sum := sha1.Sum([]byte(string(t.Nonce) + t.Created + password)) // the standard allows no other hash
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Header writes the token as a header entry for Wrap.
func (t *UserToken) Header() []byte {
	kind := passwordText
	if t.Digest {
		kind = passwordDigest
	}
	return fmt.Appendf(nil, `<wsse:Security xmlns:wsse="%s" xmlns:wsu="%s" soap:mustUnderstand="1"><wsse:UsernameToken>`+
		`<wsse:Username>%s</wsse:Username><wsse:Password Type="%s">%s</wsse:Password>`+
		`<wsse:Nonce EncodingType="%s">%s</wsse:Nonce><wsu:Created>%s</wsu:Created></wsse:UsernameToken></wsse:Security>`,
		securityNamespace, utilityNamespace, escape(t.Username), kind, escape(t.Proof),
		base64Binary, base64.StdEncoding.EncodeToString(t.Nonce), t.Created)
}

// UserToken returns the token in the envelope's header, or nil.
func (e *Envelope) UserToken() *UserToken {
	n := child(e.Header, "Security", "UsernameToken")
	password := child(n, "Password")
	if password == nil || n.URI() != securityNamespace {
		return nil
	}
	nonce, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text(n, "Nonce")))
	if err != nil {
		return nil
	}
	return &UserToken{
		Username: text(n, "Username"), Proof: password.Text, Digest: attribute(password, "Type") == passwordDigest,
		Nonce: nonce, Created: text(n, "Created"),
	}
}
