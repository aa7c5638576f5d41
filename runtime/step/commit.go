package step

import (
	"slices"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Commit](block.Kind{
	Keyword: "commit", Effects: block.Remembers,
	Help: "In a job, makes what this flow has remembered and published so far take effect now, even if a later step fails. " +
		"Put it before a step that cannot be taken back, such as `transfer`, where the next run must know what may have been sent.",
	Example: `commit {}`,
})

// Commit makes a flow's staged work take effect before the flow ends.
type Commit struct{}

// CheckSite implements dsl.SiteChecker.
func (*Commit) CheckSite(plan *dsl.Plan, flow *dsl.Flow, diags *diag.List) {
	flow.EachStep(func(step *block.Step) {
		holds := func(f *dsl.Flow) bool { return slices.Contains(f.Steps, step) }
		if _, commits := step.Impl.(*Commit); commits && !slices.ContainsFunc(plan.Flows, holds) {
			diags.Errorf(step.Range, "Misplaced commit", "A commit step stands directly in a flow, not inside another step.")
		}
	})
}

// Run implements executor.Step.
func (*Commit) Run(f *executor.Frame) (*executor.Body, error) {
	switch {
	case f.Mocked():
		return nil, nil
	case f.Job() == nil:
		return nil, value.Errorf(value.BadArgument, "only a job can commit: a message's work takes effect all at once")
	case f.Work().Database() != nil:
		return nil, value.Errorf(value.BadArgument, "a commit step cannot follow sql statements that are not yet committed, or the state would get ahead of them")
	}
	return nil, f.Job().Commit(f.Staged())
}
