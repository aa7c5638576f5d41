package step

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/web"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/soap"
)

// httpCall is what an http step sends for one message.
type httpCall struct {
	web.Request
	connection  *connection.HTTP
	query, form *value.Object
	body        *executor.Body // nil for none
}

var (
	readingMethods = []string{http.MethodGet, http.MethodHead}
	sendingMethods = []string{http.MethodPost, http.MethodPut, http.MethodPatch}
	allMethods     = slices.Concat(readingMethods, sendingMethods, []string{http.MethodDelete, http.MethodOptions})
)

func asMethod(v value.Value) (string, error) {
	method, err := value.AsText(v)
	if err == nil && !slices.Contains(allMethods, method) {
		err = value.Errorf(value.BadArgument, "%s is not a method of HTTP", value.Quote(method))
	}
	return method, err
}

func (s *HTTP) prepare(f *executor.Frame) (call *httpCall, err error) {
	scope := f.Scope()
	call = &httpCall{Request: web.Request{Format: s.Format, Rules: s.Errors, Allowed: s.AllowStatus}}
	if call.connection, err = s.Connection.Pick(scope); err != nil {
		return nil, err
	}
	if call.Method, err = eval.As(s.Method, scope, asMethod); err != nil {
		return nil, err
	}
	if call.Path, err = writePath(s.Path, scope); err != nil {
		return nil, err
	}
	if call.URL, err = writeLink(s.URL, scope); err != nil {
		return nil, err
	}
	if call.query, err = s.Query.Object(scope); err != nil {
		return nil, err
	}
	if call.Query, err = web.Encode(call.query); err != nil {
		return nil, err
	}
	headers, err := s.Headers.Object(scope)
	if err != nil {
		return nil, err
	}
	if call.Header, err = web.AsHeader(headers); err != nil {
		return nil, err
	}
	if name := call.connection.IDHeader; name != "" && call.Header.Get(name) == "" && !slices.Contains(readingMethods, call.Method) {
		call.Header.Set(name, f.DerivedID())
	}
	switch {
	case s.Form != nil:
		if call.form, err = s.Form.Object(scope); err == nil {
			err = call.SetForm(call.form)
		}
	case call.connection.SOAP != "":
		err = s.fillEnvelope(f, call)
	default:
		err = s.fillBody(f, call)
	}
	return call, err
}

// bodyToSend is nil where there is none. A body that is passed on keeps its own
// format unless forced; one that the step computes is written as computed.
func (s *HTTP) bodyToSend(f *executor.Frame, method string, forced, computed format.Format) (*executor.Body, error) {
	switch {
	case s.Body == nil && !slices.Contains(sendingMethods, method):
		return nil, nil
	case s.Body == nil || s.Body.IsName("body") || s.Body.IsName("source"):
		return f.BodyOf(s.Body, forced)
	}
	if v, known := s.Body.Constant(); known && v == nil {
		return nil, nil
	}
	v, err := eval.As(s.Body, f.Scope(), func(v value.Value) (value.Value, error) {
		if value.IsNull(v) {
			return nil, value.Errorf(value.MissingValue, "there is no body to send")
		}
		return v, nil
	})
	return executor.Computed(v, cmp.Or(forced, computed, f.Body().Format), s.Body), err
}

func (s *HTTP) fillBody(f *executor.Frame, call *httpCall) (err error) {
	call.body, err = s.bodyToSend(f, call.Method, s.RequestFormat, cmp.Or(s.Format, call.connection.Format))
	if err != nil || call.body == nil {
		return err
	}
	out, err := f.Outgoing(call.body)
	call.SetBody(out.Body, call.body.Format.ContentType())
	// Bytes that are passed on keep what their sender said of them.
	said, invalid := web.AsHeader(value.ObjectOf(value.Field{Name: "Content-Type", Value: value.TextOrNull(out.ContentType)}))
	if kind := call.body.Format.Kind(); invalid == nil && len(said) > 0 && (kind == "text" || kind == web.FormatOf(out.ContentType).Kind()) {
		call.SetBody(out.Body, out.ContentType)
	}
	return err
}

func (s *HTTP) fillEnvelope(f *executor.Frame, call *httpCall) (err error) {
	if call.Action, err = s.Action.OptionalText(f.Scope()); err != nil {
		return err
	}
	entries, err := s.SOAPHeader.Object(f.Scope())
	if err != nil {
		return err
	}
	for name, v := range entries.All() {
		if value.IsNull(v) {
			continue
		}
		if call.SOAPHeader, err = (xml.Format{}).Append(call.SOAPHeader, value.ObjectOf(value.Field{Name: name, Value: v})); err != nil {
			return err
		}
	}
	if slices.Contains(sendingMethods, call.Method) {
		call.Body = []byte{} // even an empty Body has its envelope
	}
	if call.body, err = s.bodyToSend(f, call.Method, nil, xml.Format{}); err != nil || call.body == nil {
		return err
	}
	if call.Body, err = soap.PayloadOf(call.body); err == nil {
		call.body = executor.RawBody(call.Body, xml.Format{})
	}
	return err
}

// fields are the call as a mock reads it.
func (c *httpCall) fields() *value.Object {
	var b value.Builder
	b.Set("method", value.Text(c.Method))
	b.Set("path", value.TextOrNull(c.Path))
	b.Set("url", value.TextOrNull(c.URL))
	b.Set("query", cmp.Or(c.query, value.ObjectOf()))
	b.Set("headers", web.HeaderValue(c.Header))
	b.Set("form", cmp.Or(c.form, value.ObjectOf()))
	b.Set("action", value.TextOrNull(c.Action))
	return b.Object()
}
