package dsl

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

var variableKind = &block.Kind{
	Keyword: "variable",
	Help:    "What differs between environments, or between uses of a bundle. It is read as `var.<label>`.",
	Example: `variable "division" {
  type    = string
  default = "CA"
  validation {
    condition     = strlen(var.division) == 2
    error_message = "A division has two letters."
  }
}`,
	New: func() any { return new(Variable) },
}

// Variable is an input of a site or a bundle.
type Variable struct {
	block.Decl
	Description string               `weir:"description" help:"What it is for."`
	TypeSyntax  hclsyntax.Expression `weir:"type" help:"string, number, bool, time, any, list(T), map(T), object({ a = T, b = optional(T, default) }), or the keyword of a block to refer to, such as queue or mapping. By default, any."`
	Default     hclsyntax.Expression `weir:"default" help:"Its value if none, or null, is given. Without a default, it must be given."`
	Sensitive   bool                 `weir:"sensitive" help:"A secret may be used only in a connection or the credentials of a trigger, or passed to another sensitive variable, and is never shown."`
	Validations []struct {
		Condition hclsyntax.Expression `weir:"condition,required" help:"What must be true of the value."`
		Message   string               `weir:"error_message,required" help:"What to say otherwise."`
	} `weir:"validation" help:"A rule that the value must keep."`

	Type Type
	// Value is null for a sensitive variable, so that no plan can show it.
	Value value.Value
	// Unset is set if it has no value.
	Unset bool
	// Origins are the declarations from which its value was computed.
	Origins []value.Ref
}

// input is where a variable's value comes from.
type input struct {
	at   *hcl.Range // nil for the command line and the environment
	from string     // what to call it then
	read func(*Variable) *eval.Expr
}

func (m *module) computeVariable(s *symbol, decoder block.Decoder, b *hclsyntax.Block) {
	v := &Variable{Decl: m.newDecl(variableKind, s.label, s.at, append(slices.Clone(m.path), s.label))}
	s.binding = invalid
	var ok bool
	if v.Settings, ok = decoder.Decode(variableKind, b, v); !ok {
		return
	}
	if m.caller != nil && slices.Contains(bundleAttributes, s.label) {
		m.diags.Errorf(s.at, "Reserved name", "%s is an attribute of every bundle block, so no bundle could set this variable.", s.label)
		return
	}
	if v.Type, ok = parseType(decoder, v.TypeSyntax); !ok {
		return
	}
	given, isGiven := m.inputs[s.label]
	binding := eval.Binding{Unset: s.label}
	if isGiven {
		binding = m.readInput(decoder, v, given)
	}
	if v.Default != nil && (!isGiven || binding == eval.Binding{} || binding == eval.Binding{Sensitive: true}) {
		at := v.Default.Range()
		given = input{at: &at, read: func(*Variable) *eval.Expr { return decoder.Compile(v.Default) }}
		binding = m.readInput(decoder, v, given)
	} else if !isGiven && m.caller != nil {
		m.diags.Errorf(*m.caller, "Missing variable", "The bundle needs %s, which has no default. %s", s.label, v.Description)
		binding = invalid
	}
	binding.Sensitive, v.Unset = v.Sensitive, binding.Unset != ""
	if !v.Sensitive {
		v.Value = binding.Value
	}
	// The rules read the variable, so it counts as computed from here on.
	s.binding, s.done = binding, true
	if !binding.Invalid && binding.Unset == "" {
		m.validate(decoder, v, given)
	}
	s.declared = []block.Declared{v}
}

func (m *module) readInput(decoder block.Decoder, v *Variable, given input) eval.Binding {
	e := given.read(v)
	v.Origins = e.Origins
	binding := bindingOf(decoder, e, v.Sensitive, "A variable's value is computed once, when the site loads.")
	if binding.Invalid || binding.Unset != "" {
		return binding
	}
	converted, err := v.Type.Convert(binding.Value)
	if err == nil {
		return eval.Binding{Value: converted}
	}
	cause := e.Cause(err)
	if v.Sensitive {
		cause = "it is not of the type " + v.Type.String() + "."
	}
	m.refuseValue(v, given, cause)
	return invalid
}

func (m *module) validate(decoder block.Decoder, v *Variable, given input) {
	for _, rule := range v.Validations {
		binding := bindingOf(decoder, decoder.Compile(rule.Condition), true, "A variable's rule is checked once, when the site loads.")
		if binding.Invalid || binding.Unset != "" {
			continue
		}
		if holds, err := value.AsBool(binding.Value); err != nil {
			m.diags.Errorf(rule.Condition.Range(), "Invalid value", "A condition is true or false, but this is %s.", value.TypeName(binding.Value))
		} else if !holds {
			m.refuseValue(v, given, diag.Sentence(rule.Message))
		}
	}
}

// refuseValue points at the value, unless the line would show a secret.
func (m *module) refuseValue(v *Variable, given input, cause string) {
	at, origin := v.Range, ""
	switch {
	case given.at == nil:
		origin = ", from " + given.from
	case v.Sensitive:
		origin = ", from " + diag.At(*given.at)
	default:
		at = *given.at
	}
	m.diags.Errorf(at, "Invalid value for a variable", "For %s%s: %s", v.Label, origin, cause)
}

// bindingOf reads an expression that must be known at load. A variable with no
// value is passed on, to be reported where it is needed.
func bindingOf(decoder block.Decoder, e *eval.Expr, secrets bool, why string) eval.Binding {
	complete := *e
	complete.Unset = ""
	if !decoder.Usable(&complete, secrets) {
		return invalid
	}
	v, known := e.Constant()
	if !known && e.Unset == "" {
		decoder.Diags.Errorf(e.Range(), "Value not known at load", "%s", why)
		return invalid
	}
	return eval.Binding{Value: v, Unset: e.Unset}
}
