package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[If](block.Kind{
	Keyword: "if",
	Help:    "Runs its steps where a condition holds. Every message then goes on, with the body that they left. Their labels cannot be read after it.",
	Example: `if {
  when = body.order.total > 1000
  publish { queue = queue.review }
}`,
})

// If runs steps for some messages.
type If struct {
	When  *eval.Expr  `weir:"when,required" help:"Whether the steps run."`
	Steps block.Steps `weir:"steps,required,isolated"`
}

// Run implements executor.Step.
func (s *If) Run(f *executor.Frame) (*executor.Body, error) {
	if holds, err := s.When.Bool(f.Scope()); !holds || err != nil {
		return nil, err
	}
	return nil, f.Branch(0, &s.Steps)
}
