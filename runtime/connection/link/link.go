// Package link holds what every kind of connection shares while it runs: the
// rate limit, the time limit, a pool of sessions, and errors that keep secrets.
package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/weirflow/weir/dsl/value"
)

// Codes of the technical errors that any connection raises.
const (
	Unreachable = "unreachable"       // no session could be opened: the connection is down
	Timeout     = "timeout"           // the other side kept a call waiting too long
	Cancelled   = "cancelled"         // the caller's context ended
	Failed      = "connection_failed" // anything else that is not the message's fault
)

var errTimeout = errors.New("timed out")

// Link is the way to one connection.
type Link struct {
	address string
	timeout time.Duration
	limiter *rate.Limiter
	secrets *strings.Replacer
}

// New makes the link of the connection at address. Its errors never show secrets.
func New(address string, timeout time.Duration, limit rate.Limit, secrets ...string) *Link {
	// Longest first, since one secret may begin with another.
	secrets = slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "[hidden]")
		}
	}
	return &Link{address, timeout, rate.NewLimiter(limit, 1), strings.NewReplacer(pairs...)}
}

// Timeout is how long a call may go without progress.
func (l *Link) Timeout() time.Duration { return l.timeout }

// Errorf makes an error that names the connection and hides its secrets.
func (l *Link) Errorf(class value.Class, code, format string, args ...any) *value.Error {
	text := strings.ToValidUTF8(l.secrets.Replace(fmt.Sprintf(format, args...)), "\uFFFD")
	return &value.Error{Class: class, Code: code, Message: "connection " + l.address + ": " + text}
}

// Call is one use of a connection. Its context ends with the caller's, or when
// the timeout passes without progress.
type Call struct {
	context.Context
	*Link
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

// Begin waits for the rate limit, then starts a call, which the caller must End.
func (l *Link) Begin(ctx context.Context) (*Call, error) {
	if err := l.limiter.Wait(ctx); err != nil {
		return nil, l.Errorf(value.Technical, Cancelled, "stopped before its turn: %v", err)
	}
	return l.Continue(ctx), nil
}

// Continue starts a call that the rate limit does not count, such as a commit.
func (l *Link) Continue(ctx context.Context) *Call {
	ctx, cancel := context.WithCancelCause(ctx)
	return &Call{ctx, l, cancel, time.AfterFunc(l.timeout, func() { cancel(errTimeout) })}
}

// Progress starts the time limit afresh.
func (c *Call) Progress() { c.timer.Reset(c.timeout) }

// Pause stops the clock until the next Progress, while it is weir that is busy.
func (c *Call) Pause() { c.timer.Stop() }

// End releases the call, and abandons whatever still runs under it.
func (c *Call) End() {
	c.timer.Stop()
	c.cancel(nil)
}

type downError struct{ error }

func (e downError) Unwrap() error { return e.error }

// Down marks an error as showing that the whole connection is out of reach.
func Down(err error) error { return downError{err} }

// Fail turns what went wrong into a *value.Error, which is technical unless err
// already is one. Nil stays nil. Doing completes "cannot …".
func (c *Call) Fail(doing string, err error) error {
	if err == nil {
		return nil
	}
	down := errors.As(err, new(downError))
	if known, ok := errors.AsType[*value.Error](err); ok && !down {
		return known
	}
	code, reason := Failed, err.Error()
	if errors.Is(context.Cause(c), errTimeout) {
		code, reason = Timeout, fmt.Sprintf("no answer within the timeout of %s", c.timeout)
	} else if c.Err() != nil {
		return c.Errorf(value.Technical, Cancelled, "cannot %s: %v", doing, c.Err())
	}
	failure := c.Errorf(value.Technical, code, "cannot %s: %s", doing, reason)
	failure.QuotesNothing = down || code == Timeout
	if down {
		failure.Code, failure.Down = Unreachable, c.address
	}
	return failure
}
