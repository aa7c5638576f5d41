package dsl

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

var paramKind = &block.Kind{
	Keyword: "param", Role: block.InFlow,
	Help: "An input of one run of a flow, given by `call` or by `weir job run --param`, and read as `param.<label>`.",
	Example: `param "threads" {
  type    = number
  default = 1
}`,
	New: func() any { return new(Param) },
}

// BadParam is the code of the error for a param that is missing or not valid.
const BadParam = "bad_param"

// Param is an input of a flow.
type Param struct {
	block.Decl
	Description string               `weir:"description" help:"What it is for."`
	TypeSyntax  hclsyntax.Expression `weir:"type" help:"As for a variable. By default, any."`
	Default     *eval.Expr           `weir:"default" help:"Its value if none is given, computed for each run. It can read the params before it."`
	Keep        bool                 `weir:"keep" help:"Whether a value given to a job stands for its later runs too."`
	Validations []struct {
		Condition *eval.Expr `weir:"condition,required" help:"What must be true of the value."`
		Message   *eval.Expr `weir:"error_message,required" help:"What to say otherwise."`
	} `weir:"validation" help:"A rule that the value must keep. It is not applied to null."`

	Type Type
	// Optional is set if it has a default, even of null.
	Optional bool
}

// BindParams converts and checks the params given for one run, and adds the
// defaults. publish makes what is bound so far readable as `param` in s.
func (f *Flow) BindParams(given *value.Object, s *eval.Scope, publish func(*value.Object)) error {
	labels := f.ParamLabels()
	for _, name := range given.Names() {
		if !slices.Contains(labels, name) {
			return value.Errorf(BadParam, "the flow %s has no param %q.%s", f.Name, name, diag.Suggest(name, labels))
		}
	}
	bound := &value.Object{Keys: value.NewKeys(labels...), Values: make([]value.Value, len(labels))}
	publish(bound)
	for i, param := range f.Params {
		v, isGiven := given.Lookup(param.Label)
		var err error
		if value.IsNull(v) && param.Default != nil {
			if v, err = param.Default.Eval(s); err != nil {
				return err
			}
		}
		if !isGiven && !param.Optional {
			return param.refuse("it must be given. " + param.Description)
		}
		if bound.Values[i], err = param.Type.Convert(v); err != nil {
			return param.refuse(value.AsError(err).Message)
		}
	}
	for i, param := range f.Params {
		if bound.Values[i] != nil {
			if err := param.validate(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// ParamLabels lists the flow's params.
func (f *Flow) ParamLabels() []string {
	labels := make([]string, len(f.Params))
	for i, param := range f.Params {
		labels[i] = param.Label
	}
	return labels
}

func (p *Param) validate(s *eval.Scope) error {
	for _, rule := range p.Validations {
		holds, err := rule.Condition.Bool(s)
		if err != nil {
			return err
		}
		if !holds {
			message, err := rule.Message.Text(s)
			if err != nil {
				return err
			}
			return p.refuse(message)
		}
	}
	return nil
}

func (p *Param) refuse(cause string) error {
	return value.Errorf(BadParam, "for the param %s: %s", p.Label, cause).With("param", value.Text(p.Label)).Locate(diag.At(p.Range))
}
