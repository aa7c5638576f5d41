package value

import (
	"strconv"
	"strings"
)

// NodeKind says what part of a document a Node is.
type NodeKind uint8

// The kinds of Node.
const (
	Element     NodeKind = iota
	Attribute            // in the Attr chain of its element
	Declaration          // a namespace declaration, in the Attr chain; Space is what it binds
	Document             // an XML document: First is its root
	Fields               // a document with no root, such as a flist
)

// SchemaInstance is the namespace of xsi:nil and xsi:type.
const SchemaInstance = "http://www.w3.org/2001/XMLSchema-instance"

// Namespace is a namespace as a document spells it.
type Namespace struct{ Prefix, URI string }

// Node is part of a tree-shaped message: XML, or a flist, whose fields are
// elements with the attributes "type" and "id". Its strings may be views of the
// message's bytes, so whoever keeps one for long should clone it.
type Node struct {
	Local string
	Space *Namespace // nil for no namespace
	Text  string     // an attribute's value; an element's text before its first child
	Tail  string     // the text between an element's end and its next sibling

	Parent *Node
	First  *Node // the first child element
	Next   *Node // the next element, or the next attribute or declaration
	Attr   *Node // the first attribute or declaration

	// Placed, if not nil, is the content that Set gave this element. Paths
	// read it, and writers write it, in place of Text, First and Attr.
	Placed *Value

	Kind NodeKind
	Nil  bool // xsi:nil, or a flist's null form
}

// Nodes is what a path selects when it matches two or more elements. It may be
// iterated, but reading it as one value is the error not_single.
type Nodes []*Node

// TypeName implements Value.
func (n *Node) TypeName() string {
	switch {
	case n.Kind == Document || n.Kind == Fields:
		return "a document"
	case n.First != nil:
		return "an element with children"
	}
	return "text"
}

// TypeName implements Value.
func (Nodes) TypeName() string { return "several elements" }

// IsLeaf reports whether the node reads as its text.
func (n *Node) IsLeaf() bool { return n.First == nil && n.Kind <= Attribute }

// URI is the node's namespace, or "".
func (n *Node) URI() string {
	if n.Space == nil {
		return ""
	}
	return n.Space.URI
}

// MarksNil reports whether the node is the attribute xsi:nil, and true.
func (n *Node) MarksNil() bool {
	if n.Kind != Attribute || n.Local != "nil" || n.URI() != SchemaInstance {
		return false
	}
	marked, _ := AsBool(Text(n.Text)) // anything else marks nothing
	return marked
}

// NilMark returns the element's attribute that MarksNil, or nil.
func (n *Node) NilMark() *Node {
	for a := n.Attr; a != nil; a = a.Next {
		if a.MarksNil() {
			return a
		}
	}
	return nil
}

// IsField reports whether the node is a document of kind Fields, or part of one.
func (n *Node) IsField() bool {
	for n.Parent != nil {
		n = n.Parent
	}
	return n.Kind == Fields
}

// Value is what a path that selects n gives.
func (n *Node) Value() Value {
	if n.Placed != nil {
		return *n.Placed
	}
	return n
}

// Path is the node's place in its document: /order/line[2]/@sku.
func (n *Node) Path() string {
	if n.Parent == nil {
		return ""
	}
	if n.Kind == Attribute {
		return n.Parent.Path() + "/@" + n.Local
	}
	position, count := 0, 0
	for sibling := n.Parent.First; sibling != nil; sibling = sibling.Next {
		if sibling.Local == n.Local {
			count++
		}
		if sibling == n {
			position = count
		}
	}
	path := n.Parent.Path() + "/" + n.Local
	if count > 1 && position > 0 {
		path += "[" + strconv.Itoa(position) + "]"
	}
	return path
}

// OwnText is the text directly inside an element, without its children's.
func (n *Node) OwnText() string {
	if n.First == nil {
		return n.Text
	}
	var b strings.Builder
	b.WriteString(n.Text)
	for child := n.First; child != nil; child = child.Next {
		b.WriteString(child.Tail)
	}
	return b.String()
}
