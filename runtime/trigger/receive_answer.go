package trigger

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/soap"
)

// Answer is what a caller is told.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

func newAnswer(status int, contentType string, body []byte) *Answer {
	header := http.Header{"Cache-Control": {"no-store"}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
		// The listener also serves the console, so no answer may act as a page.
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	}
	return &Answer{status, header, body}
}

// Answer is the answer to a run that was not interrupted. It fails if the body
// that the run left cannot be written.
func (r *Receive) Answer(outcome *executor.Outcome) (*Answer, error) {
	status := 0
	switch outcome.Status {
	case executor.Failed:
		return r.failure(outcome.Error), nil
	case executor.Handled:
		status = r.HandledStatus
	}
	if !r.Reply || !outcome.Replaced {
		return newAnswer(cmp.Or(status, http.StatusAccepted), "", nil), nil
	}
	status = cmp.Or(status, http.StatusOK)
	if version := soap.Version(r.SOAP); version != "" {
		payload, err := soap.PayloadOf(outcome.Body)
		return newAnswer(status, version.ContentType(), version.Wrap(nil, payload)), err
	}
	data, err := outcome.Body.Bytes()
	return newAnswer(status, outcome.Body.Format.ContentType(), data), err
}

func (r *Receive) failure(failure *value.Error) *Answer {
	if failure.Class == value.Technical {
		return r.Unavailable()
	}
	status := http.StatusUnprocessableEntity
	if failure.Code == value.Unparsable || failure.Code == dsl.BadParam {
		status = http.StatusBadRequest
	}
	return r.refuse(status, soap.Sender, failure.Code, failure.Message)
}

// Unavailable asks the caller to try again. The cause is for operators, not for callers.
func (r *Receive) Unavailable() *Answer {
	answer := r.refuse(http.StatusServiceUnavailable, soap.Receiver, "unavailable", "the request cannot be processed now; send it again later")
	answer.Header.Set("Retry-After", "5")
	return answer
}

func (r *Receive) unauthorized() *Answer {
	answer := r.refuse(http.StatusUnauthorized, soap.Credentials, "unauthorized", "the credentials are missing or wrong")
	if len(r.Basic) > 0 {
		answer.Header.Add("WWW-Authenticate", `Basic realm="weir flows", charset="UTF-8"`)
	}
	if len(r.Bearer) > 0 {
		answer.Header.Add("WWW-Authenticate", `Bearer realm="weir flows"`)
	}
	if len(r.Basic)+len(r.Bearer) == 0 {
		answer.Status = faultStatus(soap.Version(r.SOAP), soap.Credentials) // a 401 must name a scheme of HTTP
	}
	return answer
}

// refuse is an error as JSON or, under SOAP, as a fault.
func (r *Receive) refuse(status int, blame soap.Blame, code, message string) *Answer {
	message = strings.ToValidUTF8(message, "\uFFFD")
	if version := soap.Version(r.SOAP); version != "" {
		if status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
			status = faultStatus(version, blame)
		}
		return newAnswer(status, version.ContentType(), version.Fault(blame, code, message))
	}
	failure := value.ObjectOf(value.Field{Name: "code", Value: value.Text(code)}, value.Field{Name: "message", Value: value.Text(message)})
	body, _ := json.Format{}.Append(nil, value.ObjectOf(value.Field{Name: "error", Value: failure})) // any text can be written
	return newAnswer(status, json.Format{}.ContentType(), body)
}

// faultStatus is the status at which SOAP's clients look for a fault.
func faultStatus(version soap.Version, blame soap.Blame) int {
	if version == soap.V12 && (blame == soap.Sender || blame == soap.Credentials) {
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
