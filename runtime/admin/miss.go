package admin

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

// Miss is the look-up behind a dvm_miss error.
type Miss struct {
	DVM *dsl.DVM
	// Column and Code are what was looked for. Cells has them, and any other columns that were matched.
	Column, Code string
	Cells        map[string]string
}

// MissOf returns nil for another kind of error, or if the site no longer has the DVM.
func MissOf(plan *dsl.Plan, e *store.Error) *Miss {
	if e.Code != value.DVMMiss {
		return nil
	}
	miss := &Miss{DVM: missedDVM(plan, e), Column: e.Details["column"], Code: e.Details["value"], Cells: cellsOf(e)}
	if miss.DVM == nil || !slices.Contains(miss.DVM.Columns, miss.Column) {
		return nil
	}
	return miss
}

// missedDVM asks the error's flow where two bundles have a DVM of one name.
func missedDVM(plan *dsl.Plan, e *store.Error) *dsl.DVM {
	name := e.Details["dvm"]
	named := slices.DeleteFunc(slices.Clone(plan.DVMs), func(d *dsl.DVM) bool { return d.Name != name })
	if flow, err := plan.Flow(e.Flow); len(named) > 1 && err == nil {
		named = nil
		flow.Inspect(nil, func(declared block.Declared) {
			if d, ok := declared.(*dsl.DVM); ok && d.Name == name {
				named = append(named, d)
			}
		})
	}
	if len(named) != 1 {
		return nil
	}
	return named[0]
}

// shownField is a field of an object of texts, as value.Show writes it.
var shownField = regexp.MustCompile(`("(?:[^"\\]|\\.)*"|[^\s"]+) = ("(?:[^"\\]|\\.)*")`)

func cellsOf(e *store.Error) map[string]string {
	cells := map[string]string{}
	for _, field := range shownField.FindAllStringSubmatch(e.Details["cells"], -1) {
		column, err := strconv.Unquote(field[1])
		if err != nil {
			column = field[1]
		}
		cells[column], _ = strconv.Unquote(field[2])
	}
	cells[e.Details["column"]] = e.Details["value"]
	return cells
}

// Mended reports whether the look-up would now find a row.
func (m *Miss) Mended() bool {
	columns := slices.Sorted(maps.Keys(m.Cells))
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = m.Cells[column]
	}
	_, found, _ := m.DVM.Live().Table().Match(columns, values, m.Column)
	return found
}

// EachAlike visits the errors of these statuses that missed the same code in the
// same DVM, in any flow, until visit returns false. A job's items are left out: no retry reaches them.
func (m *Miss) EachAlike(ctx context.Context, e *engine.Engine, statuses []store.Status, visit func(id string, miss *Miss) bool) error {
	const page = 250
	filter := store.ErrorFilter{Code: value.DVMMiss, Statuses: statuses, Text: value.Show(value.Text(m.Code))}
	for {
		found, err := e.Store.Errors(ctx, filter, page)
		for i := range found {
			other := MissOf(e.Plan, &found[i])
			alike := other != nil && other.DVM == m.DVM && other.Column == m.Column && other.Code == m.Code && found[i].Queue != ""
			if alike && !visit(found[i].ID, other) {
				return nil
			}
		}
		if len(found) < page {
			return err
		}
		filter.Before = found[page-1].Seq
	}
}

// Retry sends back the errors of EachAlike whose look-up would now find a row.
func (m *Miss) Retry(ctx context.Context, e *engine.Engine, statuses []store.Status, who string) (parked.Result, error) {
	var ids []string
	err := m.EachAlike(ctx, e, statuses, func(id string, other *Miss) bool {
		if other.Mended() {
			ids = append(ids, id)
		}
		return true
	})
	if err != nil || len(ids) == 0 {
		return parked.Result{}, err
	}
	slices.Reverse(ids) // oldest first
	result, err := e.Desk.Retry(ctx, parked.ByID(ids...), nil, who)
	if _, blocked := errors.AsType[*parked.BlockedError](err); blocked {
		err = nil // the result counts them
	}
	return result, err
}
