package xml

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

type writer struct {
	out   []byte
	start int // where the message begins in out
	depth int
	scope scope

	sources map[*value.Node][]*value.Namespace // what inScope has found
}

// name is the name of an element or attribute to be written.
type name struct {
	prefix, local string
	uri           string
	exact         bool // uri applies; otherwise the prefix means what it does in scope
}

func parseKey(key string) (name, error) {
	if isName(key) {
		return name{local: key}, nil
	}
	if s := value.Name(key); s.Exact && !s.Attribute && isName(s.Local) {
		return name{local: s.Local, uri: s.URI, exact: true}, nil
	}
	if prefix, local, _ := strings.Cut(key, ":"); isName(prefix) && isName(local) {
		return name{prefix: prefix, local: local}, nil
	}
	return name{}, illegalName(key)
}

func illegalName(key string) error {
	return output.Unwritablef("%s is not a name that XML allows", value.Quote(key))
}

func (w *writer) root(v value.Value) error {
	switch v := v.(type) {
	case *value.Node:
		if v.Kind == value.Document {
			v = v.First
		}
		if v.Kind == value.Element {
			return w.single(v.Local, v.Value(), func() error { return w.copy(v, w.inScope(v.Parent)) })
		}
	case *value.Object:
		if v.Len() != 1 {
			return output.Unwritablef("a document has one root, but this object has %d keys", v.Len())
		}
		return w.single(v.Names()[0], v.Values[0], func() error { return w.children(v) })
	case value.Nodes:
		_, err := value.Single(v)
		return err
	}
	return output.Unwritablef("it is %s, and needs a root: put it in an object with one key", value.TypeName(v))
}

// single runs write, unless content would make no root element or several.
func (w *writer) single(key string, content value.Value, write func() error) error {
	if items, ok := content.(value.List); ok && len(items) != 1 {
		return output.In(key, output.Unwritablef("a document has one root, but this is a list of %d", len(items)))
	}
	if err := write(); err != nil {
		return err
	}
	if len(w.out) == w.start {
		return output.In(key, output.Unwritablef("a document needs a root, but this is null or an attribute"))
	}
	return nil
}

// elements writes v under a name: not at all, once, or once for each item.
func (w *writer) elements(n *name, v value.Value) error {
	items, ok := output.Resolve(v).(value.List)
	if !ok {
		return w.element(n, v)
	}
	for i, item := range items {
		if err := w.element(n, item); err != nil {
			return output.At(i, err)
		}
	}
	return nil
}

func (w *writer) element(n *name, v value.Value) error {
	switch v := output.Resolve(v).(type) {
	case nil:
		return nil
	case value.Text:
		return w.leaf(n, string(v))
	case *value.Object:
		return w.object(*n, v)
	case *value.Node:
		switch {
		case v.Nil:
			return nil
		case v.IsLeaf():
			return w.leaf(n, v.Text)
		}
		return w.adopt(*n, v)
	case value.List:
		return output.Unwritablef("a list inside a list has no name for its items")
	default:
		text, err := output.Text(v)
		if err != nil {
			return err
		}
		return w.leaf(n, text)
	}
}

func (w *writer) leaf(n *name, text string) error {
	mark := w.open(n)
	if err := w.bindName(n); err != nil {
		return err
	}
	content := w.beginContent()
	if err := w.escape(text, inText); err != nil {
		return err
	}
	return w.close(n, mark, content)
}

func (w *writer) object(n name, o *value.Object) error {
	mark := w.open(&n)
	if err := w.declareKeys(o); err != nil {
		return err
	}
	if n.exact && w.declaredSince(mark, n.prefix) {
		n.exact = false // the object has said what the prefix means
	}
	if err := w.bindName(&n); err != nil {
		return err
	}
	if n.exact && !w.declaredSince(mark, "") {
		// Keys inside an element of a known namespace share that namespace.
		if err := w.ensure("", n.uri); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(o.Names(), isAttributeKey) {
		if err := w.attributeKeys(o); err != nil {
			return err
		}
	}
	content := w.beginContent()
	if err := w.children(o); err != nil {
		return err
	}
	return w.close(&n, mark, content)
}

// declaredPrefix reads the keys "@xmlns" and "@xmlns:p".
func declaredPrefix(key string) (prefix string, ok bool) {
	if key == "@xmlns" {
		return "", true
	}
	prefix, ok = strings.CutPrefix(key, "@xmlns:")
	return prefix, ok && isName(prefix)
}

func isAttributeKey(key string) bool { return strings.HasPrefix(key, "@") }

func (w *writer) declareKeys(o *value.Object) error {
	for i, key := range o.Names() {
		if !isAttributeKey(key) {
			continue
		}
		if prefix, ok := declaredPrefix(key); ok && !value.IsNull(o.Values[i]) {
			uri, err := output.Text(o.Values[i])
			if err == nil {
				err = w.declare(&value.Namespace{Prefix: prefix, URI: uri})
			}
			if err != nil {
				return output.In(key, err)
			}
		}
	}
	return nil
}

func (w *writer) attributeKeys(o *value.Object) error {
	written := map[name]bool{} // two keys can name one attribute, by way of its namespace
	for i, key := range o.Names() {
		if !isAttributeKey(key) || value.IsNull(o.Values[i]) {
			continue
		}
		if _, declares := declaredPrefix(key); declares {
			continue
		}
		if err := w.attributeKey(key[len("@"):], o.Values[i], written); err != nil {
			return output.In(key, err)
		}
	}
	return nil
}

func (w *writer) attributeKey(key string, v value.Value, written map[name]bool) error {
	n, err := parseKey(key)
	if err == nil && n.prefix != "" {
		err = w.resolve(&n)
	}
	if err != nil {
		return err
	}
	expanded := name{local: n.local, uri: n.uri}
	if written[expanded] {
		return output.Unwritablef("another key names the same attribute")
	}
	written[expanded] = true
	text, err := output.Text(v)
	if err != nil {
		return err
	}
	return w.attribute(n, text)
}

// children writes an object's elements and text, in the order of its keys.
func (w *writer) children(o *value.Object) error {
	for i, key := range o.Names() {
		var err error
		switch v := o.Values[i]; {
		case isAttributeKey(key):
		case key == value.TextKey && w.depth > 0:
			err = w.textOf(v)
		default:
			var n name
			if n, err = parseKey(key); err == nil {
				err = w.elements(&n, v)
			}
		}
		if err != nil {
			return output.In(key, err)
		}
	}
	return nil
}

func (w *writer) textOf(v value.Value) error {
	if value.IsNull(v) {
		return nil
	}
	text, err := output.Text(v)
	if err != nil {
		return err
	}
	return w.escape(text, inText)
}
