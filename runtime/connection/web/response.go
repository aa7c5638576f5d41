package web

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/soap"
)

// Response is a reply that has been read.
type Response struct {
	Status int
	Header http.Header
	// Body is nil if the reply has no content. Under SOAP it is the payload.
	Body *executor.Body

	to       *hop
	raw      []byte
	envelope *soap.Envelope
	fault    *soap.Fault
	object   *value.Object
}

// Scope gives the place where expressions about a reply run, with `response` bound.
type Scope func(response *value.Object) *eval.Scope

func (c *Client) formatFor(request *Request) format.Format {
	if c.SOAP != "" && !request.signsIn {
		return xml.Format{}
	}
	return cmp.Or(request.Format, c.Format)
}

func (c *Client) read(h *hop, status int, header http.Header, data []byte) *Response {
	contentType := header.Get("Content-Type")
	kind := cmp.Or(c.formatFor(&h.Request), FormatOf(contentType))
	r := &Response{Status: status, Header: header, to: h, raw: ToUTF8(data, contentType, kind)}
	switch {
	case len(bytes.TrimSpace(data)) == 0 && (h.Method != http.MethodGet || status != http.StatusOK):
		// What a GET found is content even if it is empty; to other methods, nothing is a receipt.
	case c.SOAP == "" || h.signsIn:
		r.Body = executor.RawBody(r.raw, kind)
	default:
		if err := r.unwrap(); err != nil {
			r.Body = executor.UnreadableBody(r.raw, kind, err)
		}
	}
	return r
}

func (r *Response) unwrap() (err error) {
	if r.envelope, err = soap.Unwrap(r.raw); err != nil {
		return err
	}
	r.fault = r.envelope.Fault()
	payload, err := r.envelope.Payload()
	if payload != nil {
		r.Body = executor.RawBody(payload, xml.Format{})
	}
	return err
}

// Mocked is the Response that a mock's reply stands for. Under SOAP the mock may
// leave out the envelope.
func (c *Client) Mocked(request *Request, reply executor.Reply) (*Response, error) {
	header := http.Header{}
	for name, text := range reply.Headers {
		header.Set(name, text)
	}
	if header.Get("Content-Type") == "" {
		header.Set("Content-Type", mockedType(reply))
	}
	body, err := reply.Body(cmp.Or(c.formatFor(request), FormatOf(header.Get("Content-Type"))))
	if err != nil {
		return nil, err
	}
	data, _ := body.Bytes() // it has bytes from the start
	if c.SOAP != "" {
		if payload, err := soap.PayloadOf(body); err == nil {
			data = c.SOAP.Wrap(nil, payload)
		}
	}
	status := cmp.Or(reply.Status, http.StatusOK)
	if reply.Status == 0 && len(data) == 0 {
		status = http.StatusNoContent
	}
	return c.read(&hop{Request: *request, own: true, name: request.name()}, status, header, data), nil
}

// mockedType is the Content-Type that a server would give a mock's body.
func mockedType(reply executor.Reply) string {
	start := bytes.TrimSpace(reply.Raw)
	switch {
	case reply.Value != nil, bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
		return "application/json"
	case bytes.HasPrefix(start, []byte("<")):
		return "application/xml"
	}
	return "text/plain"
}

var (
	responseKeys = value.NewKeys("status", "headers", "body", "soap_header", "fault")
	faultKeys    = value.NewKeys("code", "message", "detail")
)

// Object is the reply as expressions see it. A body that cannot be read is null.
func (r *Response) Object() *value.Object {
	if r.object != nil {
		return r.object
	}
	var body, header, fault value.Value
	if r.Body != nil {
		if parsed, err := r.Body.Value(); err == nil {
			body = parsed
		}
	}
	if r.envelope != nil {
		header = orNull(r.envelope.Header)
	}
	if f := r.fault; f != nil {
		fault = &value.Object{Keys: faultKeys, Values: []value.Value{value.Text(f.Code), value.Text(f.Message), orNull(f.Detail)}}
	}
	r.object = &value.Object{Keys: responseKeys, Values: []value.Value{value.Int(r.Status), HeaderValue(r.Header), body, header, fault}}
	return r.object
}

func orNull(n *value.Node) value.Value {
	if n == nil {
		return nil
	}
	return n
}
