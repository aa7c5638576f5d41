package value

import "strings"

// TextKey names an element's own text, in a path and in an object.
const TextKey = "#text"

// Selector is one step of a path: a name, or a position in a list.
type Selector struct {
	Key        string // as written: b, @id, {urn:x}b, #text
	Local      string
	URI        string
	Exact      bool // the namespace must be URI
	Attribute  bool
	Positional bool // Position applies, and nothing else
	Position   int
}

// Name makes the selector for a key.
func Name(key string) Selector {
	s := Selector{Key: key}
	s.Local, s.Attribute = strings.CutPrefix(key, "@")
	if rest, braced := strings.CutPrefix(s.Local, "{"); braced {
		if uri, local, closed := strings.Cut(rest, "}"); closed {
			s.URI, s.Local, s.Exact = uri, local, true
		}
	}
	return s
}

// At makes the selector for a position, counted from 0.
func At(position int) Selector { return Selector{Positional: true, Position: position} }

// Matches reports whether the selector names n.
func (s *Selector) Matches(n *Node) bool {
	return sameName(n.Local, s.Local) && (!s.Exact || n.URI() == s.URI)
}

// sameName is ==. Most siblings of one length differ in their last byte, and a look at that spares a call.
func sameName(a, b string) bool {
	return len(a) == len(b) && (a == "" || a[len(a)-1] == b[len(b)-1]) && a == b
}

// Select takes one step into v. Whatever is not there is null.
func Select(v Value, s *Selector) (Value, error) {
	if s.Positional {
		return selectPosition(v, s.Position)
	}
	switch v := v.(type) {
	case nil:
		return nil, nil
	case *Node:
		return v.selectName(s)
	case *Object:
		return v.Get(s.Key), nil
	case Nodes:
		return nil, v.notSingle()
	case List:
		return nil, Errorf(WrongType, "a list has no field %q; use [*], for, or a position", s.Key)
	}
	return nil, Errorf(WrongType, "%s has no field %q", v.TypeName(), s.Key)
}

func selectPosition(v Value, position int) (Value, error) {
	if nodes, ok := v.(Nodes); ok { // without making a List of them all
		if position < 0 || position >= len(nodes) {
			return nil, nil
		}
		return nodes[position].Value(), nil
	}
	items, err := AsList(v)
	if err != nil || position < 0 || position >= len(items) {
		return nil, err
	}
	return items[position], nil
}

func (n *Node) selectName(s *Selector) (Value, error) {
	first, kind := n.First, Element
	switch {
	case s.Attribute:
		first, kind = n.Attr, Attribute
	case n.Kind == Document && !s.Matches(first):
		return nil, n.wrongRoot(s)
	case s.Key == TextKey && !n.Nil:
		return Text(n.OwnText()), nil
	}
	var one *Node
	var many Nodes
	for child := first; child != nil; child = child.Next {
		switch {
		case len(child.Local) != len(s.Local) || child.Kind != kind || !s.Matches(child):
		case one == nil:
			one = child
		case many == nil:
			many = append(make(Nodes, 0, 8), one, child)
		default:
			many = append(many, child)
		}
	}
	switch {
	case many != nil:
		return many, nil
	case one != nil:
		return one.Value(), nil
	}
	return nil, nil
}

func (n *Node) wrongRoot(s *Selector) error {
	root := n.First.Local
	if s.Exact {
		root = "{" + n.First.URI() + "}" + root
	}
	return Errorf(WrongRoot, "the document's root is <%s>, not <%s>", root, s.Key).
		With("found", Text(root)).With("expected", Text(s.Key))
}

func (ns Nodes) notSingle() error {
	path := ns[0].Parent.Path() + "/" + ns[0].Local
	return Errorf(NotSingle, "%s occurs %d times where one value is needed; use for, [*] or a position", path, len(ns)).
		With("path", Text(path))
}
