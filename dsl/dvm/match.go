package dvm

import (
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/dsl/value"
)

// index finds rows by some columns and by every qualifier.
type index struct {
	// sources and qualifiers give each column's place among the values of a match; -1 where it is not given.
	sources, qualifiers []int
	groups              map[string]group
	unqualified         map[string]group // by the sources alone, for a match that names no qualifier
}

// group is the rows that match alike.
type group struct {
	first *value.Object
	// rivals has, for each column, a row that differs from first in it. It is nil for a single row.
	rivals []*value.Object
}

// Match finds the row that has these values in these columns. Where the table has
// qualifiers, a row's must each be the one given or blank, and the row that agrees
// in the most specific wins. A match that names no qualifier prefers a row with
// none, and otherwise takes any.
//
// want is the column that will be read, or "" for the whole row. Matching rows
// that differ in it are the error dvm_ambiguous.
func (t *Table) Match(columns, values []string, want string) (*value.Object, bool, error) {
	x, err := t.index(columns)
	if err != nil {
		return nil, false, err
	}
	g, found := x.find(values)
	for i, rival := range g.rivals {
		if column := t.shape.Columns[i]; rival != nil && (want == "" || want == column) {
			return nil, false, value.Errorf(value.DVMAmbiguous, "rows with %s give two answers for %s: %s and %s",
				describe(columns, values), column, value.Quote(cell(g.first, i)), value.Quote(cell(rival, i)))
		}
	}
	return g.first, found, nil
}

func (x *index) find(values []string) (group, bool) {
	var buffer [128]byte
	source := buffer[:0]
	for _, place := range x.sources {
		source = appendPart(source, values[place])
	}
	// Each bit of blanked is a qualifier, the most specific being the highest.
	for blanked := range 1 << len(x.qualifiers) {
		key := source
		for i, place := range x.qualifiers {
			if place < 0 || blanked>>(len(x.qualifiers)-1-i)&1 == 1 {
				key = appendPart(key, "")
			} else {
				key = appendPart(key, values[place])
			}
		}
		if g, found := x.groups[string(key)]; found {
			return g, true
		}
	}
	g, found := x.unqualified[string(source)]
	return g, found
}

func (t *Table) index(columns []string) (*index, error) {
	var buffer [64]byte
	name := buffer[:0]
	for _, column := range columns {
		name = appendPart(name, column)
	}
	build, ok := t.indexes.Load(string(name))
	if !ok {
		if err := t.checkColumns(slices.Values(columns)); err != nil {
			return nil, err
		}
		columns := slices.Clone(columns)
		build, _ = t.indexes.LoadOrStore(string(name), sync.OnceValue(func() *index { return t.buildIndex(columns) }))
	}
	return build.(func() *index)(), nil
}

func (t *Table) buildIndex(columns []string) *index {
	x := &index{}
	var positions []int
	for place, column := range columns {
		if i := t.keys.Index(column); !slices.Contains(t.qualifiers, i) {
			x.sources, positions = append(x.sources, place), append(positions, i)
		}
	}
	for _, i := range t.qualifiers {
		x.qualifiers = append(x.qualifiers, slices.Index(columns, t.shape.Columns[i]))
	}
	x.groups = t.groupBy(slices.Concat(positions, t.qualifiers))
	if len(t.qualifiers) > 0 && len(x.sources) == len(columns) {
		x.unqualified = t.groupBy(positions)
	}
	return x
}

func (t *Table) groupBy(positions []int) map[string]group {
	groups := make(map[string]group, len(t.rows))
	var key []byte
	for _, v := range t.rows {
		row := v.(*value.Object)
		key = key[:0]
		for _, i := range positions {
			key = appendPart(key, cell(row, i))
		}
		g := groups[string(key)]
		g.add(row)
		groups[string(key)] = g
	}
	return groups
}

func (g *group) add(row *value.Object) {
	if g.first == nil {
		g.first = row
		return
	}
	if g.rivals == nil {
		g.rivals = make([]*value.Object, len(row.Values))
	}
	for i := range row.Values {
		if g.rivals[i] == nil && row.Values[i] != g.first.Values[i] {
			g.rivals[i] = row
		}
	}
}

// Miss is what a look-up in the DVM of that name gives when no row has these
// values in these columns: the error dvm_miss, null, or the row that passes the
// source value on.
func (t *Table) Miss(name string, columns, values []string) (value.Value, error) {
	source := max(0, slices.IndexFunc(columns, func(column string) bool { return !slices.Contains(t.shape.Qualifiers, column) }))
	if len(columns) == 0 {
		return nil, value.Errorf(value.BadArgument, "a match in the DVM %s needs at least one column", name)
	}
	switch t.shape.OnMiss {
	case Null:
		return nil, nil
	case Pass:
		if target := t.passTarget(columns); target >= 0 {
			row := &value.Object{Keys: t.keys, Values: make([]value.Value, len(t.shape.Columns))}
			row.Values[target] = value.Text(values[source])
			return row, nil
		}
	}
	var cells value.Builder
	for i, column := range columns {
		cells.Set(column, value.Text(values[i]))
	}
	return nil, value.Errorf(value.DVMMiss, "the DVM %s has no row with %s", name, describe(columns, values)).
		With("dvm", value.Text(name)).With("column", value.Text(columns[source])).
		With("value", value.Text(values[source])).With("cells", cells.Object())
}

// passTarget is the column that takes a passed value: pass_to, or else the only
// one that is neither matched nor a qualifier, or else the key when the match
// runs backwards from pass_to. It is -1 where that would be a guess.
func (t *Table) passTarget(matched []string) int {
	if t.shape.PassTo != "" && !slices.Contains(matched, t.shape.PassTo) {
		return t.keys.Index(t.shape.PassTo)
	}
	others := slices.DeleteFunc(slices.Clone(t.shape.Columns), func(column string) bool {
		return slices.Contains(matched, column) || slices.Contains(t.shape.Qualifiers, column)
	})
	switch {
	case len(others) == 1:
		return t.keys.Index(others[0])
	case t.shape.PassTo != "" && slices.Contains(others, t.shape.Key):
		return t.key
	}
	return -1
}

func describe(columns, values []string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column + " = " + value.Quote(values[i])
	}
	return strings.Join(parts, " and ")
}
