// Package connection holds the kinds of connection block, a file each.
//
// A connection opens nothing until it is first used, reconnects by itself, is
// safe for concurrent use and is an io.Closer. Its errors are *value.Error.
package connection

import (
	"cmp"
	"math"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection/link"
)

// Kinds lists every kind of connection.
var Kinds = []*block.Kind{
	DirKind,
	HTTPKind,
	S3Kind,
	SFTPKind,
	SMTPKind,
	SQLKind,
}

const defaultTimeout = time.Minute

// Limits are the attributes that every kind of connection has.
type Limits struct {
	Timeout   time.Duration `weir:"timeout" default:"\"1m\"" help:"How long the other side may keep a call waiting. A transfer or a query that keeps moving may take longer."`
	RateLimit string        `weir:"rate_limit" help:"The most calls that one replica makes, evenly spaced: \"10/s\", \"600/m\", \"1000/h\" or \"5/10s\"."`
}

func (l *Limits) check(p block.Problems) {
	if _, ok := l.rate(); !ok {
		p.Errorf("rate_limit", "Invalid rate limit", `Write a number of calls and a period, such as "10/s", "600/m" or "5/10s".`)
	}
	if l.Timeout < 0 {
		p.Errorf("timeout", "Invalid timeout", "A timeout cannot be negative.")
	}
}

func (l *Limits) rate() (limit rate.Limit, ok bool) {
	if l.RateLimit == "" {
		return rate.Inf, true
	}
	count, per, _ := strings.Cut(strings.ReplaceAll(l.RateLimit, " ", ""), "/")
	if per == "s" || per == "m" || per == "h" {
		per = "1" + per
	}
	calls, countErr := strconv.Atoi(count)
	period, periodErr := time.ParseDuration(per)
	if countErr != nil || periodErr != nil || calls <= 0 || period <= 0 {
		return rate.Inf, false
	}
	return rate.Limit(float64(calls) / period.Seconds()), true
}

// link puts the limits to work for the connection that decl declares.
func (l *Limits) link(decl *block.Decl, secrets ...string) *link.Link {
	limit, _ := l.rate()
	return link.New(decl.Address(), cmp.Or(l.Timeout, defaultTimeout), limit, secrets...)
}

// lazy is a value that is made on first use.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(build func() T) T {
	l.once.Do(func() { l.value = build() })
	return l.value
}

// inSite resolves a path that may be relative to the site's folder.
func inSite(site, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(site, path)
}

func checkHost(p block.Problems, host string, port int) {
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":/@ ") {
		p.Errorf("host", "Invalid host", "Write only a name or an address, with no scheme, user or port.")
	}
	if port > math.MaxUint16 {
		p.Errorf("port", "Invalid port", "A port is at most %d.", math.MaxUint16)
	}
}
