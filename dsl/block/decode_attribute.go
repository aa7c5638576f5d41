package block

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

func (w *decoding) attributes(selected func(*Field) bool) {
	for _, f := range w.fields {
		if selected(f) {
			w.attribute(f)
		}
	}
}

func (w *decoding) attribute(f *Field) {
	field := w.target.FieldByIndex(f.index)
	written, isWritten := w.syntax.Body.Attributes[f.Name]
	var e *eval.Expr
	switch {
	case isWritten && f.Form == Syntax:
		field.Set(reflect.ValueOf(written.Expr))
		w.present = append(w.present, f.Name)
		return
	case isWritten:
		e = w.seeing(f).Compile(written.Expr)
		if !w.Usable(e, w.secrets || f.secrets) {
			w.failed = true
			return
		}
	}
	// A null is as if nothing were written, except where it is a message's data.
	if e != nil && (!isNull(e) || f.Form == PerMessage && (f.Required || f.nullable)) {
		w.present = append(w.present, f.Name)
	} else if e = f.defaultExpr; f.Required && isWritten {
		w.Errorf(f.Name, "Missing attribute", "%s is needed here, but this is null.", f.Name)
	} else if f.Required && !w.misspelt(f.Name) {
		w.Errorf("", "Missing attribute", "A %s block needs %s. %s", w.syntax.Type, f.Name, f.Help)
	}
	if e != nil {
		w.settings = append(w.settings, Setting{Name: f.Name, Expr: e, Default: e == f.defaultExpr})
		w.assign(f, field, e)
	}
}

// misspelt reports whether an unknown attribute has already been offered this name.
func (w *decoding) misspelt(name string) bool {
	known := w.names(AtLoad, PerMessage, Chosen, Syntax)
	for written := range w.syntax.Body.Attributes {
		if !slices.Contains(known, written) && diag.Nearest(written, known) == name {
			return true
		}
	}
	return false
}

func isNull(e *eval.Expr) bool {
	v, known := e.Constant()
	return known && v == nil
}

func (w *decoding) assign(f *Field, field reflect.Value, e *eval.Expr) {
	known, isKnown := e.Constant()
	var err error
	switch {
	case f.Form == PerMessage:
		field.Set(reflect.ValueOf(e))
	case f.Form == Chosen:
		choice := field.Addr().Interface().(chooser)
		if choice.set(e); isKnown {
			for _, ref := range choice.refsIn(known) {
				err = cmp.Or(err, w.checkRef(f.RefType(), ref))
			}
		} else if !slices.ContainsFunc(e.Refs(), func(ref value.Ref) bool { return w.checkRef(f.RefType(), ref) == nil }) && !readsResults(e) {
			err = errors.New("it takes a declared " + w.Catalog.Describe(f.RefType()) + ". To choose one for each message, index a map of references")
		}
	case e.Unset != "":
	case !isKnown:
		w.needsLoad(e, f.Name)
		w.failed = true
	default:
		err = w.assignKnown(f, field, known)
	}
	if err == nil && isKnown && len(f.OneOf) > 0 {
		if text, _ := value.AsText(known); !slices.Contains(f.OneOf, text) {
			err = errors.New("it must be one of " + strings.Join(f.OneOf, ", ") + ", not " + value.Show(known))
		}
	}
	if err != nil {
		w.Errorf(f.Name, "Invalid value", "For %s: %s", f.Name, e.Cause(err))
	}
}

// readsResults reports whether a reference might reach e by way of an earlier step.
func readsResults(e *eval.Expr) (reads bool) {
	eval.Walk(e.Root, func(n eval.Node) bool {
		switch n := n.(type) {
		case *eval.StepResult, *eval.Unknown:
			reads = true
		case *eval.Name:
			reads = reads || n.Name == "item" || n.Name == "param"
		}
		return true
	})
	return reads
}

func (w *decoding) assignKnown(f *Field, field reflect.Value, known value.Value) error {
	converted, err := converterFor(f.Type)(&w.Decoder, known)
	if err != nil {
		return err
	}
	field.Set(converted.Convert(f.Type))
	if number := reflect.Indirect(field); f.least != nil && number.CanInt() && number.Int() < *f.least {
		return errors.New("it must be at least " + string(value.Int(*f.least)))
	}
	if file, ok := field.Interface().(File); ok {
		w.settings[len(w.settings)-1].File = file
	}
	return nil
}

// Usable reports whether e has no mistake, no misplaced secret, and no variable
// that it cannot do without.
func (d Decoder) Usable(e *eval.Expr, secrets bool) bool {
	switch {
	case e.Invalid:
	case e.Sensitive != nil && !secrets:
		d.Diags.Errorf(*e.Sensitive, "Secret used outside a connection",
			"A sensitive variable may be used only in a connection or the credentials of a trigger, or passed to another sensitive variable.")
	case e.Unset != "" && (!secrets || !d.Offline):
		d.Diags.Errorf(e.Range(), "Variable has no value",
			"Give %[1]s a default, or set it with --var, --var-file or WEIR_VAR_%[1]s.", e.Unset)
	default:
		return true
	}
	return false
}

func (d Decoder) needsLoad(e *eval.Expr, name string) {
	d.Diags.Errorf(e.Range(), "Value not known at load",
		"%s is read once, when the site loads, so it cannot depend on a message, a DVM's rows or the clock.", name)
}

// Known compiles an attribute that must be known at load, and reports whether it is.
func (d Decoder) Known(attribute *hclsyntax.Attribute, secrets bool) (value.Value, bool) {
	e := d.Compile(attribute.Expr)
	if !d.Usable(e, secrets) || e.Unset != "" {
		return nil, false
	}
	v, known := e.Constant()
	if !known {
		d.needsLoad(e, attribute.Name)
	}
	return v, known
}

// Enabled reads a block's `enabled`, and returns the block without it.
func (d Decoder) Enabled(b *hclsyntax.Block, secrets bool) (*hclsyntax.Block, bool) {
	b, attribute := Take(b, "enabled")
	if attribute == nil {
		return b, true
	}
	v, ok := d.Known(attribute, secrets)
	if !ok {
		return b, false
	}
	enabled, err := value.AsBool(v)
	if err != nil {
		d.Diags.Errorf(attribute.Expr.Range(), "Invalid value", "enabled is true or false, but this is %s.", value.TypeName(v))
	}
	return b, enabled
}

// Take returns an attribute, if it is written, and a copy of the block without it.
func Take(b *hclsyntax.Block, name string) (*hclsyntax.Block, *hclsyntax.Attribute) {
	attribute, ok := b.Body.Attributes[name]
	if !ok {
		return b, nil
	}
	rest := Copy(b)
	delete(rest.Body.Attributes, name)
	return rest, attribute
}

// Copy returns a block whose attributes and nested blocks can be removed.
func Copy(b *hclsyntax.Block) *hclsyntax.Block {
	copied, body := *b, *b.Body
	copied.Body, body.Attributes, body.Blocks = &body, maps.Clone(body.Attributes), slices.Clone(body.Blocks)
	return &copied
}
