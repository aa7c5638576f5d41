// Package dvm holds domain value maps: the tables that turn one system's codes
// into another's.
package dvm

import (
	"iter"
	"strings"
	"sync"

	"github.com/weirflow/weir/dsl/value"
)

// Limits of one DVM.
const (
	MaxRows       = 5_000_000
	MaxQualifiers = 8
)

// OnMiss says what a look-up gives when no row matches.
type OnMiss string

// The choices of on_miss. The zero OnMiss acts as Fail.
const (
	Fail OnMiss = "fail" // the error dvm_miss
	Null OnMiss = "null"
	Pass OnMiss = "pass" // the source value in one column, and null in the others
)

// Shape is what a dvm block declares.
type Shape struct {
	Columns    []string // if empty, the file's
	Key        string   // "" for a table that is only matched
	Qualifiers []string // the most specific first
	OnMiss     OnMiss
	PassTo     string
	Encoding   string // of a CSV file
	Delimiter  string // of a CSV file; recognised if ""
}

// Table is the rows of a DVM. It is immutable, and safe for concurrent use.
type Table struct {
	shape      Shape
	keys       *value.Keys
	key        int   // the key's position, or -1
	qualifiers []int // their positions, the most specific first
	rows       value.List
	byID       map[string]*value.Object
	indexes    sync.Map // of func() *index, by the columns matched
	origin     origin
	lines      []int // of each row, in a table that was read from a file
}

// Empty makes a table with no rows.
func Empty(shape Shape) *Table {
	t := &Table{shape: shape, keys: value.NewKeys(shape.Columns...), rows: value.List{}, byID: map[string]*value.Object{}}
	if t.key = -1; shape.Key != "" {
		t.key = t.keys.Index(shape.Key)
	}
	for _, name := range shape.Qualifiers {
		if i := t.keys.Index(name); i >= 0 {
			t.qualifiers = append(t.qualifiers, i)
		}
	}
	return t
}

// Shape is the declared shape, with what the file added to it.
func (t *Table) Shape() Shape { return t.shape }

// Rows returns the rows in the file's order, each a *value.Object of value.Text.
// The caller must not change them.
func (t *Table) Rows() value.List { return t.rows }

// Line is where a row, counted from 0, starts in the file that Read read.
func (t *Table) Line(row int) int { return t.lines[row] }

// Lookup finds the row with a key. In a table with qualifiers, that is the row
// whose qualifiers are all blank.
func (t *Table) Lookup(key string) (*value.Object, bool) {
	if t.key < 0 {
		return nil, false
	}
	id := key
	if len(t.qualifiers) > 0 {
		id = string(appendPart(nil, key)) + strings.Repeat("|", len(t.qualifiers))
	}
	if row := t.byID[id]; row != nil && cell(row, t.key) == key {
		return row, true
	}
	return nil, false
}

// Row finds a row by its identity.
func (t *Table) Row(id string) (*value.Object, bool) {
	row, ok := t.byID[id]
	return row, ok
}

// ID is the identity of the row with these cells: its key; with qualifiers, an
// encoding of the key and them; with no key, an encoding of every cell.
func (t *Table) ID(cells map[string]string) string { return t.RowID(t.newRow(nil, cells)) }

// RowID is the identity of a row, as ID describes it.
func (t *Table) RowID(row *value.Object) string {
	var id []byte
	switch {
	case !t.hasKey(row):
		for i := range row.Values {
			id = appendPart(id, cell(row, i))
		}
	case len(t.qualifiers) == 0:
		return cell(row, t.key)
	default:
		id = appendPart(id, cell(row, t.key))
		for _, i := range t.qualifiers {
			id = appendPart(id, cell(row, i))
		}
	}
	return string(id)
}

// hasKey is false of a row whose key is empty, which only a match can find.
func (t *Table) hasKey(row *value.Object) bool { return t.key >= 0 && cell(row, t.key) != "" }

// appendPart adds a cell to a composite key, so that different cells give different keys.
func appendPart(key []byte, part string) []byte {
	for i := range len(part) {
		if part[i] == '|' || part[i] == '\\' {
			key = append(key, '\\')
		}
		key = append(key, part[i])
	}
	return append(key, '|')
}

// add appends a row to a table that is being built, unless one with its identity
// is there already. It returns that one.
func (t *Table) add(row *value.Object) (earlier *value.Object) {
	id := t.RowID(row)
	if earlier = t.byID[id]; earlier == nil {
		t.byID[id] = row
		t.rows = append(t.rows, row)
	}
	return earlier
}

// newRow makes a row of cells, with the others from base, or empty if base is nil.
func (t *Table) newRow(base *value.Object, cells map[string]string) *value.Object {
	row := &value.Object{Keys: t.keys, Values: make([]value.Value, len(t.shape.Columns))}
	for i, column := range t.shape.Columns {
		text, given := cells[column]
		if !given && base != nil {
			text = cell(base, i)
		}
		row.Values[i] = value.Text(text)
	}
	return row
}

func cell(row *value.Object, i int) string { return string(row.Values[i].(value.Text)) }

// Cells returns a row's cells by column.
func Cells(row *value.Object) map[string]string {
	cells := make(map[string]string, row.Len())
	for i, column := range row.Names() {
		cells[column] = cell(row, i)
	}
	return cells
}

func (t *Table) checkColumns(names iter.Seq[string]) error {
	for name := range names {
		if t.keys.Index(name) < 0 {
			return value.Errorf(value.BadArgument, "the DVM has no column %q; it has %s", name, strings.Join(t.shape.Columns, ", "))
		}
	}
	return nil
}

// reserve makes room in a table that is about to be built.
func (t *Table) reserve(rows int) {
	t.rows, t.byID = make(value.List, 0, rows), make(map[string]*value.Object, rows)
}
