package dsl

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// scope resolves references from one place in a module. It implements eval.Symbols.
type scope struct {
	module *module
	each   *value.Object // nil outside a block with for_each
	flow   *names        // nil outside a flow
}

// MessageFields are the attributes of `message`.
var MessageFields = []string{"id", "correlation_id", "reply_to", "content_type", "headers", "attempt", "business_id"}

var invalid = eval.Binding{Invalid: true}

func (s *scope) Roots() []string {
	roots := slices.Clip(s.module.roots)
	if s.each != nil {
		roots = append(roots, "each")
	}
	if s.flow != nil {
		roots = append(roots, s.module.Catalog.Keywords(block.InFlow)...)
	}
	return roots
}

func (s *scope) Fields(name string) ([]string, bool) {
	switch {
	case name == "message":
		return MessageFields, true
	case name == paramKind.Keyword && s.flow != nil:
		return s.flow.labels(name), true
	}
	return nil, false
}

func (s *scope) Resolve(t hcl.Traversal) (eval.Binding, hcl.Traversal) {
	keyword, m := t.RootName(), s.module
	switch {
	case keyword == "each":
		return eval.Binding{Value: s.each}, t[1:]
	case m.Catalog.Has(block.InFlow, keyword):
		return m.resolve(s.flow, keyword, t, 1)
	}
	return m.resolve(&m.names, keyword, t, 1)
}

// resolve reads the label at position i of a traversal.
func (m *module) resolve(in *names, keyword string, t hcl.Traversal, i int) (eval.Binding, hcl.Traversal) {
	label, named := nameAt(t, i)
	if !named {
		m.diags.Errorf(t.SourceRange(), "Incomplete reference", "Name one, as in %s.<label>.", keyword)
		return invalid, nil
	}
	s, at := in.byKeyword[keyword][label], t[:i+1].SourceRange()
	if s == nil {
		noun := nounFor(keyword)
		m.diags.Errorf(at, "Unknown "+noun, "No %s is labelled %q.%s", noun, label, diag.Suggest(label, in.labels(keyword)))
		return invalid, nil
	}
	if !m.need(s, at) {
		return invalid, nil
	}
	s.markUsed()
	if keyword == bundleKind.Keyword && !s.binding.Invalid {
		return m.enterBundle(s, t, i+1)
	}
	binding := s.binding
	if len(s.declared) == 1 {
		binding.Origin = s.declared[0]
	}
	return binding, t[i+1:]
}

func (s *symbol) markUsed() {
	for _, declared := range s.declared {
		declared.Declaration().Used = true
	}
}

func nameAt(t hcl.Traversal, i int) (string, bool) {
	if i >= len(t) {
		return "", false
	}
	return eval.StepName(t[i])
}

func nounFor(keyword string) string {
	nouns := map[string]string{"var": "variable", "dvm": "DVM", "extension_point": "extension point", "error_policy": "error policy"}
	if noun, ok := nouns[keyword]; ok {
		return noun
	}
	return keyword
}

// enterBundle follows a traversal into a bundle, computing only what it names.
func (m *module) enterBundle(s *symbol, t hcl.Traversal, i int) (eval.Binding, hcl.Traversal) {
	if len(s.instances) == 1 && s.instances[0].key == "" {
		return s.instances[0].module.member(t, i)
	}
	key, _ := nameAt(t, i)
	for _, instance := range s.instances {
		if instance.key == key {
			return instance.module.member(t, i+1)
		}
	}
	return m.contentsOf(s, t.SourceRange()), t[i:]
}

// member reads a nested bundle's label, or a keyword, at position i.
func (m *module) member(t hcl.Traversal, i int) (eval.Binding, hcl.Traversal) {
	name, named := nameAt(t, i)
	switch {
	case m.broken:
		return invalid, nil
	case !named:
		return m.contents(t.SourceRange()), t[i:]
	case m.byKeyword[bundleKind.Keyword][name] != nil:
		return m.resolve(&m.names, bundleKind.Keyword, t, i)
	case slices.Contains(m.roots, name):
		return m.resolve(&m.names, name, t, i+1)
	}
	m.diags.Errorf(t[i].SourceRange(), "Unknown part of a bundle", "The bundle has nothing called %q.%s",
		name, diag.Suggest(name, slices.Concat(m.labels(bundleKind.Keyword), m.roots)))
	return invalid, nil
}

// contentsOf is a whole bundle as a value, for `for` and computed keys.
func (m *module) contentsOf(s *symbol, from hcl.Range) eval.Binding {
	if s.binding.Invalid || s.binding.Value == nil {
		return s.binding
	}
	var byKey value.Builder
	for _, instance := range s.instances {
		contents := instance.module.contents(from)
		if contents.Invalid || instance.key == "" {
			return contents
		}
		byKey.Set(instance.key, contents.Value)
	}
	return eval.Binding{Value: byKey.Object()}
}

// contents holds what a module declares, but not its variables, which may be secret.
func (m *module) contents(from hcl.Range) eval.Binding {
	var contents value.Builder
	for _, s := range m.ordered {
		if s.keyword == "var" || s.keyword == "local" {
			continue
		}
		if !m.need(s, from) || s.binding.Invalid {
			return invalid
		}
		s.markUsed()
		if s.keyword == bundleKind.Keyword {
			contents.Set(s.label, m.contentsOf(s, from).Value)
			continue
		}
		earlier, _ := contents.Lookup(s.keyword)
		siblings, _ := earlier.(*value.Object)
		contents.Set(s.keyword, siblings.With(s.label, s.binding.Value))
	}
	return eval.Binding{Value: contents.Object(), Invalid: m.broken}
}
