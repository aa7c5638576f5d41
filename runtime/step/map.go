package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Map](block.Kind{
	Keyword: "map", Effects: block.ReplacesBody | block.HasResult | block.OnlyComputes,
	Help:    "Computes a new body or, with a label, a value for later steps.",
	Example: `map { body = { order = { id = required(body.request.id), total = sum(body.request.line[*].amount) } } }`,
})

// Map computes a body.
type Map struct {
	Body   *eval.Expr    `weir:"body,required" help:"The new body."`
	Format format.Format `weir:"format" help:"How it is written. By default, in the body's own format."`
	Schema *dsl.Schema   `weir:"schema" help:"What the new body must look like. weir validate holds the expression to it."`
}

// Run implements executor.Step.
func (m *Map) Run(f *executor.Frame) (*executor.Body, error) { return f.BodyOf(m.Body, m.Format) }

// Shapes implements shape.Shaper.
func (m *Map) Shapes(r *shape.Run) shape.Shape {
	if m.Schema == nil {
		return r.Of(m.Body)
	}
	return r.Hold(r.Of(m.Body), m.Schema.Described())
}
