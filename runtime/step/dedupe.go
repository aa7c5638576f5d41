package step

import (
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

var _ = declare[Dedupe](block.Kind{
	Keyword: "dedupe", Effects: block.Decides | block.Remembers,
	Help: "Drops a message whose key has been seen. A key is recorded only once its message has gone through, so a failed one can be retried. " +
		"Two messages with one key are told apart only if they do not run at once: keep the flow ordered, or order it by that key.",
	Example: `dedupe { key = body.order.id }`,
})

// Dedupe drops repeats.
type Dedupe struct {
	Key   *eval.Expr    `weir:"key,required" help:"What makes two messages the same: a value, or a list of values."`
	Keep  time.Duration `weir:"keep" default:"7d" help:"How long a key is remembered."`
	State *State        `weir:"state" help:"Where the keys are kept, so that flows can share them. By default, this step has its own."`

	// place tells this step's keys from those of the flow's other dedupe steps.
	place string
}

// Check implements block.Checker.
func (s *Dedupe) Check(block.Problems) {
	s.place = spelling(s.Key.Root)
}

// CheckSite implements dsl.SiteChecker. Keys are kept by their spelling, so that they survive other edits to the flow.
func (s *Dedupe) CheckSite(_ *dsl.Plan, flow *dsl.Flow, diags *diag.List) {
	var alike []*Dedupe
	flow.EachStep(func(step *block.Step) {
		if other, ok := step.Impl.(*Dedupe); ok && other.State == nil && other.place == s.place {
			alike = append(alike, other)
		}
	})
	flow.Inspect(nil, func(declared block.Declared) {
		if called, ok := declared.(*dsl.Flow); ok && called != flow { // which has keys of its own
			called.EachStep(func(step *block.Step) {
				alike = slices.DeleteFunc(alike, func(other *Dedupe) bool { return step.Impl == other })
			})
		}
	})
	if slices.Index(alike, s) > 0 {
		diags.Errorf(s.Key.Range(), "Shared dedupe keys",
			"An earlier dedupe of this flow has the same key, and each would drop what the other has seen. Give this one a state of its own, or give both one to share.")
	}
}

// Run implements executor.Step.
func (s *Dedupe) Run(f *executor.Frame) (*executor.Body, error) {
	key, err := eval.As(s.Key, f.Scope(), AsKey)
	if err != nil {
		return nil, err
	}
	state := "dedupe " + f.Flow().Path + " " + s.place
	if s.State != nil {
		state = s.State.Name
	}
	seen, err := f.GetState(state, key)
	if err != nil {
		return nil, err
	}
	if seen != nil {
		return nil, &executor.Drop{Reason: "a duplicate of " + strings.Join(KeyParts(key), ", ")}
	}
	f.Staged().Write(store.StateWrite{State: state, Key: key, Value: []byte("true"), Expires: f.Now().Add(s.Keep)})
	return nil, nil
}
