package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Filter](block.Kind{
	Keyword: "filter", Effects: block.Decides,
	Help:    "Drops the message unless a condition holds. Drops are counted, and logged with their id. In a loop, it drops only that turn.",
	Example: `filter { keep = body.order.status != "DRAFT" }`,
})

// Filter drops messages.
type Filter struct {
	Keep *eval.Expr `weir:"keep,required" help:"Whether the message goes on."`
}

// Run implements executor.Step.
func (s *Filter) Run(f *executor.Frame) (*executor.Body, error) {
	keep, err := s.Keep.Bool(f.Scope())
	if err == nil && !keep {
		err = &executor.Drop{Reason: "the filter at " + diag.At(s.Keep.Range())}
	}
	return nil, err
}

// Shapes implements shape.Shaper.
func (s *Filter) Shapes(r *shape.Run) shape.Shape {
	r.Gate(s.Keep, true)
	return shape.Unknown
}
