package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

var _ = declare[SetState](block.Kind{
	Keyword: "set_state", Effects: block.Remembers,
	Help: "Remembers a value, if the flow ends well. It is kept as JSON would keep it.",
	Example: `set_state {
  state = state.last_seen
  key   = body.read.meter
  value = body.read.quantity
}`,
})

// SetState writes a state.
type SetState struct {
	State *State     `weir:"state,required" help:"The state."`
	Key   *eval.Expr `weir:"key,required" help:"A value, or a list of values."`
	Value *eval.Expr `weir:"value,required" help:"What to remember. Null forgets the key."`
}

// Run implements executor.Step.
func (s *SetState) Run(f *executor.Frame) (*executor.Body, error) {
	key, err := eval.As(s.Key, f.Scope(), AsKey)
	if err != nil {
		return nil, err
	}
	data, err := eval.As(s.Value, f.Scope(), func(v value.Value) ([]byte, error) {
		if value.IsNull(v) {
			return nil, nil
		}
		return stateFormat.Append(nil, v)
	})
	if err != nil {
		return nil, err
	}
	f.Staged().Write(store.StateWrite{State: s.State.Name, Key: key, Value: data, Expires: s.State.Expiry(f.Now())})
	return nil, nil
}
