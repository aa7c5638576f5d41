package sqldb

import (
	"crypto/tls"
	"errors"
	"net/url"
	"strings"

	"github.com/weirflow/weir/runtime/connection/link"
)

// Config says where a database is.
type Config struct {
	URL         string
	Password    string // if set, it replaces the URL's
	Dir         string // what a relative SQLite path is relative to
	MaxSessions int
	// Seed is SQL that fills a SQLite database that is empty.
	Seed string
	// TLS, if set, makes encryption and a verified server certificate a must.
	TLS func() (*tls.Config, error)
}

// CheckURL says what is wrong with a database's URL, without quoting it.
func CheckURL(text string) error {
	_, _, err := parseURL(text)
	return err
}

// parseURL gives a SQLite path, which is never escaped, as the URL's Path.
func parseURL(text string) (Dialect, *url.URL, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	var dialect Dialect
	switch scheme {
	case "postgres", "postgresql":
		dialect = PostgreSQL
	case "oracle":
		dialect = Oracle
	case "sqlite":
		path := strings.TrimPrefix(rest, "//")
		if path == "" || path == ":memory:" || strings.Contains(path, "?") {
			return "", nil, errors.New("sqlite: must be followed by the path of a file, with no options")
		}
		return SQLite, &url.URL{Path: path}, nil
	default:
		return "", nil, errors.New("it must begin with postgres://, oracle:// or sqlite: and a path")
	}
	// An @ after the host is a password that was cut at a / or a #, and would be shown.
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(rest, "//") || strings.Contains(u.Path+u.Fragment, "@") ||
		u.User == nil && u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return "", nil, errors.New("it is malformed; give a password with special characters in the password attribute")
	}
	return dialect, u, nil
}

// Secrets lists the passwords, in each spelling that an error might quote.
func (c Config) Secrets() []string {
	secrets := []string{c.Password}
	if _, u, err := parseURL(c.URL); err == nil {
		password, _ := u.User.Password()
		secrets = append(secrets, password)
		for name, values := range u.Query() {
			if strings.Contains(strings.ToLower(name), "password") {
				secrets = append(secrets, values...)
			}
		}
	}
	for _, secret := range secrets {
		secrets = append(secrets, url.QueryEscape(secret), url.User(secret).String())
	}
	return secrets
}

func (c Config) dial(call *link.Call) (session, error) {
	dialect, u, err := parseURL(c.URL)
	if err != nil {
		return nil, err
	}
	if dialect == SQLite {
		return dialSQLite(call, c.Dir, u.Path, c.Seed)
	}
	var secure *tls.Config
	if c.TLS != nil {
		if secure, err = c.TLS(); err != nil {
			return nil, err
		}
	}
	if dialect == Oracle {
		return dialOracle(call, u, c.Password, secure)
	}
	return dialPostgres(call, c.URL, c.Password, secure)
}
