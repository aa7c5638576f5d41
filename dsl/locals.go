package dsl

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
)

var localKind = &block.Kind{Keyword: "local"}

// Local is one name of a locals block.
type Local struct {
	block.Decl
	Value value.Value
	// Origins are the declarations from which its value was computed.
	Origins []value.Ref
}

func (m *module) registerLocals(decoder block.Decoder, b *hclsyntax.Block) {
	if len(b.Labels) > 0 || len(b.Body.Blocks) > 0 {
		m.diags.Errorf(b.DefRange(), "Invalid locals block", "A locals block has no label, and holds only name = value pairs.")
	}
	inSourceOrder := func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte }
	for _, attribute := range slices.SortedFunc(maps.Values(b.Body.Attributes), inSourceOrder) {
		m.add(&m.names, &symbol{keyword: "local", label: attribute.Name, at: attribute.NameRange, compute: func(s *symbol) {
			local := &Local{Decl: m.newDecl(localKind, s.label, s.at, append(slices.Clone(m.path), s.label))}
			e := decoder.Compile(attribute.Expr)
			s.binding = bindingOf(decoder, e, false,
				"A local is computed once, when the site loads. For what depends on a message, a DVM's rows or the clock, declare a mapping.")
			local.Value, local.Origins, s.declared = s.binding.Value, e.Origins, []block.Declared{local}
		}})
	}
}
