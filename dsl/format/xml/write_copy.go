package xml

import (
	"strings"

	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

// A copied element keeps every binding that was in scope where it came from,
// since a value such as xsi:type="t:Money" may rely on any of them.

var noNamespace = &value.Namespace{}

func find(spaces []*value.Namespace, prefix string) *value.Namespace {
	for _, space := range spaces {
		if space.Prefix == prefix {
			return space
		}
	}
	return nil
}

// inScope lists the bindings inside n. The default is always among them.
func (w *writer) inScope(n *value.Node) []*value.Namespace {
	if n == nil {
		return []*value.Namespace{noNamespace}
	}
	spaces, known := w.sources[n]
	if !known {
		spaces = withDeclarations(n, w.inScope(n.Parent))
		if w.sources == nil {
			w.sources = map[*value.Node][]*value.Namespace{}
		}
		w.sources[n] = spaces
	}
	return spaces
}

// withDeclarations returns n's own declarations, and those of outer that they
// do not hide.
func withDeclarations(n *value.Node, outer []*value.Namespace) []*value.Namespace {
	var spaces []*value.Namespace
	for a := n.Attr; a != nil; a = a.Next {
		if a.Kind == value.Declaration {
			spaces = append(spaces, a.Space)
		}
	}
	if spaces == nil {
		return outer
	}
	own := spaces
	for _, space := range outer {
		if find(own, space.Prefix) == nil {
			spaces = append(spaces, space)
		}
	}
	return spaces
}

func nameOf(n *value.Node) (name, error) {
	if !isName(n.Local) {
		return name{}, illegalName(n.Local)
	}
	if n.Space == nil {
		return name{local: n.Local, exact: true}, nil
	}
	return name{prefix: n.Space.Prefix, local: n.Local, uri: n.Space.URI, exact: true}, nil
}

// copy writes an element under its own name. owed are the bindings of its
// source that may not be in scope yet.
func (w *writer) copy(source *value.Node, owed []*value.Namespace) error {
	n, err := nameOf(source)
	switch {
	case err != nil:
	case source.Placed != nil:
		err = w.elements(&n, *source.Placed)
	case source.Nil && source.NilMark() == nil:
		// The null of a flist is left out, like any other.
	default:
		err = w.copyAs(n, source, withDeclarations(source, owed))
	}
	if err != nil {
		return output.In(source.Local, err)
	}
	return nil
}

// adopt writes the attributes and content of source under a key's name.
func (w *writer) adopt(n name, source *value.Node) error {
	if err := w.resolve(&n); err != nil {
		return err
	}
	spaces := withDeclarations(source, w.inScope(source.Parent))
	// Where the key's prefix means something else to the source's own
	// attributes, the key gives way: its namespace matters, not its spelling.
	if theirs := find(spaces, n.prefix); theirs != nil && theirs.URI != n.uri && n.uri != "" &&
		(n.prefix != "" || hasUnprefixedType(source)) {
		n.prefix = w.unusedPrefix(spaces)
	}
	return w.copyAs(n, source, spaces)
}

func isUnprefixedType(a *value.Node) bool {
	return a.Kind == value.Attribute && a.Local == "type" && a.URI() == value.SchemaInstance && !strings.Contains(a.Text, ":")
}

func hasUnprefixedType(n *value.Node) bool {
	for a := n.Attr; a != nil; a = a.Next {
		if isUnprefixedType(a) {
			return true
		}
	}
	return false
}

// copyAs writes source under n, and declares spaces there. One that n's own
// prefix rules out is owed to the children.
func (w *writer) copyAs(n name, source *value.Node, spaces []*value.Namespace) error {
	mark := w.open(&n)
	if err := w.bindName(&n); err != nil {
		return err
	}
	var owed []*value.Namespace
	for _, space := range spaces {
		if space.Prefix == n.prefix && space.URI != n.uri {
			owed = append(owed, space)
		} else if err := w.ensure(space.Prefix, space.URI); err != nil {
			return err
		}
	}
	for a := source.Attr; a != nil; a = a.Next {
		if a.Kind != value.Attribute {
			continue
		}
		if err := w.copyAttribute(a, find(owed, "")); err != nil {
			return output.In("@"+a.Local, err)
		}
	}
	content := w.beginContent()
	if err := w.escape(source.Text, inText); err != nil {
		return err
	}
	for child := source.First; child != nil; child = child.Next {
		if err := w.copy(child, owed); err != nil {
			return err
		}
		if err := w.escape(child.Tail, inText); err != nil {
			return err
		}
	}
	return w.close(&n, mark, content)
}

// copyAttribute writes a. If the default namespace of its source could not be
// declared here, a type that relied on it is given a prefix.
func (w *writer) copyAttribute(a *value.Node, lostDefault *value.Namespace) error {
	n, err := nameOf(a)
	if err != nil {
		return err
	}
	text := a.Text
	if lostDefault != nil && lostDefault.URI != "" && isUnprefixedType(a) {
		prefix, err := w.prefixFor(lostDefault.URI)
		if err != nil {
			return err
		}
		text = prefix + ":" + strings.TrimSpace(text)
	}
	return w.attribute(n, text)
}
