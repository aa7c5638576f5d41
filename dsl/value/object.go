package value

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// indexFrom is the size at which a hash look-up beats a scan of the names.
const indexFrom = 12

// Keys are the field names of an object, in order. Objects of one shape, such
// as the rows of a table, share them.
type Keys struct {
	names []string
	index map[string]int
	loose bool // index also has each name folded
}

// NewKeys makes the keys for names, which must all differ.
func NewKeys(names ...string) *Keys {
	k := &Keys{names: make([]string, 0, len(names))}
	for _, name := range names {
		k.add(name)
	}
	return k
}

// NewHeadings is NewKeys for the header line of a file, which people retype. A name
// that none is spelt like finds the one that is the same once folded, if only one is.
func NewHeadings(names ...string) *Keys {
	k := &Keys{names: names, index: make(map[string]int, len(names)), loose: true}
	for i, name := range names {
		folded := foldedMark + Fold(name)
		if _, taken := k.index[folded]; taken {
			k.index[folded] = -1
		} else {
			k.index[folded] = i
		}
		k.index[name] = i
	}
	return k
}

// foldedMark keeps folded names apart from real ones: no heading holds a zero byte.
const foldedMark = "\x00"

// Fold is a heading without its case, spaces, _ and -.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '\uFEFF' || r == '\u200B' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (k *Keys) add(name string) {
	k.names = append(k.names, name)
	switch {
	case k.index != nil:
		k.index[name] = len(k.names) - 1
	case len(k.names) == indexFrom:
		k.index = make(map[string]int, cap(k.names))
		for i, n := range k.names {
			k.index[n] = i
		}
	}
}

// Names returns the names in order. The caller must not change them.
func (k *Keys) Names() []string { return k.names }

// Index returns the position of name, or -1.
func (k *Keys) Index(name string) int {
	if k.index == nil {
		return slices.Index(k.names, name)
	}
	if i, ok := k.index[name]; ok {
		return i
	}
	if k.loose {
		if i, ok := k.index[foldedMark+Fold(name)]; ok {
			return i
		}
	}
	return -1
}

// Object is a set of named fields that keeps its order. A nil *Object reads as
// an empty one.
type Object struct {
	Keys   *Keys
	Values []Value // one for each key
}

// Field is one name of an object with its value.
type Field struct {
	Name  string
	Value Value
}

// ObjectOf makes an object. Of two fields with one name, the last one's value
// stands in the first one's place.
func ObjectOf(fields ...Field) *Object {
	var b Builder
	for _, f := range fields {
		b.Set(f.Name, f.Value)
	}
	return b.Object()
}

// TypeName implements Value.
func (*Object) TypeName() string { return "an object" }

// Len is the number of fields.
func (o *Object) Len() int { return len(o.Names()) }

// Names returns the field names in order. The caller must not change them.
func (o *Object) Names() []string {
	if o == nil {
		return nil
	}
	return o.Keys.names
}

// Lookup returns a field, and whether the object has it.
func (o *Object) Lookup(name string) (Value, bool) {
	if o != nil {
		if i := o.Keys.Index(name); i >= 0 {
			return o.Values[i], true
		}
	}
	return nil, false
}

// Get returns a field, or null.
func (o *Object) Get(name string) Value {
	v, _ := o.Lookup(name)
	return v
}

// All yields the fields in order.
func (o *Object) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i, name := range o.Names() {
			if !yield(name, o.Values[i]) {
				return
			}
		}
	}
}

// With returns a copy with one field replaced, or added at the end.
func (o *Object) With(name string, v Value) *Object {
	var b Builder
	b.Grow(o.Len() + 1)
	for n, old := range o.All() {
		b.Set(n, old)
	}
	b.Set(name, v)
	return b.Object()
}

// Builder makes an object whose names are not known in advance. The zero
// Builder is empty and ready.
type Builder struct {
	keys   Keys
	values []Value
}

// Grow makes room for n more fields.
func (b *Builder) Grow(n int) {
	b.keys.names, b.values = slices.Grow(b.keys.names, n), slices.Grow(b.values, n)
}

// Lookup returns a field set so far.
func (b *Builder) Lookup(name string) (Value, bool) {
	if i := b.keys.Index(name); i >= 0 {
		return b.values[i], true
	}
	return nil, false
}

// Set adds a field, or replaces its value in place.
func (b *Builder) Set(name string, v Value) {
	if i := b.keys.Index(name); i >= 0 {
		b.values[i] = v
		return
	}
	b.keys.add(name)
	b.values = append(b.values, v)
}

// Object returns what was built, and leaves the builder empty.
func (b *Builder) Object() *Object {
	both := &struct { // in one allocation
		object Object
		keys   Keys
	}{keys: b.keys}
	both.object, *b = Object{Keys: &both.keys, Values: b.values}, Builder{}
	return &both.object
}
