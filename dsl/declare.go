package dsl

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
)

// computeBlock decodes a declaration: once, or once for each entry of its for_each.
func (m *module) computeBlock(s *symbol, decoder block.Decoder, kind *block.Kind, b *hclsyntax.Block, path []string) {
	path = append(slices.Clone(path), s.label)
	b, forEach := block.Take(b, "for_each")
	if forEach == nil {
		s.binding.Value = m.declare(s, decoder, kind, b, path, "")
		return
	}
	entries, ok := m.entries(decoder, forEach)
	s.binding.Invalid = !ok
	var declared value.Builder
	outer := *decoder.Symbols.(*scope)
	for key, v := range entries.All() {
		inner := outer
		inner.each = value.ObjectOf(value.Field{Name: "key", Value: value.Text(key)}, value.Field{Name: "value", Value: v})
		decoder.Symbols = &inner
		if ref := m.declare(s, decoder, kind, b, append(slices.Clone(path), key), key); ref != nil {
			declared.Set(key, ref)
		}
	}
	s.binding.Value = declared.Object()
}

// entries reads for_each: a map, or a list of texts that are their own keys.
func (m *module) entries(decoder block.Decoder, forEach *hclsyntax.Attribute) (*value.Object, bool) {
	v, ok := decoder.Known(forEach, false)
	if entries, isMap := v.(*value.Object); isMap || v == nil {
		if _, unnamed := entries.Lookup(""); !unnamed {
			return entries, ok
		}
	}
	items, err := value.AsList(v)
	var entries value.Builder
	for _, item := range items {
		key, _ := value.AsText(item)
		if _, taken := entries.Lookup(key); taken || key == "" {
			break
		}
		entries.Set(key, item)
	}
	result := entries.Object()
	if err != nil || result.Len() < len(items) {
		m.diags.Errorf(forEach.Expr.Range(), "Invalid for_each", "for_each takes a map, or a list of texts that all differ. No key may be empty.")
		return nil, false
	}
	return result, true
}

// declare decodes one instance of a block. It gives null if that is not enabled.
func (m *module) declare(s *symbol, decoder block.Decoder, kind *block.Kind, b *hclsyntax.Block, path []string, key string) value.Value {
	reported := len(m.diags.Diagnostics)
	b, enabled := decoder.Enabled(b, kind.Secrets)
	if !enabled {
		s.binding.Invalid = s.binding.Invalid || len(m.diags.Diagnostics) > reported
		return nil
	}
	declared := kind.New().(block.Declared)
	decl := declared.Declaration()
	*decl = m.newDecl(kind, s.label, s.at, path)
	if key != "" {
		decl.Label += "." + key
	}
	usable := true
	switch declared := declared.(type) {
	case *Bundle:
		var instanceModule *module
		if instanceModule, usable = m.openBundle(declared, decoder, b, path); usable {
			s.instances = append(s.instances, instance{key, instanceModule})
		}
	case *Flow:
		m.decodeFlow(declared, decoder, b, path)
	case *DVM:
		declared.folder, declared.sources, declared.unread = m.dvms, m.plan.Sources, m.NoRows
		decl.Settings, _ = decoder.Decode(kind, b, declared)
		usable = declared.live != nil // a mistake in its rows does not hide those in its uses
	case *Param:
		decl.Settings, _ = decoder.Decode(kind, b, declared)
		declared.Type, usable = parseType(decoder, declared.TypeSyntax)
		_, declared.Optional = b.Body.Attributes["default"]
	default:
		decl.Settings, usable = decoder.Decode(kind, b, declared)
	}
	if !usable {
		s.binding.Invalid = true
		return nil
	}
	s.declared = append(s.declared, declared)
	return declared
}
