package step

import (
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Repeat](block.Kind{
	Keyword: "repeat",
	Help:    "Runs its steps until a condition holds, for paging and polling. Each turn starts with the body that the last one left.",
	Example: `repeat {
  until = body.page >= 3
  limit = 10
  map { body = { page = try(body.page, 0) + 1 } }
}`,
})

// Repeat reruns steps.
type Repeat struct {
	Until *eval.Expr    `weir:"until,required,after" help:"Whether to stop. It is read after each turn, and sees that turn's steps."`
	Delay time.Duration `weir:"delay" help:"The wait between turns."`
	Limit int           `weir:"limit" default:"1000" min:"1" help:"The most turns. Needing more is the technical error repeat_limit."`
	Steps block.Steps   `weir:"steps,required"`
}

// Run implements executor.Step.
func (s *Repeat) Run(f *executor.Frame) (*executor.Body, error) {
	for turn := range s.Limit {
		if turn > 0 {
			if err := f.Sleep(s.Delay); err != nil {
				return nil, err
			}
		}
		if err := f.Branch(turn, &s.Steps); err != nil {
			return nil, err
		}
		if done, err := s.Until.Bool(f.Scope()); done || err != nil {
			return nil, err
		}
	}
	failure := value.Technicalf("repeat_limit", "the condition still did not hold after %d turns", s.Limit)
	failure.Attempts = 1 // its turns have staged their work, so it cannot start again
	return nil, failure
}

// Shapes implements shape.Shaper.
func (s *Repeat) Shapes(r *shape.Run) shape.Shape {
	r.Forget(s.Steps)
	r.Steps(s.Steps)
	r.Read(s.Until)
	return shape.Unknown
}
