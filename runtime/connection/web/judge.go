package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// Rule says which replies are errors, and of which class.
type Rule struct {
	When       *eval.Expr `weir:"when,required" help:"Whether the reply is this error. It is not, if it lacks what this reads."`
	Class      *eval.Expr `weir:"class" oneof:"business,technical" help:"Whose fault it is. By default, as the status says, and technical inside a success."`
	Code       *eval.Expr `weir:"code" help:"The error's code. By default, as the status says, and refused inside a success."`
	Message    *eval.Expr `weir:"message" help:"The error's text. By default, the start of the reply."`
	RetryAfter *eval.Expr `weir:"retry_after" help:"The least wait before the retry: seconds, or a length of time such as \"1m\". By default, the Retry-After header."`
}

// worldsFault are the statuses from 400 to 499 that say nothing of the message.
var worldsFault = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusProxyAuthRequired,
	http.StatusRequestTimeout, http.StatusTooManyRequests,
}

func (r *Request) allows(status int) bool { return slices.Contains(r.Allowed, status) }

// Judge returns the error that a reply amounts to, or nil.
func (c *Client) Judge(r *Response, scope Scope) error {
	failure := r.plainVerdict()
	for _, rule := range slices.Concat(r.to.Rules, c.Rules) {
		s := scope(r.Object())
		matches, err := holds(rule.When, s)
		if matches {
			failure, err = rule.apply(s, failure, c.hider(r.to.target))
		}
		if err != nil {
			cause := value.AsError(err)
			failure = &value.Error{Class: value.Technical, Code: BadReply, At: cause.At, Message: "an error rule failed: " + cause.Message}
		}
		if matches || err != nil {
			break
		}
	}
	if c.isStale(r, scope) {
		failure = value.Technicalf(TokenFailed, "even a new token is refused")
	}
	if failure == nil {
		return nil
	}
	return c.finish(r, failure)
}

// plainVerdict judges by status, fault and format. A Message of "" stands for the reply's own words.
func (r *Response) plainVerdict() *value.Error {
	succeeded := r.Status/100 == 2
	switch {
	case r.fault != nil:
		failure := &value.Error{Class: r.fault.Class(), Code: SOAPFault, Message: r.fault.Code + ": " + r.fault.Message}
		if slices.Contains(worldsFault, r.Status) || isOutage(r.Status) {
			failure.Class = value.Technical
		}
		return failure
	case !succeeded && r.to.allows(r.Status):
		return nil
	case !succeeded:
		failure := &value.Error{Class: value.Technical, Code: "http_" + strconv.Itoa(r.Status)}
		if r.Status/100 == 4 && !slices.Contains(worldsFault, r.Status) {
			failure.Class = value.Business
		}
		return failure
	case r.Body == nil || r.Body.Format.Kind() == "text": // any bytes may pass as text
		return nil
	}
	if _, err := r.Body.Value(); err != nil && r.to.signsIn { // the parser's words might quote a token
		return value.Technicalf(BadReply, "the reply is not %s", r.Body.Format.Kind())
	} else if err != nil {
		return value.Technicalf(BadReply, "the reply cannot be read: %s", value.AsError(err).Message)
	}
	return nil
}

func isOutage(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout
}

// holds evaluates a condition on a reply. Replies come in many shapes, such as a
// proxy's page, so one that lacks what the condition reads does not meet it.
func holds(condition *eval.Expr, s *eval.Scope) (bool, error) {
	met, err := condition.Bool(s)
	if isAbsence(err) {
		return false, nil
	}
	return met, err
}

func isAbsence(err error) bool {
	return err != nil && slices.Contains([]string{value.WrongRoot, value.WrongType, value.MissingValue}, value.AsError(err).Code)
}

// optional reads an attribute into target, unless it is left out or finds nothing in the reply.
func optional[T any](e *eval.Expr, s *eval.Scope, convert func(value.Value) (T, error), target *T) error {
	if e == nil {
		return nil
	}
	v, err := eval.As(e, s, convert)
	if err == nil {
		*target = v
	} else if isAbsence(err) {
		return nil
	}
	return err
}

// apply lays what the rule says over the plain verdict, which may be nil.
func (rule *Rule) apply(s *eval.Scope, plain *value.Error, hider *strings.Replacer) (*value.Error, error) {
	failure := *cmp.Or(plain, &value.Error{Class: value.Technical, Code: Refused})
	// Policies match on codes, so only one that comes from the reply has secrets hidden.
	asCode := func(v value.Value) (string, error) {
		code, err := value.AsText(v)
		if _, written := rule.Code.Constant(); !written {
			code, failure.CodeIsData = excerpt(hider.Replace(code), maxExcerpt), true
		}
		return code, err
	}
	return &failure, cmp.Or(
		optional(rule.Class, s, value.AsClass, &failure.Class),
		optional(rule.Code, s, asCode, &failure.Code),
		optional(rule.Message, s, value.AsText, &failure.Message),
		optional(rule.RetryAfter, s, asWait, &failure.RetryAfter))
}

// asWait reads a number of seconds, or a length of time.
func asWait(v value.Value) (time.Duration, error) {
	number, err := value.AsNumber(v)
	if err != nil {
		return block.AsDuration(v)
	}
	seconds, _ := strconv.ParseFloat(string(number), 64) // out of range is infinite, and capped below
	return time.Duration(min(max(seconds, 0), math.MaxInt32) * float64(time.Second)), nil
}

// retryAfter reads the header, which gives seconds or a date.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if at, err := http.ParseTime(text); err == nil {
		return max(time.Until(at), 0)
	}
	wait, _ := asWait(value.Text(text)) // anything else asks for no wait
	return wait
}

// finish names the call in an error, adds what policies read, and hides secrets.
func (c *Client) finish(r *Response, verdict *value.Error) *value.Error {
	hide := c.hider(r.to.target).Replace
	var reply string
	// Another host may echo a signed URL in any form, and a token's reply may hold the token.
	if r.to.own && (!r.to.signsIn || r.Status/100 != 2) {
		reply = excerpt(hide(string(r.raw[:min(len(r.raw), 2*MaxQuotedReply)])), MaxQuotedReply)
	}
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.to.name, r.Status, http.StatusText(r.Status)))
	if words := cmp.Or(hide(verdict.Message), excerpt(strings.Join(strings.Fields(reply), " "), maxExcerpt)); words != "" {
		message += ": " + excerpt(words, MaxQuotedReply)
	}
	failure := c.errorf(verdict.Class, verdict.Code, "%s", message).
		With("status", value.Int(r.Status)).With("reply", value.TextOrNull(reply))
	if r.fault != nil {
		failure = failure.With("fault_code", value.Text(r.fault.Code)).With("fault_message", value.Text(hide(r.fault.Message)))
	}
	failure.At, failure.CodeIsData = verdict.At, verdict.CodeIsData
	if failure.Class == value.Technical {
		failure.RetryAfter = min(cmp.Or(verdict.RetryAfter, retryAfter(r.Header)), c.MaxRetryAfter)
		if r.to.own && isOutage(r.Status) {
			failure.Down = c.Address
		}
	}
	return failure
}
