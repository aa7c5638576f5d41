package shape

import (
	"slices"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format/flat"
)

// HoldRecords reports the fields of a record, or of a list of them, for which a file has no column.
func (r *Run) HoldRecords(s Shape, layout flat.Types) {
	if len(layout) == 0 {
		return
	}
	for _, record := range s.each(spread).alternatives() {
		if layout[0].Name == "" {
			r.holdColumns(record, layout[0])
			continue
		}
		for _, typed := range builtFields(record) {
			if at := slices.IndexFunc(layout, func(t *flat.Shape) bool { return t.Name == typed.name }); at >= 0 {
				for _, fields := range typed.shape.alternatives() {
					r.holdColumns(fields, layout[at])
				}
			} else {
				r.diags.Errorf(*typed.at, "Unknown record type", "The format has no record %q.%s", typed.name, diag.Suggest(typed.name, layout.Names()))
			}
		}
	}
}

func (r *Run) holdColumns(record Shape, to *flat.Shape) {
	for _, f := range builtFields(record) {
		if to.Keys.Index(f.name) < 0 {
			r.diags.Errorf(*f.at, "Unknown field", "The format has no place for %q.%s", f.name, diag.Suggest(f.name, to.Keys.Names()))
		}
	}
}

// builtFields are those of a constructor that can be pointed at.
func builtFields(s Shape) []field {
	built, ok := s.unfold().form.(*object)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(built.fields), func(f field) bool { return f.at == nil })
}
