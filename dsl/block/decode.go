package block

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

// Decoder fills the structs of kinds from blocks. It is copied as it descends,
// so that names go out of scope again.
type Decoder struct {
	eval.Context
	Catalog Catalog
	// Dir is the folder of the file being decoded.
	Dir File
	// Offline lets connections do without variables that have no value.
	Offline bool

	secrets bool
}

// Binder is implemented by a struct whose expressions take parameters.
type Binder interface{ Parameters() []string }

// Decode fills target, a pointer to the kind's struct, and runs its Check. It
// reports whether the block is free of mistakes.
func (d Decoder) Decode(kind *Kind, b *hclsyntax.Block, target any) ([]Setting, bool) {
	d.secrets = kind.Secrets
	result := d.block(b, reflect.ValueOf(target).Elem())
	return result.settings, !result.failed
}

// decoding is the work on one block.
type decoding struct {
	Decoder
	syntax   *hclsyntax.Block
	target   reflect.Value
	fields   []*Field
	settings []Setting
	present  []string
	// branches holds the labels visible at the end of each nested list of steps.
	branches [][]string
	failed   bool
}

func (d Decoder) block(b *hclsyntax.Block, target reflect.Value) *decoding {
	work := &decoding{Decoder: d, syntax: b, target: target, fields: Fields(target.Type())}
	work.refuseUnknown()
	work.attributes(func(f *Field) bool { return f.Form == AtLoad || f.Form == Syntax })
	if binder, ok := target.Addr().Interface().(Binder); ok {
		work.Params = binder.Parameters()
	}
	work.attributes(func(f *Field) bool { return (f.Form == PerMessage || f.Form == Chosen) && !f.after })
	for _, f := range work.fields {
		switch f.Form {
		case NestedBlock:
			work.nestedBlocks(f)
		case NestedSteps:
			work.nestedSteps(f)
		}
	}
	work.Steps = work.labelsAfter()
	work.attributes(func(f *Field) bool { return f.after })
	if checker, ok := target.Addr().Interface().(Checker); ok && !work.failed {
		checker.Check(work)
	}
	return work
}

// labelsAfter are the labels that have run whichever branch was taken.
func (w *decoding) labelsAfter() []string {
	if len(w.branches) == 0 {
		return w.Steps
	}
	return slices.DeleteFunc(slices.Clone(w.branches[0]), func(label string) bool {
		return slices.ContainsFunc(w.branches, func(branch []string) bool { return !slices.Contains(branch, label) })
	})
}

func (w *decoding) seeing(f *Field) Decoder {
	d := w.Decoder
	d.Names, d.secrets = slices.Concat(d.Names, f.Sees), d.secrets || f.secrets
	return d
}

func (w *decoding) names(forms ...Form) []string {
	var names []string
	for _, f := range w.fields {
		if slices.Contains(forms, f.Form) {
			names = append(names, f.Name)
		}
	}
	return names
}

func (w *decoding) refuseUnknown() {
	attributes, blocks := w.names(AtLoad, PerMessage, Chosen, Syntax), w.names(NestedBlock)
	for name, attribute := range w.syntax.Body.Attributes {
		switch {
		case slices.Contains(attributes, name):
		case slices.Contains(blocks, name):
			w.errorAt(attribute.NameRange, "Unknown attribute", "%s is a block: write %s { … } with no equals sign.", name, name)
		default:
			w.errorAt(attribute.NameRange, "Unknown attribute", "A %s block has no attribute %q.%s", w.syntax.Type, name, diag.Suggest(name, attributes))
		}
	}
	takesSteps := len(w.names(NestedSteps)) > 0
	for _, nested := range w.syntax.Body.Blocks {
		name := nested.Type
		switch {
		case slices.Contains(blocks, name), takesSteps && w.Catalog.Has(StepRole, name):
		case slices.Contains(attributes, name):
			w.errorAt(nested.TypeRange, "Unknown block", "%s is an attribute: write %s = ….", name, name)
		case takesSteps && (w.Catalog.Has(TriggerRole, name) || w.Catalog.Has(InFlow, name)):
			w.errorAt(nested.TypeRange, "Misplaced block", "A %s block belongs directly in a flow.", name)
		case takesSteps:
			known := slices.Concat(blocks, w.Catalog.Keywords(StepRole), w.Catalog.Keywords(TriggerRole), w.Catalog.Keywords(InFlow))
			w.errorAt(nested.TypeRange, "Unknown step", "There is no step called %q.%s", name, diag.Suggest(name, known))
		default:
			w.errorAt(nested.TypeRange, "Unknown block", "A %s block holds no %q block.%s", w.syntax.Type, name, diag.Suggest(name, blocks))
		}
	}
}

