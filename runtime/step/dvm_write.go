package step

import (
	"maps"
	"slices"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

var _ = declare[DVMWrite](block.Kind{
	Keyword: "dvm_write", Effects: block.HasResult | block.Remembers,
	Help: "Changes a DVM's rows, if the flow ends well. The changes are overrides in the store, as an operator's are, and later messages see them. " +
		"It gives the counts `inserted`, `updated` and `deleted`.",
	Example: `dvm_write {
  dvm           = dvm.country
  rows          = [for c in body.countries : { alpha3 = c.code, alpha2 = c.short }]
  delete_others = true
}`,
})

// DVMWrite edits a DVM.
type DVMWrite struct {
	DVM          *dsl.DVM   `weir:"dvm,required" help:"The DVM."`
	Rows         *eval.Expr `weir:"rows" help:"A list of rows to insert or update, each an object with the key. A cell that is left out or null stays as it is, and is empty in a new row."`
	Delete       *eval.Expr `weir:"delete" help:"A list of rows to delete: their keys, or objects with the cells that identify them."`
	DeleteOthers bool       `weir:"delete_others" help:"Whether every row that is not among rows is deleted. No rows at all is then the error missing_value, and deletes nothing."`
}

// Check implements block.Checker.
func (s *DVMWrite) Check(p block.Problems) {
	if s.Rows == nil && (s.Delete == nil || s.DeleteOthers) {
		p.Errorf("", "Missing attribute", "A dvm_write block needs rows, or else only delete.")
	}
	if s.Rows == nil {
		return
	}
	var rows []eval.Node
	switch list := s.Rows.Root.(type) {
	case *eval.Tuple:
		rows = list.Children()
	case *eval.For:
		rows = []eval.Node{list.Value}
	}
	for _, row := range rows {
		columns, _ := namesOf(&eval.Expr{Root: row})
		for _, column := range columns {
			if !slices.Contains(s.DVM.Columns, column) {
				p.Add(diag.Errorf(row.Where().Range, "Unknown column", "The DVM has no column %q.%s", column, diag.Suggest(column, s.DVM.Columns)))
			}
		}
	}
}

// dvmWriting is one run of the step.
type dvmWriting struct {
	*DVMWrite
	draft                      *dvm.Draft
	given                      map[string]map[string]string // the cells of each of rows, by its identity
	inserted, updated, deleted int
}

// Run implements executor.Step.
func (s *DVMWrite) Run(f *executor.Frame) (*executor.Body, error) {
	w := &dvmWriting{DVMWrite: s, draft: f.DraftOf(s.DVM), given: map[string]map[string]string{}}
	if err := eachRow(f, s.Rows, w.set); err != nil {
		return nil, err
	}
	if err := eachRow(f, s.Delete, w.delete); err != nil {
		return nil, err
	}
	if s.DeleteOthers {
		if len(w.given) == 0 {
			return nil, value.Errorf(value.MissingValue, "there are no rows to write, and delete_others would empty the DVM %s", s.DVM.Name)
		}
		for _, id := range w.draft.IDs() {
			if w.given[id] == nil && w.draft.Delete(id) {
				w.deleted++
			}
		}
	}
	staged := f.Staged()
	staged.DVM = append(staged.DVM, store.DVMEditsOf(s.DVM.Path, "flow "+f.Flow().Name, f.Now(), w.draft.Edits)...)
	return executor.NewBody(value.ObjectOf(
		value.Field{Name: "inserted", Value: value.Int(w.inserted)},
		value.Field{Name: "updated", Value: value.Int(w.updated)},
		value.Field{Name: "deleted", Value: value.Int(w.deleted)},
	), stateFormat), nil
}

func eachRow(f *executor.Frame, list *eval.Expr, visit func(value.Value) error) error {
	if list == nil {
		return nil
	}
	rows, err := list.List(f.Scope())
	for i := 0; i < len(rows) && err == nil; i++ {
		if err := visit(rows[i]); err != nil {
			failure := *value.AsError(err)
			failure.Message = "row " + string(value.Int(i+1)) + ": " + failure.Message
			return failure.Locate(diag.At(list.Range()))
		}
	}
	return err
}

func (w *dvmWriting) set(row value.Value) error {
	cells, err := w.cellsOf(row)
	if err != nil {
		return err
	}
	id := w.draft.ID(cells)
	if earlier := w.given[id]; earlier != nil && !maps.Equal(earlier, cells) {
		return value.Errorf(value.DuplicateKey, "an earlier row has the same key, %s, and other cells", value.Quote(id))
	}
	w.given[id] = cells
	isNew := w.draft.Row(id) == nil
	changed, err := w.draft.Set(id, cells)
	if changed && isNew {
		w.inserted++
	} else if changed {
		w.updated++
	}
	return err
}

func (w *dvmWriting) delete(row value.Value) error {
	if _, isObject := row.(*value.Object); !isObject && w.DVM.Key != "" {
		row = value.ObjectOf(value.Field{Name: w.DVM.Key, Value: row})
	}
	cells, err := w.cellsOf(row)
	if err == nil && w.draft.Delete(w.draft.ID(cells)) {
		w.deleted++
	}
	return err
}

func (w *dvmWriting) cellsOf(row value.Value) (map[string]string, error) {
	fields, err := value.AsObject(row)
	if err != nil {
		return nil, err
	}
	cells := make(map[string]string, fields.Len())
	for column, v := range fields.All() {
		if !slices.Contains(w.DVM.Columns, column) {
			return nil, value.Errorf(value.BadArgument, "the DVM %s has no column %s", w.DVM.Name, value.Quote(column))
		}
		if value.IsNull(v) {
			continue
		}
		if cells[column], err = value.AsText(v); err != nil {
			return nil, err
		}
	}
	if key := w.DVM.Key; key != "" && cells[key] == "" {
		return nil, value.Errorf(value.MissingValue, "it needs a value for the key, %s", key)
	}
	return cells, nil
}
