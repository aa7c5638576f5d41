package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// Symbols resolves what a site declares.
type Symbols interface {
	// Roots are the names with which a reference may start: var, queue.
	Roots() []string
	// Resolve reads the leading steps of a traversal whose root is one of Roots.
	// It reports its own mistakes.
	Resolve(t hcl.Traversal) (b Binding, rest hcl.Traversal)
	// Fields lists the fields of a name such as message, if they are fixed.
	Fields(name string) ([]string, bool)
}

// NoSymbols is for expressions outside any site, such as a variable's value.
type NoSymbols struct{}

// Roots implements Symbols.
func (NoSymbols) Roots() []string { return nil }

// Resolve implements Symbols.
func (NoSymbols) Resolve(hcl.Traversal) (Binding, hcl.Traversal) { return Binding{Invalid: true}, nil }

// Fields implements Symbols.
func (NoSymbols) Fields(string) ([]string, bool) { return nil, false }

// Binding is what a reference stands for.
type Binding struct {
	Value     value.Value
	Sensitive bool
	Unset     string // the variable that has no value
	Invalid   bool   // a mistake has been reported
	// Origin is the declaration named, if there is just one.
	Origin value.Ref
}

// whereNamesExist explains the names that are in scope only in some places.
var whereNamesExist = map[string]string{
	"body":     "in the steps of a flow; a mapping takes it as a parameter",
	"source":   "in the steps of a flow; a mapping takes it as a parameter",
	"message":  "in the steps of a flow; a mapping takes it as a parameter",
	"param":    "in a flow that declares a param",
	"each":     "in a block with for_each",
	"item":     "inside a for_each step",
	"items":    "in the body of an aggregate",
	"error":    "in the business and technical steps of an error policy",
	"response": "in an http connection's rules and an http step",
}

// StepName is the name that a step of a traversal spells, as .name or ["name"].
func StepName(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name, true
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString(), true
		}
	}
	return "", false
}

func (c *compiler) reference(t hcl.Traversal) Node { return c.traverse(c.root(t)) }

// root compiles the start of a traversal, and returns the steps that are left.
func (c *compiler) root(t hcl.Traversal) (Node, hcl.Traversal) {
	name, at := t.RootName(), t[0].SourceRange()
	if n, ok := c.findLocal(local{name: name}, at); ok {
		return n, t[1:]
	}
	switch {
	case slices.Contains(c.Names, name):
		return c.name(t), t[1:]
	case name == "step" && c.AllSteps != nil:
		return c.stepResult(t)
	case slices.Contains(c.Symbols.Roots(), name):
		return c.symbol(t)
	}
	if where, ok := whereNamesExist[name]; ok {
		return c.errorf(at, "Name not in scope", "%s exists only %s.", name, where), nil
	}
	hint := " To subtract, put spaces around the minus."
	if !strings.Contains(name, "-") {
		known := slices.Concat(c.Names, c.Symbols.Roots())
		for _, l := range c.locals {
			known = append(known, l.name)
		}
		if hint = diag.Suggest(name, known); hint == "" && len(t) == 1 {
			hint = " If it is text, put it in quotes."
		}
	}
	return c.errorf(at, "Unknown name", "Nothing is called %q here.%s", name, hint), nil
}

func (c *compiler) name(t hcl.Traversal) Node {
	name := t.RootName()
	if fields, fixed := c.Symbols.Fields(name); fixed && len(t) > 1 {
		if field, ok := StepName(t[1]); ok && !slices.Contains(fields, field) {
			return c.errorf(t[1].SourceRange(), "Unknown attribute", "%s has no attribute %q.%s", name, field, diag.Suggest(field, fields))
		}
	}
	return &Name{leaf{c.place(t[0].SourceRange())}, name}
}

func (c *compiler) stepResult(t hcl.Traversal) (Node, hcl.Traversal) {
	if len(t) < 2 {
		return c.errorf(t.SourceRange(), "Incomplete reference", "Name the step, as in step.<label>."), nil
	}
	label, _ := StepName(t[1])
	at := t[:2].SourceRange()
	if slices.Contains(c.Steps, label) {
		return &StepResult{leaf{c.place(at)}, label}, t[2:]
	}
	if declared, exists := c.AllSteps[label]; exists {
		return c.errorf(at, "Step has not run",
			"The step %q (line %d) has not run at this point. It comes later, or is inside a loop or a branch that may not be taken.",
			label, declared.Start.Line), nil
	}
	return c.errorf(at, "Unknown step", "No step here has the label %q.%s", label, diag.Suggest(label, slices.Sorted(maps.Keys(c.AllSteps)))), nil
}

func (c *compiler) symbol(t hcl.Traversal) (Node, hcl.Traversal) {
	binding, rest := c.Symbols.Resolve(t)
	at := t[:len(t)-len(rest)].SourceRange()
	if binding.Sensitive && c.result.Sensitive == nil {
		c.result.Sensitive = &at
	}
	if binding.Origin != nil {
		c.result.Origins = append(c.result.Origins, binding.Origin)
	}
	switch {
	case binding.Invalid:
		return c.invalid(at), nil
	case binding.Unset != "":
		c.result.Unset = binding.Unset
		return &Unknown{leaf{c.place(at)}}, nil
	}
	return &Const{leaf{c.place(at)}, binding.Value}, rest
}
