package trigger

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Receive](block.Kind{
	Keyword: "receive",
	Help: "Starts the flow for each HTTP or SOAP request to a path, and answers once what the flow published is durable. " +
		"The path's {names} and the query are the flow's params.",
	Example: `receive {
  path   = "/orders"
  format = "json"
  id     = body.order.id
  bearer { token = var.orders_token }
}`,
})

// Receive takes a flow's messages from callers over HTTP.
type Receive struct {
	Path          string `weir:"path,required" help:"The path on weir's listener. A segment such as {id} matches any, and gives the param of that name."`
	Method        string `weir:"method" default:"POST" oneof:"GET,POST,PUT,PATCH,DELETE" help:"The method."`
	SOAP          string `weir:"soap" oneof:"1.1,1.2" help:"The version of SOAP. The body is then what the envelope holds, and errors are faults."`
	Intake        `weir:",inline"`
	Headers       []string      `weir:"headers" help:"The request's headers that become the message's, under the names as written here. No other does."`
	SOAPHeaders   []string      `weir:"soap_headers" help:"The entries of the SOAP header, by local name, that become headers of the message."`
	IDHeader      string        `weir:"id_header" default:"Idempotency-Key" help:"The header by which a caller marks a repeat. Repeats get the same message id."`
	Reply         bool          `weir:"reply" default:"true" help:"Whether a body that a step replaced is the answer. Otherwise the answer is 202."`
	HandledStatus int           `weir:"handled_status" help:"The status of the answer where the error policy dealt with an error. By default, as for success."`
	Timeout       time.Duration `weir:"timeout" default:"30s" min:"1" help:"How long a request may take to arrive, and then to wait and run. After that it is answered with 503."`
	Concurrency   int           `weir:"concurrency" min:"1" help:"How many requests run at once. By default 64, or one if the flow remembers, so that each sees what the last wrote."`

	Basic      []Password  `weir:"basic,secrets" help:"A user who may call, with basic authentication."`
	Bearer     []Token     `weir:"bearer,secrets" help:"A bearer token that may call."`
	WSSecurity []UserToken `weir:"ws_security,secrets" help:"A user who may call, with the user token of WS-Security."`
	Anonymous  bool        `weir:"allow_anonymous" help:"If true, anyone who can reach the listener may call."`

	nonces nonces
}

// DefaultConcurrency is how many requests run at once in a flow that remembers nothing.
const DefaultConcurrency = 64

// reserved are the first segments of weir's own pages.
var reserved = []string{"healthz", "readyz", "metrics", "console"}

var (
	pathSyntax     = regexp.MustCompile(`^/[\w~:@-][\w.~:@-]*(/([\w~:@-][\w.~:@-]*|\{[A-Za-z_]\w*\}))*$`)
	credentialName = regexp.MustCompile(`(?i)^((proxy-)?authorization|cookie|security)$`)
)

// ReceiveOf returns a flow's receive trigger, or nil.
func ReceiveOf(flow *dsl.Flow) *Receive {
	if flow.Trigger == nil {
		return nil
	}
	receive, _ := flow.Trigger.Impl.(*Receive)
	return receive
}

// Pattern is the trigger's route, as http.ServeMux spells it.
func (r *Receive) Pattern() string { return r.Method + " " + r.Path }

// Check implements block.Checker.
func (r *Receive) Check(p block.Problems) {
	names := r.wildcards()
	switch {
	case !pathSyntax.MatchString(r.Path):
		p.Errorf("path", "Invalid path", `Write a path such as "/orders" or "/orders/{id}/lines". Its first segment is fixed, and it does not end in a slash.`)
	case slices.Contains(reserved, r.segments()[0]):
		p.Errorf("path", "Reserved path", "weir serves /%s itself. Choose another path.", r.segments()[0])
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names):
		p.Errorf("path", "Invalid path", "Each {name} may stand only once.")
	}
	r.checkHeaders(p, "headers", r.Headers...)
	r.checkHeaders(p, "soap_headers", r.SOAPHeaders...)
	if r.IDHeader != "" {
		r.checkHeaders(p, "id_header", r.IDHeader)
	}
	if status := r.HandledStatus; p.Has("handled_status") && (status < 200 || status > 599 || status/100 == 3) {
		p.Errorf("handled_status", "Invalid status", "Write a status of success or of an error, such as 200 or 422.")
	}
	switch guarded := len(r.Basic)+len(r.Bearer)+len(r.WSSecurity) > 0; {
	case !guarded && !r.Anonymous:
		p.Errorf("", "No credentials", "Say who may call, in a basic, bearer or ws_security block. To let anyone, write allow_anonymous = true.")
	case guarded && r.Anonymous:
		p.Errorf("allow_anonymous", "Conflicting attributes", "With allow_anonymous, credentials would guard nothing. Remove one or the other.")
	}
	r.checkSOAP(p)
}

