package dsl

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/schema"
)

var schemaKind = &block.Kind{
	Keyword: "schema",
	Help:    "What a message looks like. `weir validate` holds paths and mappings to it, and the `validate` step holds messages to it.",
	Example: `schema "order" { file = "schemas/order.xsd" }`,
	New:     func() any { return new(Schema) },
}

// Schema is an XSD or a JSON Schema.
type Schema struct {
	block.Decl
	File block.File `weir:"file,required" help:"An XSD (.xsd) or a JSON Schema (.json)."`

	Loaded *schema.Schema
}

// Check implements block.Checker.
func (s *Schema) Check(p block.Problems) {
	var err error
	if s.Loaded, err = schema.Load(s.File.FS, s.File.Path); err != nil {
		p.Errorf("file", "Cannot load a schema", "%s", diag.Sentence(err.Error()))
	}
}
