package step

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/trigger"
)

// storeConcurrency is the default where nothing outside needs sparing. Reads of the
// store that wait together share a query.
const storeConcurrency = 512

// Check implements block.Checker.
func (s *Aggregate) Check(p block.Problems) {
	if s.Timeout <= 0 {
		p.Errorf("timeout", "Invalid value", "A timeout must be longer than nothing.")
	}
	if s.Keep <= 0 {
		p.Errorf("keep", "Invalid value", "Ids must be kept for some time, or a message that is delivered again would count twice.")
	}
	s.publish = Publish{Queue: s.Queue, Body: s.Body, Format: s.Format, Headers: s.Headers}
	s.closesSeesFirst, s.closesSeesItems = usesName(s.Closes.Root, "first"), usesName(s.Closes.Root, "items")
}

// CheckSite implements dsl.SiteChecker. It orders the flow by the key.
func (s *Aggregate) CheckSite(_ *dsl.Plan, flow *dsl.Flow, diags *diag.List) {
	consume, last := trigger.Of(flow), len(flow.Steps)-1
	if consume == nil || flow.Steps[last].Impl != s {
		diags.Errorf(s.Key.Range(), "Misplaced aggregate",
			"An aggregate is the last step of a flow that consumes a queue, and is in no branch, loop or called flow. Publish to a queue here, and aggregate in a flow of that queue.")
		return
	}
	// The groups are the queue's, so they stay when their flow is renamed.
	s.state = "aggregate " + consume.Queue.Name
	if !consume.Ordered {
		diags.Errorf(s.Key.Range(), "Aggregate needs order", "A flow with an aggregate is ordered by its key. Remove ordered = false.")
		return
	}
	if consume.OrderBy == nil {
		consume.OrderBy = s.Key
	}
	isDefault := func(setting block.Setting) bool { return setting.Name == "concurrency" && setting.Default }
	if flow.Effects&block.Reaches == 0 && slices.ContainsFunc(flow.Trigger.Settings, isDefault) {
		consume.Concurrency = storeConcurrency
	}
	for _, part := range partsOf(consume.OrderBy) {
		switch {
		case !slices.ContainsFunc(partsOf(s.Key), func(own eval.Node) bool { return spelling(own) == spelling(part) }):
			diags.Errorf(s.Key.Range(), "Key differs from order_by",
				"The messages of a group must keep their order. Remove order_by, or make this key a list that includes %s.", part.Where().Source())
		case usesName(part, "step"):
			diags.Errorf(s.Key.Range(), "Key is not known on arrival",
				"The flow is ordered by this key before any step runs, so it cannot read step. Compute it from source or message, with a mapping if it is long.")
		case usesName(part, "body") && replacesBody(flow.Steps[:last]):
			diags.Errorf(s.Key.Range(), "Key is not known on arrival",
				"The flow is ordered by this key before any step runs, and a step may replace the body. Write source in place of body.")
		}
	}
}

// partsOf returns the items of a key that is written as a list, or else the key.
func partsOf(key *eval.Expr) []eval.Node {
	if list, ok := key.Root.(*eval.Tuple); ok {
		return list.Items
	}
	return []eval.Node{key.Root}
}

// spelling is how an expression is written, but for spaces.
func spelling(n eval.Node) string { return strings.Join(strings.Fields(n.Where().Source()), "") }

// usesName reports whether an expression uses a name, which may be step.
func usesName(root eval.Node, name string) (found bool) {
	eval.Walk(root, func(n eval.Node) bool {
		switch n := n.(type) {
		case *eval.Name:
			found = found || n.Name == name
		case *eval.StepResult:
			found = found || name == "step"
		}
		return !found
	})
	return found
}

func replacesBody(steps block.Steps) (replaces bool) {
	block.Inspect([]block.Setting{{Steps: steps}}, func(setting block.Setting) {
		replaces = replaces || slices.ContainsFunc(setting.Steps, func(s *block.Step) bool {
			return s.Label == "" && s.Kind.Effects&block.ReplacesBody != 0
		})
	})
	return replaces
}
