package xsd

import (
	"bytes"
	stdxml "encoding/xml"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// file is one schema document, read into one namespace.
type file struct {
	path      string
	data      []byte
	root      *value.Node
	target    string
	chameleon bool // it has no namespace of its own, and takes its includer's
}

// source is an element of a schema document. The zero source is "not there".
type source struct {
	*value.Node
	file *file
}

func (s source) lookup(name string) (string, bool) { return attribute(s.Node, Name{Local: name}) }

func (s source) get(name string) string {
	text, _ := s.lookup(name)
	return strings.TrimSpace(text)
}

func (s source) flag(name string) bool { return isTrue(s.get(name)) }

func (s source) top() source { return source{s.file.root, s.file} }

// children yields the child elements that say something.
func (s source) children() iter.Seq[source] {
	return func(yield func(source) bool) {
		for n := s.First; n != nil; n = n.Next {
			if n.URI() == schemaURI && n.Local != "annotation" && !yield(source{n, s.file}) {
				return
			}
		}
	}
}

// child returns the first child that has one of the names.
func (s source) child(names ...string) (source, bool) {
	for child := range s.children() {
		for _, name := range names {
			if child.Local == name {
				return child, true
			}
		}
	}
	return source{}, false
}

// place is file:line. Nodes carry no line, so the file is scanned again.
func (s source) place() string {
	decoder := stdxml.NewDecoder(bytes.NewReader(s.file.data))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for n := s.file.root; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.RawToken()
		if err != nil {
			return s.file.path
		}
		if _, starts := token.(stdxml.StartElement); starts {
			if n == s.Node {
				return fmt.Sprintf("%s:%d", s.file.path, line)
			}
			n = following(n)
		}
	}
}

// following returns the next element in document order, or nil.
func following(n *value.Node) *value.Node {
	if n != nil && n.First != nil {
		return n.First
	}
	for ; n != nil; n = n.Parent {
		if n.Next != nil {
			return n.Next
		}
	}
	return nil
}

func attribute(n *value.Node, name Name) (string, bool) {
	for a := n.Attr; a != nil; a = a.Next {
		if a.Kind == value.Attribute && nameOf(a) == name {
			return a.Text, true
		}
	}
	return "", false
}

func isTrue(text string) bool { return text == "true" || text == "1" }

// resolve reads a prefixed name with the namespaces in scope at n.
func resolve(n *value.Node, qname string) (name Name, declared bool) {
	prefix, local, prefixed := strings.Cut(qname, ":")
	if !prefixed {
		prefix, local = "", qname
	}
	if prefix == "xml" {
		return Name{xmlURI, local}, true
	}
	for ; n != nil; n = n.Parent {
		for a := n.Attr; a != nil; a = a.Next {
			if a.Kind == value.Declaration && (a.Space == nil && prefix == "" || a.Space != nil && a.Space.Prefix == prefix) {
				return Name{a.URI(), local}, true
			}
		}
	}
	return Name{Local: local}, !prefixed
}