func (w *decoding) nestedBlocks(f *Field) {
	field := w.target.FieldByIndex(f.index)
	repeats, count := f.Type.Kind() == reflect.Slice, 0
	for _, nested := range w.syntax.Body.Blocks {
		if nested.Type != f.Name {
			continue
		}
		nested, enabled := w.Enabled(nested, w.secrets || f.secrets)
		if !enabled {
			continue
		}
		if count++; count > 1 && !repeats {
			w.errorAt(nested.DefRange(), "Duplicate block", "A %s block holds only one %s block.", w.syntax.Type, f.Name)
			continue
		}
		target := field
		if repeats {
			field.Set(reflect.Append(field, reflect.Zero(f.Type.Elem())))
			target = field.Index(field.Len() - 1)
		}
		if target.Kind() == reflect.Pointer {
			target.Set(reflect.New(target.Type().Elem()))
			target = target.Elem()
		}
		label := w.nestedLabel(nested, target)
		inner := w.seeing(f).block(nested, target)
		w.settings = append(w.settings, Setting{Name: f.Name, Label: label, Range: nested.DefRange(), Block: inner.settings})
		w.branches = append(w.branches, inner.branches...)
		w.failed = w.failed || inner.failed
	}
	if count > 0 {
		w.present = append(w.present, f.Name)
	} else if f.Required {
		w.errorAt(w.syntax.DefRange(), "Missing block", "A %s block needs a %s block. %s", w.syntax.Type, f.Name, f.Help)
	}
}

func (w *decoding) nestedLabel(b *hclsyntax.Block, target reflect.Value) string {
	fields := Fields(target.Type())
	i := slices.IndexFunc(fields, func(f *Field) bool { return f.Form == BlockLabel })
	switch {
	case i < 0 && len(b.Labels) > 0, len(b.Labels) > 1:
		w.errorAt(b.LabelRanges[len(b.Labels)-1], "Unexpected label", "A %s block does not take this label.", b.Type)
	case len(b.Labels) == 1:
		target.FieldByIndex(fields[i].index).SetString(b.Labels[0])
		return b.Labels[0]
	case i >= 0 && fields[i].Required:
		w.errorAt(b.DefRange(), "Missing label", "A %s block needs a label. %s", b.Type, fields[i].Help)
	}
	return ""
}

func (w *decoding) errorAt(at hcl.Range, summary, detail string, args ...any) {
	w.Add(diag.Errorf(at, summary, detail, args...))
}

// Add implements Problems.
func (w *decoding) Add(diags ...*hcl.Diagnostic) {
	w.Diags.Add(diags...)
	w.failed = w.failed || hcl.Diagnostics(diags).HasErrors()
}

// Errorf implements Problems.
func (w *decoding) Errorf(attribute, summary, detail string, args ...any) {
	w.errorAt(w.Range(attribute), summary, detail, args...)
}

// Range implements Problems.
func (w *decoding) Range(attribute string) hcl.Range {
	if written, ok := w.syntax.Body.Attributes[attribute]; ok {
		return written.Expr.Range()
	}
	return w.syntax.DefRange()
}

// Written implements Problems.
func (w *decoding) Written(attribute string) bool { return w.syntax.Body.Attributes[attribute] != nil }

// Has implements Problems.
func (w *decoding) Has(attribute string) bool { return slices.Contains(w.present, attribute) }
