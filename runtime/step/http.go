package step

import (
	"cmp"
	"net/http"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/web"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[HTTP](block.Kind{
	Keyword: "http", Effects: block.Reaches | block.ReplacesBody | block.HasResult,
	Help: "Calls a REST or SOAP service, by default with a POST of the body, and gives the reply. " +
		"A reply with no content leaves the body as it is, and is null under a label.",
	Example: `http "account" {
  connection = connection.billing
  method     = "GET"
  path       = "/accounts/${body.order.account}"
  query      = { fields = "name,balance" }
}`,
})

// HTTP calls a web service.
type HTTP struct {
	Connection    block.Choice[*connection.HTTP] `weir:"connection,required" help:"The service. To choose for each message, index a map of connections."`
	Method        *eval.Expr                     `weir:"method" default:"\"POST\"" oneof:"GET,HEAD,POST,PUT,PATCH,DELETE,OPTIONS" help:"The method. Only POST, PUT and PATCH send the body unasked."`
	Path          *eval.Expr                     `weir:"path" help:"What is added to the connection's url. It starts with a slash. A value from the message is escaped, and stays within its segment."`
	URL           *eval.Expr                     `weir:"url" help:"A link to follow in place of path, such as one that a reply gave. Another origin gets none of the connection's credentials."`
	Query         *eval.Expr                     `weir:"query" help:"An object of query parameters. A list repeats one, and a null leaves it out."`
	Headers       *eval.Expr                     `weir:"headers" help:"An object of headers. None of the message's are sent unasked."`
	Form          *eval.Expr                     `weir:"form" help:"An object to send as a form, in place of the body."`
	Body          *eval.Expr                     `weir:"body,nullable" help:"What to send, or null for nothing. By default, the body."`
	Format        format.Format                  `weir:"format" help:"How the reply is read, and how the body attribute is written. By default, the connection's."`
	RequestFormat format.Format                  `weir:"request_format" help:"How what is sent is written, where that differs from format or from the body's own."`
	Action        *eval.Expr                     `weir:"action" help:"The SOAP action."`
	SOAPHeader    *eval.Expr                     `weir:"soap_header" help:"An object of elements for the SOAP header."`
	AllowStatus   []int                          `weir:"allow_status" help:"Statuses that are no error beside 2xx, such as [404]."`
	Result        *eval.Expr                     `weir:"result" sees:"response" help:"What the step gives, where that is more than the reply's body: it can read response.status and response.headers."`
	Errors        []web.Rule                     `weir:"error" sees:"response" help:"Says which replies are errors, before the connection's rules do."`
}

// Check implements block.Checker.
func (s *HTTP) Check(p block.Problems) {
	for _, pair := range [][2]string{{"path", "url"}, {"body", "form"}, {"request_format", "form"}} {
		if p.Has(pair[0]) && p.Has(pair[1]) {
			p.Errorf(pair[1], "Conflicting attributes", "Set either %s or %s, not both.", pair[0], pair[1])
		}
	}
	if method, _ := s.Method.Constant(); s.Form != nil && (method == value.Text(http.MethodGet) || method == value.Text(http.MethodHead)) {
		p.Errorf("form", "Conflicting attributes", "Servers ignore the body of a %s. Use query, or POST.", method)
	}
	for _, status := range s.AllowStatus {
		if status < 200 || status > 599 {
			p.Errorf("allow_status", "Invalid status", "%d is not the status of a reply.", status)
		}
	}
	for _, c := range s.Connection.Options() {
		for _, name := range []string{"action", "soap_header"} {
			if p.Has(name) && c.SOAP == "" {
				p.Errorf(name, "Not a SOAP connection", "%s is for SOAP, but the connection %s does not set soap.", name, c.Address())
			}
		}
		for _, name := range []string{"form", "format", "request_format"} {
			if p.Has(name) && c.SOAP != "" {
				p.Errorf(name, "Not for SOAP", "The connection %s speaks SOAP, which is always XML. Remove %s.", c.Address(), name)
			}
		}
	}
	if s.Path != nil {
		checkPath(p, s.Path)
	}
	checkKnown(p, "headers", s.Headers, func(fields *value.Object) error { _, err := web.AsHeader(fields); return err })
	checkKnown(p, "query", s.Query, func(fields *value.Object) error { _, err := web.Encode(fields); return err })
	checkKnown(p, "form", s.Form, func(fields *value.Object) error { _, err := web.Encode(fields); return err })
}

// checkKnown checks an object at load, if it is known by then.
func checkKnown(p block.Problems, name string, e *eval.Expr, check func(*value.Object) error) {
	if e == nil {
		return
	}
	if v, known := e.Constant(); known {
		fields, err := value.AsObject(v)
		if err = cmp.Or(err, check(fields)); err != nil {
			p.Errorf(name, "Invalid value", "For %s: %s", name, e.Cause(err))
		}
	}
}

// Run implements executor.Step.
func (s *HTTP) Run(f *executor.Frame) (*executor.Body, error) {
	call, err := s.prepare(f)
	if err != nil {
		return nil, err
	}
	if added := f.TraceHeaders(call.connection.Address()); len(added) > 0 && call.Header.Get("traceparent") == "" {
		for name, text := range added {
			call.Header.Set(name, text)
		}
	}
	response, err := call.connection.Client().Do(f.Context(), &call.Request, scopeIn(f))
	if err != nil {
		return nil, err
	}
	return s.conclude(f, call, response)
}

// Request implements executor.Caller.
func (s *HTTP) Request(f *executor.Frame) (executor.Request, error) {
	call, err := s.prepare(f)
	if err != nil {
		return executor.Request{}, err
	}
	return executor.Request{Connection: call.connection, Fields: call.fields(), Body: call.body}, nil
}

// Reply implements executor.Caller.
func (s *HTTP) Reply(f *executor.Frame, reply executor.Reply) (*executor.Body, error) {
	call, err := s.prepare(f)
	if err != nil {
		return nil, err
	}
	response, err := call.connection.Client().Mocked(&call.Request, reply)
	if err != nil {
		return nil, err
	}
	return s.conclude(f, call, response)
}

func (s *HTTP) conclude(f *executor.Frame, call *httpCall, response *web.Response) (*executor.Body, error) {
	if err := call.connection.Client().Judge(response, scopeIn(f)); err != nil {
		return nil, err
	}
	if s.Result == nil {
		if response.Status >= http.StatusMultipleChoices && response.Object().Get("body") == nil {
			return nil, nil // an allowed status may come with any page
		}
		return response.Body, nil
	}
	v, err := s.Result.Eval(scopeIn(f)(response.Object()))
	if err != nil {
		return nil, err
	}
	written := f.Body().Format
	if response.Body != nil && response.Body.Format.Kind() != "text" {
		written = response.Body.Format
	}
	return executor.Computed(v, cmp.Or(s.Format, call.connection.Format, written), s.Result), nil
}

// scopeIn lets expressions on a reply see the frame, and `response` too.
func scopeIn(f *executor.Frame) web.Scope {
	return func(response *value.Object) *eval.Scope {
		return &eval.Scope{Env: withResponse{f, response}, OnPath: f.Scope().OnPath}
	}
}

type withResponse struct {
	eval.Env
	response *value.Object
}

func (e withResponse) Lookup(name string) (value.Value, error) {
	if name == "response" {
		return e.response, nil
	}
	return e.Env.Lookup(name)
}