func (r *Receive) checkHeaders(p block.Problems, attribute string, names ...string) {
	for _, name := range names {
		if credentialName.MatchString(name) {
			p.Errorf(attribute, "Credentials in a message", "%s holds credentials, which never become part of a message.", name)
		} else if !httpguts.ValidHeaderFieldName(name) || len(name) > executor.MaxShortText {
			p.Errorf(attribute, "Invalid header", "%q is not a name that a header can have.", name)
		}
	}
}

func (r *Receive) checkSOAP(p block.Problems) {
	if r.SOAP == "" {
		for _, name := range []string{"ws_security", "soap_headers"} {
			if p.Has(name) {
				p.Errorf(name, "Not a SOAP trigger", `%s is for SOAP. Set soap = "1.1" or "1.2".`, name)
			}
		}
		return
	}
	if r.Method != http.MethodPost {
		p.Errorf("method", "Conflicting attributes", "SOAP is always POST. Remove method.")
	}
	if r.Format != nil && r.Format.Kind() != "xml" {
		p.Errorf("format", "Conflicting attributes", "SOAP is always XML. Remove format.")
	}
	r.Format = xml.Format{}
}

// CheckSite implements dsl.SiteChecker.
func (r *Receive) CheckSite(plan *dsl.Plan, flow *dsl.Flow, diags *diag.List) {
	for _, name := range r.wildcards() {
		if labels := flow.ParamLabels(); !slices.Contains(labels, name) {
			diags.Errorf(flow.Trigger.Range, "Unknown param", "The path has {%s}, but the flow declares no param %[1]q.%s", name, diag.Suggest(name, labels))
		}
	}
	for _, earlier := range plan.Flows[:slices.Index(plan.Flows, flow)] {
		if other := ReceiveOf(earlier); other != nil && r.rivals(other) {
			diags.Errorf(flow.Trigger.Range, "Two flows on one path",
				"The flow %s (%s) already receives %s. Choose another path or method.", earlier.Path, diag.At(earlier.Trigger.Range), other.Pattern())
		}
	}
}

// rivals reports whether a request can match both triggers, with neither the more specific.
func (r *Receive) rivals(other *Receive) bool {
	mine, theirs := r.segments(), other.segments()
	if r.Method != other.Method || len(mine) != len(theirs) {
		return false
	}
	var wider, narrower bool
	for i := range mine {
		a, b := isWildcard(mine[i]), isWildcard(theirs[i])
		if !a && !b && mine[i] != theirs[i] {
			return false
		}
		wider, narrower = wider || a && !b, narrower || b && !a
	}
	return wider == narrower
}

func (r *Receive) segments() []string { return strings.Split(strings.TrimPrefix(r.Path, "/"), "/") }

func isWildcard(segment string) bool { return strings.HasPrefix(segment, "{") }

func (r *Receive) wildcards() (names []string) {
	for _, segment := range r.segments() {
		if isWildcard(segment) {
			names = append(names, strings.Trim(segment, "{}"))
		}
	}
	return names
}

// Open implements executor.Opener.
func (r *Receive) Open(f *executor.Frame) error {
	if bodiless := r.Method == http.MethodGet || r.Method == http.MethodDelete; bodiless && r.Format != nil && len(f.Message().Body) == 0 {
		// The body is null, and the format is that of the answer.
		f.Receive(executor.NewBody(nil, r.Format))
		return r.identify(f)
	}
	return r.Intake.Open(f)
}
