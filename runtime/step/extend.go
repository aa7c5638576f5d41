package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Extend](block.Kind{
	Keyword: "extend", Effects: block.ReplacesBody | block.HasResult,
	Help:    "Runs whatever is plugged into an extension point, or else the point's default steps. With neither, it does nothing.",
	Example: `extend { point = extension_point.before_send }`,
})

// Extend runs an extension point.
type Extend struct {
	Point *dsl.ExtensionPoint `weir:"point,required" help:"The extension point."`
}

// Run implements executor.Step.
func (s *Extend) Run(f *executor.Frame) (*executor.Body, error) { return f.Extend(s.Point) }

// Shapes implements shape.Shaper.
func (s *Extend) Shapes(r *shape.Run) shape.Shape { return s.Point.Shapes(r) }
