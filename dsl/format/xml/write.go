package xml

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

type writer struct {
	out   []byte
	start int // where the message begins in out
	depth int
	scope scope

	// What was last found in scope at a parent: siblings are copied together.
	parent    *value.Node
	inherited []*value.Namespace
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
	if n.exact && len(w.scope.hidden) > mark && w.declaredSince(mark, n.prefix) {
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
	if err := w.attributeKeys(o); err != nil {
		return err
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
	var written map[name]bool
	for i, key := range o.Names() {
		if !isAttributeKey(key) || value.IsNull(o.Values[i]) {
			continue
		}
		if _, ok := declaredPrefix(key); ok {
			continue
		}
		n, err := parseKey(key[1:])
		if err == nil && n.prefix != "" {
			err = w.resolve(&n)
		}
		// Two keys can be one attribute only by way of a namespace.
		if expanded := (name{local: n.local, uri: n.uri}); err == nil && n.exact {
			if written[expanded] || n.uri == "" && !value.IsNull(o.Get("@"+n.local)) {
				err = output.Unwritablef("another key names the same attribute")
			} else if written == nil {
				written = map[name]bool{}
			}
			if err == nil {
				written[expanded] = true
			}
		}
		if err == nil {
			err = w.attributeOf(n, o.Values[i])
		}
		if err != nil {
			return output.In(key, err)
		}
	}
	return nil
}

func (w *writer) attributeOf(n name, v value.Value) error {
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

// open begins a start tag, and returns the mark of the scope outside it.
func (w *writer) open(n *name) (mark int) {
	w.depth++
	w.out = n.appendTo(append(w.out, '<'))
	return w.scope.mark()
}

// beginContent ends a start tag, and returns where the content starts.
func (w *writer) beginContent() int {
	w.out = append(w.out, '>')
	return len(w.out)
}

func (w *writer) close(n *name, mark, content int) error {
	if len(w.out) == content {
		w.out = append(w.out[:content-1], '/', '>')
	} else {
		w.out = append(n.appendTo(append(w.out, '<', '/')), '>')
	}
	w.scope.restore(mark)
	w.depth--
	return output.Check(len(w.out)-w.start, w.depth+1)
}

func (n *name) appendTo(out []byte) []byte {
	if n.prefix != "" {
		out = append(append(out, n.prefix...), ':')
	}
	return append(out, n.local...)
}

// resolve fixes a name's namespace as what its prefix means now.
func (w *writer) resolve(n *name) error {
	if n.exact {
		return nil
	}
	if n.uri, n.exact = w.scope.uri(n.prefix), true; n.uri == "" && n.prefix != "" {
		return output.Unwritablef(`the prefix %s is not declared; add the key "@xmlns:%[1]s" here or further out`, n.prefix)
	}
	return nil
}

// bindName makes the name of the open tag mean what it should.
func (w *writer) bindName(n *name) error {
	switch {
	case n.exact:
		return w.ensure(n.prefix, n.uri)
	case n.prefix == "":
		return nil
	}
	resolved := *n
	return w.resolve(&resolved)
}

// ensure declares a prefix on the open tag, unless it already means uri.
func (w *writer) ensure(prefix, uri string) error {
	if w.scope.uri(prefix) == uri {
		return nil
	}
	return w.declare(&value.Namespace{Prefix: prefix, URI: uri})
}

func (w *writer) declare(space *value.Namespace) error {
	if why := forbidden(space); why != "" {
		return output.Unwritablef("%s", why)
	}
	w.scope.bind(space)
	w.out = append(w.out, " xmlns"...)
	if space.Prefix != "" {
		w.out = append(append(w.out, ':'), space.Prefix...)
	}
	return w.quoted(space.URI)
}

func (w *writer) declaredSince(mark int, prefix string) bool {
	return slices.ContainsFunc(w.scope.hidden[mark:], func(b binding) bool { return b.prefix == prefix })
}

// prefixFor returns a prefix that means uri, and declares one if none does.
func (w *writer) prefixFor(uri string) (string, error) {
	if uri == xmlSpace.URI {
		return xmlSpace.Prefix, nil
	}
	for _, b := range w.scope.hidden {
		if b.prefix != "" && w.scope.uri(b.prefix) == uri {
			return b.prefix, nil
		}
	}
	prefix := w.unusedPrefix(nil)
	return prefix, w.ensure(prefix, uri)
}

// unusedPrefix invents a prefix that is neither in scope nor in others.
func (w *writer) unusedPrefix(others []*value.Namespace) string {
	for i := 1; ; i++ {
		if prefix := "ns" + strconv.Itoa(i); w.scope.lookup(prefix) == nil && find(others, prefix) == nil {
			return prefix
		}
	}
}

func (w *writer) attribute(n name, text string) (err error) {
	switch {
	case n.uri == "" && n.local == "xmlns":
		return illegalName(n.local)
	case n.uri != "" && (n.prefix == "" || w.scope.uri(n.prefix) != n.uri):
		if n.prefix, err = w.prefixFor(n.uri); err != nil {
			return err
		}
	}
	w.out = n.appendTo(append(w.out, ' '))
	return w.quoted(text)
}

func (w *writer) quoted(text string) error {
	w.out = append(w.out, '=', '"')
	err := w.escape(text, inValue)
	w.out = append(w.out, '"')
	return err
}

// escapes has the references for the characters that would not be read back as
// they are.
var escapes = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\t': "&#9;", '\n': "&#10;", '\r': "&#13;"}

// escape writes text, in which the bytes of plain stand for themselves.
func (w *writer) escape(text string, plain class) error {
	start := 0
	for i := skip(text, 0, plain); i < len(text); i = skip(text, i, plain) {
		size := charSize(text[i:])
		if size == 0 {
			return output.Unwritablef("%s is not a character that XML allows", input.Describe(text[i:]))
		}
		if reference := escapes[text[i]]; reference != "" {
			w.out = append(append(w.out, text[start:i]...), reference...)
			start = i + 1
		}
		i += size
	}
	w.out = append(w.out, text[start:]...)
	return nil
}
