package dsl

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
)

var flowKind = &block.Kind{
	Keyword: "flow",
	Help:    "One trigger, then steps in the order written. A flow with no trigger is started by `call` or by `weir job run`.",
	Example: `flow "relay" {
  consume {
    queue  = queue.requests
    format = "xml"
  }
  publish { queue = queue.target }
}`,
	New: func() any { return new(Flow) },
}

// Flow is a trigger and its steps.
type Flow struct {
	block.Decl
	Name        string       `weir:"name" help:"What operators call it. By default, the label."`
	Description string       `weir:"description" help:"What it does."`
	Policy      *ErrorPolicy `weir:"error_policy" help:"What becomes of a message that fails. By default, technical errors are retried, and then every error parks the message."`
	History     bool         `weir:"history" default:"true" help:"Whether its trips are kept in the history. Its errors always are."`
	Steps       block.Steps  `weir:"steps,required"`

	// Trigger is nil for a flow that is only called or run by hand.
	Trigger *block.Step
	// Declared are the params, outputs and the like beside its steps.
	Declared []block.Declared
	Params   []*Param
	// Effects are those of every step that it can reach.
	Effects block.Effects
}

// flowNames are in scope in every step of a flow.
var flowNames = []string{"body", "source", "message", "run", "param"}

func (m *module) decodeFlow(flow *Flow, decoder block.Decoder, b *hclsyntax.Block, path []string) {
	inner := *decoder.Symbols.(*scope)
	inner.flow = &names{}
	decoder.Symbols, decoder.Names = &inner, flowNames

	rest := block.Copy(b)
	rest.Body.Blocks = nil
	var declarations hclsyntax.Blocks
	var trigger *hclsyntax.Block
	for _, nested := range b.Body.Blocks {
		switch triggers := m.Catalog.Variants(block.TriggerRole, nested.Type); {
		case m.Catalog.Has(block.InFlow, nested.Type):
			declarations = append(declarations, nested)
		case len(triggers) == 0:
			rest.Body.Blocks = append(rest.Body.Blocks, nested)
		case slices.ContainsFunc(rest.Body.Blocks, func(b *hclsyntax.Block) bool { return m.Catalog.Has(block.StepRole, b.Type) }):
			m.diags.Errorf(nested.DefRange(), "Trigger after a step", "A flow's trigger comes before its steps.")
		default:
			decoder.Names = slices.Concat(decoder.Names, triggers[0].Provides)
			if nested, enabled := decoder.Enabled(nested, false); enabled && trigger != nil {
				m.diags.Errorf(nested.DefRange(), "Second trigger", "A flow has one trigger. Put the shared steps in a flow of their own, and call it from two.")
			} else if enabled {
				trigger = nested
			}
		}
	}
	for _, nested := range declarations {
		m.registerBlock(inner.flow, decoder, block.InFlow, nested, path)
	}
	if trigger != nil {
		flow.Trigger, _ = decoder.Trigger(trigger)
	}
	flow.Settings, _ = decoder.Decode(flowKind, rest, flow)
	flow.Name = cmp.Or(flow.Name, flow.Label)
	for _, s := range inner.flow.ordered {
		m.need(s, s.at)
		flow.Declared = append(flow.Declared, s.declared...)
	}
	for _, declared := range flow.Declared {
		if param, ok := declared.(*Param); ok {
			flow.Params = append(flow.Params, param)
		}
	}
}

// Inspect visits every setting that can bear on a run of the flow: its own, and
// those of what it refers to, such as its policy, called flows and the steps at
// its extension points. Each declaration reached is passed to onDeclared, once.
// Either function may be nil.
func (f *Flow) Inspect(onSetting func(block.Setting), onDeclared func(block.Declared)) {
	seen := map[block.Declared]bool{}
	var reach func(block.Declared)
	visit := func(setting block.Setting) {
		if onSetting != nil {
			onSetting(setting)
		}
		if setting.Expr == nil {
			return
		}
		for _, ref := range setting.Expr.Refs() {
			if declared, ok := ref.(block.Declared); ok {
				reach(declared)
			}
		}
	}
	reach = func(declared block.Declared) {
		if seen[declared] {
			return
		}
		if seen[declared] = true; onDeclared != nil {
			onDeclared(declared)
		}
		switch declared := declared.(type) {
		case *ExtensionPoint:
			if declared.Extension != nil {
				reach(declared.Extension)
				return
			}
		case *Flow:
			if declared.Trigger != nil && declared == f {
				block.Inspect(declared.Trigger.Settings, visit)
			}
			for _, inner := range declared.Declared {
				reach(inner)
			}
		}
		block.Inspect(declared.Declaration().Settings, visit)
	}
	reach(f)
}

// EachStep visits every step that a run of the flow can reach.
func (f *Flow) EachStep(visit func(*block.Step)) {
	f.Inspect(func(setting block.Setting) {
		for _, step := range setting.Steps {
			visit(step)
		}
	}, nil)
}
