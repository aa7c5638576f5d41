package value

import (
	"slices"
	"strings"
)

// Set returns root with v at the place that path names, changed or added. It
// copies only what leads to that place, and never changes root.
func Set(root Value, path []Selector, v Value) (Value, error) {
	if v, err := Single(v); err != nil || len(path) == 0 {
		return v, err
	}
	switch root := root.(type) {
	case *Node:
		return root.set(path, v)
	case Nodes:
		return nil, root.notSingle()
	}
	old, err := Select(root, &path[0])
	if err != nil {
		return nil, err
	}
	changed, err := Set(old, path[1:], v)
	if err != nil {
		return nil, err
	}
	if !path[0].Positional {
		object, _ := root.(*Object) // or null, which reads as empty
		return object.With(path[0].Key, changed), nil
	}
	items, _ := root.(List)
	position := path[0].Position
	if err := checkPosition(position, len(items)); err != nil {
		return nil, err
	}
	return slices.Concat(items[:position], List{changed}, items[min(position+1, len(items)):]), nil
}

// checkPosition allows an item that is there, and the one after the last.
func checkPosition(position, count int) error {
	if position < 0 || position > count {
		return Errorf(BadArgument, "position %d cannot be set where there are %d items; the next is [%[2]d]", position, count)
	}
	return nil
}

// set returns a copy of n with a place below it changed. The nodes that the
// copy shares keep their old Parent, which serves as well: it has the same
// place and the same namespaces.
func (n *Node) set(path []Selector, v Value) (Value, error) {
	changed, err := n.edited(path, v)
	if changed == nil {
		return nil, err
	}
	return changed, nil
}

// edited returns n with v at path, which may be n itself. Nil is no element.
func (n *Node) edited(path []Selector, v Value) (*Node, error) {
	if len(path) == 0 {
		return n.replaced(v)
	}
	switch step := &path[0]; {
	case n.Placed != nil:
		return n.editedPlaced(path, v)
	case step.Positional: // one element is also a list of one
		if step.Position != 0 {
			return nil, Errorf(BadArgument, "position %d cannot be set in a single element", step.Position)
		}
		return n.edited(path[1:], v)
	case n.Kind == Attribute || n.Kind != Element && (step.Attribute || step.Key == TextKey):
		return nil, Errorf(WrongType, "%s has no %q; name an element first", n.TypeName(), step.Key)
	case n.Kind == Document && !step.Matches(n.First):
		return nil, n.wrongRoot(step)
	case (step.Attribute || step.Key == TextKey) && len(path) > 1:
		return nil, Errorf(WrongType, "%s is text, and has no parts to set", step.Key)
	case step.Key == TextKey:
		return n.withOwnText(v)
	}
	return n.withMember(path, v)
}

// replaced returns n with v as its content.
func (n *Node) replaced(v Value) (*Node, error) {
	if items, ok := v.(List); IsNull(v) || ok && len(items) == 0 {
		return nil, nil
	}
	changed := *n
	changed.First, changed.Text = nil, ""
	changed.clearNil()
	text, err := AsText(v)
	if object, ok := n.Value().(*Object); ok && err == nil {
		v = attributesOf(object).With(TextKey, v)
	}
	switch {
	case err != nil && n.Kind == Attribute:
		return nil, err
	case err != nil || n.Placed != nil:
		changed.Placed = &v
	default:
		changed.Text = text
	}
	return &changed, nil
}

func attributesOf(o *Object) *Object {
	var b Builder
	for key, v := range o.All() {
		if Name(key).Attribute {
			b.Set(key, v)
		}
	}
	return b.Object()
}

func (n *Node) editedPlaced(path []Selector, v Value) (*Node, error) {
	content := *n.Placed
	if _, isList := content.(List); path[0].Positional && path[0].Position == 0 && !isList {
		return n.edited(path[1:], v)
	}
	if _, err := AsText(content); err == nil {
		content = ObjectOf(Field{TextKey, content})
	}
	content, err := Set(content, path, v)
	if err != nil {
		return nil, err
	}
	changed := *n
	changed.Placed = &content
	return &changed, nil
}

