package block

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/eval"
)

// Step is a decoded step or trigger.
type Step struct {
	Kind     *Kind
	Label    string
	Range    hcl.Range
	Settings []Setting
	// Impl is the kind's struct, which runs itself.
	Impl any
}

// Steps run in order.
type Steps []*Step

// Setting is one part of a decoded block, in a form that needs no knowledge of
// its kind: an attribute, a nested block, or the nested steps.
type Setting struct {
	Name string
	// Expr is an attribute's expression. Those read at load are constant.
	Expr *eval.Expr
	// Default is set if the attribute was not written.
	Default bool
	// File is set if the attribute names a file.
	File File

	Label string    // of a nested block
	Range hcl.Range // of a nested block
	Block []Setting // of a nested block
	Steps Steps
}

// Inspect visits settings and all below them, in nested blocks and steps.
func Inspect(settings []Setting, visit func(Setting)) {
	for _, setting := range settings {
		visit(setting)
		Inspect(setting.Block, visit)
		for _, step := range setting.Steps {
			Inspect(step.Settings, visit)
		}
	}
}
