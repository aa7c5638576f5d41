package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[GetState](block.Kind{
	Keyword: "get_state", Effects: block.HasResult | block.NeedsLabel | block.Remembers,
	Help: "Reads a remembered value, or null. It sees what this message and all earlier ones wrote.",
	Example: `get_state "previous" {
  state = state.last_seen
  key   = body.read.meter
}`,
})

// GetState reads a state.
type GetState struct {
	State *State     `weir:"state,required" help:"The state."`
	Key   *eval.Expr `weir:"key,required" help:"A value, or a list of values."`
}

// Run implements executor.Step.
func (s *GetState) Run(f *executor.Frame) (*executor.Body, error) {
	key, err := eval.As(s.Key, f.Scope(), AsKey)
	if err != nil {
		return nil, err
	}
	data, err := f.GetState(s.State.Name, key)
	if data == nil {
		return nil, err
	}
	return executor.RawBody(data, stateFormat), nil
}