// withOwnText replaces the text directly inside n, and keeps its children.
func (n *Node) withOwnText(v Value) (*Node, error) {
	changed := *n
	changed.Text = ""
	if !IsNull(v) {
		text, err := AsText(v)
		if err != nil {
			return nil, err
		}
		changed.Text = text
		changed.clearNil()
	}
	for link := &changed.First; *link != nil; link = &(*link).Next {
		child := **link
		child.Parent, child.Tail = &changed, ""
		*link = &child
	}
	return &changed, nil
}

// withMember edits, adds or removes the child or attribute that path starts with.
func (n *Node) withMember(path []Selector, v Value) (*Node, error) {
	step, rest := &path[0], path[1:]
	changed := *n
	chain, kind := &changed.First, Element
	if step.Attribute {
		chain, kind = &changed.Attr, Attribute
	}
	var matches Nodes
	for member := *chain; member != nil; member = member.Next {
		if member.Kind == kind && step.Matches(member) {
			matches = append(matches, member)
		}
	}
	position := 0
	switch {
	case len(rest) > 0 && rest[0].Positional && !matches.isPlacedList():
		position, rest = rest[0].Position, rest[1:]
	case len(matches) > 1:
		return nil, matches.notSingle()
	}
	if err := checkPosition(position, len(matches)); err != nil {
		return nil, err
	}

	if position < len(matches) {
		old := matches[position]
		member, err := old.edited(rest, v)
		if err != nil {
			return nil, err
		}
		changed.splice(chain, old, old.Next, member)
	} else {
		if IsNull(v) {
			return n, nil
		}
		member, err := n.newMember(step, kind, matches, len(rest) == 0).edited(rest, v)
		if err != nil {
			return nil, err
		}
		if member == nil {
			return n, nil
		}
		var next *Node // last, or after those of its name
		if position > 0 {
			next = matches[position-1].Next
		}
		changed.splice(chain, next, next, member)
	}

	switch {
	case changed.Kind == Document && (changed.First == nil || changed.First.Next != nil):
		return nil, Errorf(BadArgument, "a document must keep exactly one root")
	case kind == Element:
		changed.clearNil()
	case step.Local == "nil":
		changed.Nil = changed.First == nil && changed.Text == "" && changed.NilMark() != nil
	}
	return &changed, nil
}

func (ns Nodes) isPlacedList() bool {
	if len(ns) != 1 {
		return false
	}
	_, isList := ns[0].Value().(List)
	return isList
}

// newMember makes an empty child or attribute of n. A field at the end of the
// path takes its content as Placed, since its type follows from the value's.
func (n *Node) newMember(step *Selector, kind NodeKind, namesakes Nodes, last bool) *Node {
	member := &Node{Local: step.Local, Kind: kind, Parent: n}
	switch {
	case len(namesakes) > 0:
		member.Space = namesakes[0].Space
	case step.Exact && step.URI != "":
		member.Space = &Namespace{URI: step.URI}
	case kind == Element && !step.Exact:
		member.Space = n.Space
		for sibling := n.First; sibling != nil; sibling = sibling.Next {
			member.Space = sibling.Space
		}
	}
	if last && kind == Element && n.IsField() {
		member.Placed = new(Value)
	}
	return member
}

// splice rebuilds one of n's chains: copies of the nodes before stop, then
// member unless it is nil, then the shared nodes from next on.
func (n *Node) splice(chain **Node, stop, next, member *Node) {
	link, text := chain, &n.Text
	for old := *chain; old != stop; old = old.Next {
		kept := *old
		kept.Parent = n
		*link, link, text = &kept, &kept.Next, &kept.Tail
	}
	if member == nil {
		if stop.Kind == Element && !(isSpace(*text) && isSpace(stop.Tail)) {
			*text += stop.Tail
		} else if stop.Kind == Element && n.First == stop && next == nil {
			*text = "" // indentation must not become the text of a new leaf
		}
		*link = next
		return
	}
	placed := *member
	placed.Parent, placed.Next = n, next
	*link = &placed
}

func isSpace(text string) bool { return strings.Trim(text, " \t\r\n") == "" }

// clearNil makes n, which is a fresh copy, an element that has a value.
func (n *Node) clearNil() {
	n.Nil = false
	if mark := n.NilMark(); mark != nil {
		n.splice(&n.Attr, mark, mark.Next, nil)
	}
}
