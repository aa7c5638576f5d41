package step

import (
	"slices"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Call](block.Kind{
	Keyword: "call", Effects: block.ReplacesBody | block.HasResult,
	Help: "Runs another flow's steps, and gives the body that they leave. If that flow drops the message, or its own policy handles an error, " +
		"a labelled call gives null and an unlabelled one ends the caller too.",
	Example: `call {
  flow   = flow.enrich
  params = { region = body.order.region }
}`,
})

// Call runs another flow.
type Call struct {
	Flow   block.Choice[*dsl.Flow] `weir:"flow,required" help:"The flow to run."`
	Body   *eval.Expr              `weir:"body" help:"The body that it starts with. By default, this flow's."`
	Params *eval.Expr              `weir:"params" help:"An object of its params."`
}

// Check implements block.Checker.
func (s *Call) Check(p block.Problems) {
	given, known := namesOf(s.Params)
	if !known {
		return
	}
	for _, flow := range s.Flow.Options() {
		for _, name := range given {
			if labels := flow.ParamLabels(); !slices.Contains(labels, name) {
				p.Errorf("params", "Unknown param", "The flow %s has no param %q.%s", flow.Path, name, diag.Suggest(name, labels))
			}
		}
		for _, param := range flow.Params {
			if !param.Optional && !slices.Contains(given, param.Label) {
				p.Errorf("params", "Missing param", "The flow %s needs the param %s.", flow.Path, param.Label)
			}
		}
	}
}

// namesOf returns the names of the object that e gives, if they are known at load.
func namesOf(e *eval.Expr) (names []string, known bool) {
	if e == nil {
		return nil, true
	}
	if object, ok := e.Root.(*eval.Object); ok && object.Keys != nil {
		return object.Keys.Names(), true
	}
	v, _ := e.Constant()
	object, ok := v.(*value.Object)
	return object.Names(), ok
}

// Run implements executor.Step.
func (s *Call) Run(f *executor.Frame) (*executor.Body, error) {
	flow, err := s.Flow.Pick(f.Scope())
	if err != nil {
		return nil, err
	}
	body, err := f.BodyOf(s.Body, nil)
	if err != nil {
		return nil, err
	}
	params, err := s.Params.Object(f.Scope())
	if err != nil {
		return nil, err
	}
	return f.Call(flow, body, params)
}

// Shapes implements shape.Shaper.
func (s *Call) Shapes(r *shape.Run) shape.Shape {
	r.Read(s.Flow.Expr)
	body, params := r.Body(), r.Of(s.Params)
	if s.Body != nil {
		body = r.Of(s.Body)
	}
	flows := s.Flow.Options()
	if s.Flow.IsFixed() {
		callee := r.Apart(body, body)
		callee.SetParams(params, flows[0].ParamsTakenAsGiven())
		return flows[0].Shapes(callee)
	}
	for _, flow := range flows {
		flow.Shapes(r.Apart(shape.Unknown, shape.Unknown)) // the choice may go by the body's shape
	}
	return shape.Unknown
}
