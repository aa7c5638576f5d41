package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/trigger"
)

var _ = declare[Start](block.Kind{
	Keyword: "start", Effects: block.Remembers,
	Help: "Asks for a run of a job, which begins once this flow has ended well. `weir job run` goes on to it, and otherwise `weir run` starts it.",
	Example: `start {
  flow   = flow.enrich
  params = { region = "north" }
}`,
})

// Start asks for a run of a job.
type Start struct {
	Flow   block.Choice[*dsl.Flow] `weir:"flow,required" help:"The job: a flow with no trigger, or with a schedule."`
	Params *eval.Expr              `weir:"params" help:"An object of its params."`
}

// Check implements block.Checker.
func (s *Start) Check(p block.Problems) {
	(&Call{Flow: s.Flow, Params: s.Params}).Check(p)
	for _, flow := range s.Flow.Options() {
		if flow.Trigger != nil && trigger.ScheduleOf(flow) == nil {
			p.Errorf("flow", "Not a job", "The flow %s is started by its %s trigger.", flow.Path, flow.Trigger.Kind.Keyword)
		}
	}
}

// Run implements executor.Step.
func (s *Start) Run(f *executor.Frame) (*executor.Body, error) {
	flow, err := s.Flow.Pick(f.Scope())
	if err != nil {
		return nil, err
	}
	params, err := s.Params.Object(f.Scope())
	if err == nil {
		job.RequestStart(f, flow, params)
	}
	return nil, err
}
