// Package compare finds where two documents differ in meaning, and lays
// documents out for people to read.
package compare

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
)

// Kind says how a place differs.
type Kind string

// The kinds of Difference.
const (
	Changed Kind = "changed"
	Added   Kind = "added"   // only got has it
	Removed Kind = "removed" // only want has it
)

// Difference is one place where two documents differ.
type Difference struct {
	// Path is like order/line[2]/@sku, with positions counted from 1. It is
	// empty for the whole document.
	Path string
	Kind Kind
	// Old and New show what want and got have there. Text is as it is, but in
	// quotes where it stands against another type.
	Old, New string
}

// Diff compares two values as parsers give them. It ignores prefixes, the
// order of attributes and keys, and indentation; all else counts.
func Diff(want, got value.Value) []Difference {
	var d differ
	d.values(want, got)
	return d.found
}

type differ struct {
	path  []step
	found []Difference
}

// step is a name, a position from 1, or both.
type step struct {
	name     string
	position int
}

func (d *differ) enter(name string, position int) { d.path = append(d.path, step{name, position}) }
func (d *differ) leave()                          { d.path = d.path[:len(d.path)-1] }

func (d *differ) report(kind Kind, before, after string) {
	var path strings.Builder
	for i, s := range d.path {
		if i > 0 && (s.name != "" || s.position == 0) {
			path.WriteByte('/')
		}
		path.WriteString(s.name)
		if s.position > 0 {
			path.WriteString("[" + strconv.Itoa(s.position) + "]")
		}
	}
	d.found = append(d.found, Difference{path.String(), kind, before, after})
}

func (d *differ) values(want, got value.Value) {
	if reflect.TypeOf(want) != reflect.TypeOf(got) {
		d.report(Changed, literal(want), literal(got))
		return
	}
	switch want := want.(type) {
	case *value.Node:
		d.nodes(want, got.(*value.Node))
	case *value.Object:
		d.objects(want, got.(*value.Object))
	case value.List:
		d.lists(want, got.(value.List))
	default:
		if before, after := show(want), show(got); before != after {
			d.report(Changed, before, after)
		}
	}
}

func (d *differ) objects(want, got *value.Object) {
	for key, v := range want.All() {
		d.enter(key, 0)
		if other, ok := got.Lookup(key); ok {
			d.values(v, other)
		} else {
			d.report(Removed, show(v), "")
		}
		d.leave()
	}
	for key, v := range got.All() {
		if _, ok := want.Lookup(key); !ok {
			d.enter(key, 0)
			d.report(Added, "", show(v))
			d.leave()
		}
	}
}

func (d *differ) lists(want, got value.List) {
	for i := range max(len(want), len(got)) {
		d.enter("", i+1)
		switch {
		case i >= len(got):
			d.report(Removed, show(want[i]), "")
		case i >= len(want):
			d.report(Added, "", show(got[i]))
		default:
			d.values(want[i], got[i])
		}
		d.leave()
	}
}

func show(v value.Value) string {
	if text, err := value.AsText(v); err == nil {
		if n, ok := v.(value.Number); ok {
			return string(n) // with its exponent
		}
		return text
	}
	return literal(v)
}

// literal shows a value so that its type is plain to see.
func literal(v value.Value) string {
	if n, ok := v.(*value.Node); ok && n.Kind == value.Element && n.First != nil {
		return "<" + n.Local + ">…</" + n.Local + ">"
	}
	text, err := json.Format{}.Append(nil, v)
	if err != nil {
		return value.TypeName(v)
	}
	return string(text)
}
