package flist

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

// field is one line to be written. With neither scalar nor members it is null.
type field struct {
	name, typ, id string
	position      int         // in its list, from 1; 0 if it is in none
	written       string      // a TSTAMP as it was read
	scalar        value.Value // its value,
	members       value.Value // or the Object or Node that holds its fields
}

func (f *field) locate(err error) error {
	if f.position > 0 {
		err = output.At(f.position-1, err)
	}
	return output.In(f.name, err)
}

// describe finds what a value says of its field. Its type and id may stay open.
func describe(v value.Value) (f field, err error) {
	switch v := v.(type) {
	case *value.Node:
		return describeNode(v)
	case *value.Object:
		return describeObject(v)
	case value.List:
		return f, output.Unwritablef("a list needs a field's name")
	}
	f.scalar, err = value.Single(v)
	return f, err
}

func describeNode(n *value.Node) (f field, err error) {
	isField := n.IsField()
	switch {
	case n.Placed != nil:
		f, err = describe(*n.Placed)
	case n.Nil:
	case n.IsLeaf():
		f.scalar = value.Text(n.Text)
	case !isField:
		return f, output.Unwritablef("it is %s of XML; map the fields that are wanted", n.TypeName())
	case n.Text != "":
		return f, output.Unwritablef("it has both text and fields")
	default:
		f.members = n
	}
	if err != nil || !isField {
		return f, err
	}
	for a := n.Attr; a != nil; a = a.Next {
		switch a.Local {
		case "type":
			if f.typ == "" {
				f.typ, f.written = a.Text, a.Tail
			}
		case "id":
			f.id = a.Text
		default:
			return f, output.Unwritablef("a field has only the attributes type and id, not %s", value.Quote(a.Local))
		}
	}
	if holdsFields(f.typ) && f.scalar == value.Text("") {
		f.scalar, f.members = nil, n
	}
	return f, nil
}

var markKeys = []string{"@type", "@id", value.TextKey}

func describeObject(o *value.Object) (f field, err error) {
	text, hasText := o.Lookup(value.TextKey)
	if f, err = describe(text); err == nil && f.members != nil {
		_, err = output.Text(text)
	}
	if err != nil {
		return f, output.In(value.TextKey, err)
	}
	if !hasText || slices.ContainsFunc(o.Names(), func(key string) bool { return !slices.Contains(markKeys, key) }) {
		f.members = o
	}
	for i, mark := range []*string{&f.typ, &f.id} {
		if v := o.Get(markKeys[i]); !value.IsNull(v) {
			if *mark, err = output.Text(v); err != nil {
				return f, output.In(markKeys[i], err)
			}
		}
	}
	return f, nil
}

// membersOf lists the fields of an Object or a Node, with their types and ids.
func membersOf(holder value.Value) ([]field, error) {
	var list fieldList
	switch holder := holder.(type) {
	case *value.Object:
		list = make(fieldList, 0, holder.Len())
		for key, v := range holder.All() {
			if slices.Contains(markKeys, key) {
				continue
			}
			if err := list.add(key, v); err != nil {
				return nil, err
			}
		}
	case *value.Node:
		count := 0
		for child := holder.First; child != nil; child = child.Next {
			count++
		}
		list = make(fieldList, 0, count)
		for child := holder.First; child != nil; child = child.Next {
			if err := list.add(child.Local, child); err != nil {
				return nil, err
			}
		}
	}
	list.complete()
	return list, nil
}

type fieldList []field

func (l *fieldList) add(name string, v value.Value) error {
	items, isList := output.Resolve(v).(value.List)
	if !isList {
		items = value.List{v}
	}
	for i, item := range items {
		f, err := describe(item)
		if f.name = name; isList {
			f.position = i + 1
		}
		if err != nil {
			return f.locate(err)
		}
		if f.scalar != nil || f.members != nil || f.typ != "" {
			*l = append(*l, f)
		}
	}
	return nil
}

// complete chooses the types and ids that were left open. Within a run of
// fields of one name, new ids follow the highest that is taken.
func (l fieldList) complete() {
	for len(l) > 0 {
		length, next := 0, 0
		for ; length < len(l) && l[length].name == l[0].name; length++ {
			if isDigits(l[length].id) {
				id, _ := strconv.Atoi(l[length].id)
				next = max(next, id+1)
			}
		}
		for i := range l[:length] {
			f := &l[i]
			if f.typ == "" {
				f.typ = f.inferType(length > 1 || f.position > 0)
			}
			if f.id == "" {
				f.id = strconv.Itoa(next)
				next++
			}
		}
		l = l[length:]
	}
}

func (f *field) inferType(repeated bool) string {
	switch v := f.scalar.(type) {
	case nil:
		if repeated {
			return typeArray
		}
		return typeSubstruct
	case value.Text:
		return typeStr
	case value.Time:
		return typeTimestamp
	case value.Number:
		// 10.00 is an amount, and keeps its scale. Writing reports an error here.
		if plain, _ := v.Plain(); strings.Contains(plain, ".") {
			return typeDecimal
		}
		return typeInt
	}
	return ""
}
