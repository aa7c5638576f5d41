// Package access decides who may use the console, and for what.
package access

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Role says what a user may do.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"   // sees everything, messages included
	Operator Role = "operator" // also makes changes
)

// User is who makes a request.
type User struct {
	Name string
	Role Role
}

// Token lets one user in. It keeps only a digest of the secret.
type Token struct {
	User
	digest [sha256.Size]byte
}

// MinTokenLength puts guessing out of reach, if the token is random.
const MinTokenLength = 20

var nameSyntax = regexp.MustCompile(`^[\pL\pN][\pL\pN ._@-]*$`)

// ParseTokens reads entries of the form NAME:ROLE:TOKEN, between line breaks or commas.
// A line that starts with # is a comment. Its errors quote nothing, since any part may be a misplaced secret.
func ParseTokens(text string) (tokens []Token, _ error) {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		for entry := range strings.SplitSeq(line, ",") {
			token, err := parseToken(entry)
			if err == nil && slices.ContainsFunc(tokens, func(t Token) bool { return t.digest == token.digest }) {
				err = errors.New("an earlier entry has the same token, so nobody could tell who used it")
			}
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			tokens = append(tokens, token)
		}
	}
	if len(tokens) == 0 {
		return nil, errors.New("there are none. Write a line NAME:ROLE:TOKEN for each user")
	}
	return tokens, nil
}

func parseToken(entry string) (Token, error) {
	parts := strings.SplitN(entry, ":", 3)
	if len(parts) < 3 {
		return Token{}, errors.New("write NAME:ROLE:TOKEN")
	}
	name, role, secret := strings.TrimSpace(parts[0]), Role(strings.TrimSpace(parts[1])), strings.TrimSpace(parts[2])
	switch {
	case !nameSyntax.MatchString(name) || utf8.RuneCountInString(name) > 64:
		return Token{}, errors.New("a name has up to 64 letters, digits, spaces and . _ @ -")
	case role != Viewer && role != Operator:
		return Token{}, errors.New("the role is viewer or operator")
	case len(secret) < MinTokenLength:
		return Token{}, fmt.Errorf(`a token has at least %d characters. "openssl rand -hex 24" makes one`, MinTokenLength)
	}
	return Token{User{name, role}, sha256.Sum256([]byte(secret))}, nil
}
