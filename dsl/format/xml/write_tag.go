package xml

import (
	"slices"
	"strconv"

	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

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
