package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/connection/web"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/soap"
)

// Browsers attach saved passwords by themselves, and can reach a listener on loopback.
var sameSiteOnly = http.NewCrossOriginProtection()

// Read turns a request into the flow's input, or gives the answer that refuses it.
// The input holds no credentials.
func (r *Receive) Read(flow *dsl.Flow, request *http.Request) (executor.Input, *Answer) {
	in := executor.Input{Flow: flow, Message: &broker.Message{Timestamp: time.Now(), Headers: amqp091.Table{}}}
	if sameSiteOnly.Check(request) != nil {
		return in, r.refuse(http.StatusForbidden, soap.Sender, "forbidden", "a page of another site may not call")
	}
	caller := r.callerByHeader(request)
	if caller == "" && len(r.WSSecurity) == 0 {
		return in, r.unauthorized()
	}
	refusal := r.readBody(request, in.Message)
	if refusal == nil && r.SOAP != "" {
		refusal = r.unwrap(in.Message, &caller)
	}
	if refusal == nil {
		refusal = r.readHeaders(request, in.Message)
	}
	if refusal == nil {
		in.Params, refusal = r.readParams(flow, request)
	}
	in.Message.ID = uuid.NewString()
	if key := request.Header.Get(r.IDHeader); key != "" {
		// Two callers may well choose the same key, and one may use it on two resources.
		in.Message.ID = executor.HashID(fmt.Appendf(nil, "%q %q %q %q", r.Method, request.URL.Path, caller, key))
	}
	return in, refusal
}

func (r *Receive) readBody(request *http.Request, m *broker.Message) *Answer {
	if encoding := request.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return r.refuse(http.StatusUnsupportedMediaType, soap.Sender, value.Unparsable, "the body must not be compressed")
	}
	var data []byte
	var err error
	if request.ContentLength <= int64(r.MaxSize) {
		data, err = io.ReadAll(io.LimitReader(request.Body, int64(r.MaxSize)+1))
	}
	switch {
	case max(request.ContentLength, int64(len(data))) > int64(r.MaxSize):
		return r.refuse(http.StatusRequestEntityTooLarge, soap.Sender, value.TooLarge, fmt.Sprintf("the body is larger than %d bytes", r.MaxSize))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return r.refuse(http.StatusRequestTimeout, soap.Receiver, "timeout", "the body did not arrive within "+r.Timeout.String())
	case err != nil:
		return r.refuse(http.StatusBadRequest, soap.Sender, value.Unparsable, "the body is cut short")
	}
	m.Body, m.ContentType = data, request.Header.Get("Content-Type")
	if r.Format != nil {
		m.Body, m.ContentType = web.ToUTF8(data, m.ContentType, r.Format), r.Format.ContentType()
	} else if len(m.ContentType) > executor.MaxShortText || !utf8.ValidString(m.ContentType) {
		m.ContentType = ""
	}
	return nil
}

// unwrap leaves in m what its envelope holds, and names a caller who signed in there.
func (r *Receive) unwrap(m *broker.Message, caller *string) *Answer {
	envelope, err := soap.Unwrap(m.Body)
	if err != nil {
		failure := value.AsError(err)
		return r.refuse(http.StatusBadRequest, soap.Sender, failure.Code, failure.Message)
	}
	if envelope.Version != soap.Version(r.SOAP) {
		return r.refuse(http.StatusBadRequest, soap.WrongVersion, soap.NotEnvelope, "this service speaks SOAP "+r.SOAP)
	}
	if *caller = cmp.Or(*caller, r.callerByToken(envelope.UserToken(), time.Now())); *caller == "" {
		return r.unauthorized()
	}
	return r.empty(envelope, m)
}

// Unwrapped is what the flow would get of a message that holds a whole envelope, such as a
// captured request. No credentials are checked. Any other message is returned as it is.
func (r *Receive) Unwrapped(m *broker.Message) *broker.Message {
	if r.SOAP == "" {
		return m
	}
	envelope, err := soap.Unwrap(m.Body)
	if err != nil || envelope.Version != soap.Version(r.SOAP) {
		return m
	}
	inner := *m
	inner.Headers = amqp091.Table{}
	maps.Copy(inner.Headers, m.Headers)
	if r.empty(envelope, &inner) != nil {
		return m
	}
	return &inner
}

// empty moves an envelope's payload and wanted header entries into m.
func (r *Receive) empty(envelope *soap.Envelope, m *broker.Message) *Answer {
	for entry := range envelope.Entries() {
		switch {
		case slices.Contains(r.SOAPHeaders, entry.Name):
			m.Headers[strings.Clone(entry.Name)] = entry.Text()
		case entry.MustUnderstand && entry.Name != "Security":
			return r.refuse(http.StatusBadRequest, soap.UnknownHeader, "unknown_header", "this service does not read the SOAP header "+entry.Name)
		}
	}
	var err error
	if m.Body, err = envelope.Payload(); err != nil || m.Body == nil {
		return r.refuse(http.StatusBadRequest, soap.Sender, soap.NotEnvelope, "the SOAP Body holds no element that can be read")
	}
	return nil
}

func (r *Receive) readHeaders(request *http.Request, m *broker.Message) *Answer {
	for _, name := range r.Headers {
		if texts := request.Header.Values(name); len(texts) > 0 {
			m.Headers[name] = strings.Join(texts, ", ")
		}
	}
	size := 0
	for name, text := range m.Headers {
		size += len(name) + len(text.(string))
	}
	if size > executor.MaxHeaderBytes {
		return r.refuse(http.StatusRequestHeaderFieldsTooLarge, soap.Sender, value.TooLarge, fmt.Sprintf("the headers are larger than %d bytes", executor.MaxHeaderBytes))
	}
	return nil
}

// readParams gives the query and the path's wildcards as text, and a repeated name as a list.
func (r *Receive) readParams(flow *dsl.Flow, request *http.Request) (*value.Object, *Answer) {
	refuse := func(message string) *Answer {
		return r.refuse(http.StatusBadRequest, soap.Sender, dsl.BadParam, message)
	}
	given, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return nil, refuse("the query cannot be read")
	}
	for _, name := range r.wildcards() {
		if given.Has(name) {
			return nil, refuse(name + " is part of the path, and cannot be in the query too")
		}
		given.Set(name, request.PathValue(name))
	}
	var params value.Builder
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var items value.List
		for _, text := range given[name] {
			if !utf8.ValidString(text) {
				return nil, refuse("the param " + value.Quote(name) + " is not UTF-8")
			}
			items = append(items, value.Text(text))
		}
		if len(items) == 1 && !takesList(flow, name, items) {
			params.Set(name, items[0])
		} else {
			params.Set(name, items)
		}
	}
	return params.Object(), nil
}

// takesList reports whether a param takes one item only as a list of one.
func takesList(flow *dsl.Flow, name string, one value.List) bool {
	i := slices.Index(flow.ParamLabels(), name)
	if i < 0 {
		return false
	}
	_, asText := flow.Params[i].Type.Convert(one[0])
	_, asList := flow.Params[i].Type.Convert(one)
	return asText != nil && asList == nil
}
