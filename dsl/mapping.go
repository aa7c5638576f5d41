package dsl

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
)

var mappingKind = &block.Kind{
	Keyword: "mapping",
	Help: "A function of the site's own, called as `mapping::<label>(…)`. It sees its parameters, variables, locals and DVMs. " +
		"One that is passed in a variable is called as `var::<label>(…)`, and gives null if the variable is null.",
	Example: `mapping "full_name" {
  params = ["person"]
  value  = "${person.last}, ${person.first}"
}`,
	New: func() any { return new(Mapping) },
}

// Mapping is a named expression with parameters.
type Mapping struct {
	block.Decl
	Description string     `weir:"description" help:"What it gives."`
	Params      []string   `weir:"params" help:"The names of its parameters."`
	Value       *eval.Expr `weir:"value,required" help:"Its result."`

	function eval.Function
}

// Parameters implements block.Binder.
func (m *Mapping) Parameters() []string { return m.Params }

// Function implements eval.Mapping.
func (m *Mapping) Function() *eval.Function { return &m.function }

// Check implements block.Checker.
func (m *Mapping) Check(p block.Problems) {
	for i, name := range m.Params {
		if !hclsyntax.ValidIdentifier(name) || slices.Contains(m.Params[:i], name) {
			p.Errorf("params", "Invalid parameter", "%q cannot name a parameter: each needs a plain name of its own.", name)
		}
	}
	m.function = eval.Function{Params: m.Params, Body: m.Value}
}
