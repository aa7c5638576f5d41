package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Switch](block.Kind{
	Keyword: "switch",
	Help:    "Runs the steps of the first case whose condition holds, or else the default. A label can be read after the switch if every branch has it.",
	Example: `switch {
  case {
    when = body.order.total > 1000
    publish { queue = queue.review }
  }
  default {
    publish { queue = queue.target }
  }
}`,
})

// Switch chooses a branch.
type Switch struct {
	Cases []struct {
		When  *eval.Expr  `weir:"when,required" help:"Whether this branch is taken."`
		Steps block.Steps `weir:"steps"`
	} `weir:"case" help:"A branch, with its condition."`
	Default struct {
		Steps block.Steps `weir:"steps"`
	} `weir:"default" help:"The branch for every other message. Write default {} to let those go on unchanged."`
}

// Run implements executor.Step.
func (s *Switch) Run(f *executor.Frame) (*executor.Body, error) {
	for i := range s.Cases {
		taken, err := s.Cases[i].When.Bool(f.Scope())
		if err != nil {
			return nil, err
		}
		if taken {
			return nil, f.Branch(i, &s.Cases[i].Steps)
		}
	}
	return nil, f.Branch(len(s.Cases), &s.Default.Steps)
}

// Shapes implements shape.Shaper.
func (s *Switch) Shapes(r *shape.Run) shape.Shape {
	var branches []shape.Branch
	for _, c := range s.Cases {
		branches = append(branches, shape.Branch{When: c.When, Steps: c.Steps})
	}
	r.Choose(append(branches, shape.Branch{Steps: s.Default.Steps}))
	return shape.Unknown
}
