package value

import (
	"fmt"
	"strings"
	"testing"
)

// element makes a node of its attributes, its children, and a string for its text.
func element(name string, parts ...any) *Node {
	n := &Node{Local: name}
	attributes, children := &n.Attr, &n.First
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			n.Text = part
		case *Namespace:
			n.Space = part
		case *Node:
			if part.Parent = n; part.Kind == Element {
				*children, children = part, &part.Next
			} else {
				*attributes, attributes = part, &part.Next
			}
		}
	}
	return n
}

func attribute(name, text string) *Node { return &Node{Kind: Attribute, Local: name, Text: text} }

func document(root *Node) *Node {
	n := element("", root)
	n.Kind = Document
	return n
}

func order() *Node {
	return document(element("order", attribute("id", "007"),
		element("line", attribute("sku", "A"), element("qty", "5")),
		element("note", "x", &Namespace{URI: "urn:n"}),
		element("line", attribute("sku", "B")),
		&Node{Local: "gone", Nil: true},
	))
}

// path reads steps such as "order line 1 @sku".
func path(steps string) (selectors []Selector) {
	for step := range strings.FieldsSeq(steps) {
		if position, err := AsInt(Text(step)); err == nil {
			selectors = append(selectors, At(position))
		} else {
			selectors = append(selectors, Name(step))
		}
	}
	return selectors
}

func follow(v Value, steps string) (_ Value, err error) {
	for _, step := range path(steps) {
		if v, err = Select(v, &step); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// spell shows a result, or the code and message of its error.
func spell(v any, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case Text:
		return fmt.Sprintf("%q", string(v))
	case List:
		for _, item := range v {
			parts = append(parts, spell(item, nil))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case Nodes:
		return spell(AsList(v))
	case *Object:
		for name, field := range v.All() {
			parts = append(parts, name+"="+spell(field, nil))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case *Node:
		if v.Placed != nil {
			return v.Local + ":" + spell(*v.Placed, nil)
		}
		for _, first := range []*Node{v.Attr, v.First} {
			for member := first; member != nil; member = member.Next {
				parts = append(parts, spell(member, nil))
			}
		}
		if v.Text != "" {
			parts = append(parts, v.Text)
		}
		return v.Local + "(" + strings.Join(parts, " ") + ")"
	}
	return fmt.Sprint(v)
}

// check compares results whole, and errors by how they begin.
func check(t *testing.T, got, want string) {
	t.Helper()
	if got != want && !(strings.Contains(want, ": ") && strings.HasPrefix(got, want)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
