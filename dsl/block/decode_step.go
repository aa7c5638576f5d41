package block

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
)

func (w *decoding) nestedSteps(f *Field) {
	d := w.seeing(f)
	if d.AllSteps == nil {
		d.AllSteps = map[string]hcl.Range{}
		d.findLabels(w.syntax)
	}
	own := w.names(NestedBlock)
	var steps Steps
	for _, nested := range w.syntax.Body.Blocks {
		if slices.Contains(own, nested.Type) || !d.Catalog.Has(StepRole, nested.Type) {
			continue
		}
		nested, enabled := d.Enabled(nested, false)
		if !enabled {
			continue
		}
		if len(steps) > 0 && steps[len(steps)-1].Kind.Effects&EndsFlow != 0 {
			w.errorAt(nested.DefRange(), "Step is never reached", "The %s step before it ends the flow.", steps[len(steps)-1].Kind.Keyword)
		}
		step, inner := d.step(StepRole, nested)
		steps, d.Steps = append(steps, step), inner.Steps
		if step.Label != "" {
			d.Steps = append(slices.Clip(d.Steps), step.Label)
		}
		w.failed = w.failed || inner.failed
	}
	if len(steps) == 0 && f.Required && !w.failed {
		w.errorAt(w.syntax.DefRange(), "No steps", "A %s block needs at least one step.", w.syntax.Type)
	}
	w.target.FieldByIndex(f.index).Set(reflect.ValueOf(steps))
	w.settings = append(w.settings, Setting{Name: "steps", Steps: steps})
	w.AllSteps = d.AllSteps
	if !f.isolated {
		w.branches = append(w.branches, d.Steps)
	}
}

func (d Decoder) findLabels(b *hclsyntax.Block) {
	for _, nested := range b.Body.Blocks {
		for _, label := range nested.Labels {
			if _, earlier := d.AllSteps[label]; !earlier && d.Catalog.Has(StepRole, nested.Type) {
				d.AllSteps[label] = nested.DefRange()
			}
		}
		d.findLabels(nested)
	}
}

// Trigger decodes a flow's trigger.
func (d Decoder) Trigger(b *hclsyntax.Block) (*Step, bool) {
	step, work := d.step(TriggerRole, b)
	return step, !work.failed
}

func (d Decoder) step(role Role, b *hclsyntax.Block) (*Step, *decoding) {
	kind := d.Catalog.Variants(role, b.Type)[0]
	step := &Step{Kind: kind, Range: b.DefRange(), Impl: kind.New()}
	d.secrets = kind.Secrets
	work := d.block(b, reflect.ValueOf(step.Impl).Elem())
	step.Settings = work.settings
	switch {
	case len(b.Labels) == 0:
		if kind.Effects&NeedsLabel != 0 {
			work.errorAt(step.Range, "Missing label", "A %[1]s step gives its result as step.<label>, so write %[1]s \"<label>\" { … }.", b.Type)
		}
	case len(b.Labels) > 1 || role == TriggerRole:
		work.errorAt(b.LabelRanges[len(b.Labels)-1], "Unexpected label", "A %s block does not take this label.", b.Type)
	case slices.Contains(d.Steps, b.Labels[0]):
		work.errorAt(b.LabelRanges[0], "Duplicate label", "An earlier step is already labelled %q.", b.Labels[0])
	default:
		step.Label = b.Labels[0]
	}
	return step, work
}

// KindOf finds the kind of a declaration, and its label.
func (d Decoder) KindOf(role Role, b *hclsyntax.Block) (kind *Kind, label string) {
	kinds := d.Catalog.Variants(role, b.Type)
	var variants []string
	for _, k := range kinds {
		variants = append(variants, k.Variant)
	}
	switch varied := variants[0] != ""; {
	case varied && len(b.Labels) != 2:
		d.Diags.Errorf(b.DefRange(), "Wrong number of labels", "Write the kind and then a label: %s %q \"<label>\" { … }.", b.Type, variants[0])
	case !varied && len(b.Labels) != 1:
		d.Diags.Errorf(b.DefRange(), "Wrong number of labels", "Write one label: %s \"<label>\" { … }.", b.Type)
	case !varied:
		return kinds[0], b.Labels[0]
	case !slices.Contains(variants, b.Labels[0]):
		d.Diags.Errorf(b.LabelRanges[0], "Unknown kind", "There is no %s of the kind %q.%s", b.Type, b.Labels[0], diag.Suggest(b.Labels[0], variants))
		return nil, b.Labels[1]
	default:
		return kinds[slices.Index(variants, b.Labels[0])], b.Labels[1]
	}
	return nil, ""
}
