package compare

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

const xmlURI = "http://www.w3.org/XML/1998/namespace"

func (d *differ) nodes(want, got *value.Node) {
	if identical(want, got) {
		return
	}
	if want.URI() != got.URI() && !inheritsChange(want, got) {
		d.report(Changed, expanded(want.URI(), want.Local), expanded(got.URI(), got.Local))
	}
	d.attributes(want, got)
	switch {
	case want.First != nil || got.First != nil:
		if !slices.Equal(texts(want), texts(got)) {
			d.enter(value.TextKey, 0)
			d.report(Changed, outline(want), outline(got))
			d.leave()
		}
		d.children(want, got)
	case want.Nil != got.Nil:
		d.report(Changed, literal(want), literal(got))
	case want.Text != got.Text:
		d.report(Changed, want.Text, got.Text)
	}
}

// identical spares most of two documents the work of pairing their children.
func identical(a, b *value.Node) bool {
	// What an xsi:type means depends on the declarations around it.
	return a.Kind == b.Kind && a.Local == b.Local && a.Text == b.Text && a.Tail == b.Tail && a.Nil == b.Nil && a.URI() == b.URI() &&
		(a.Local != "type" || a.URI() != value.SchemaInstance) && allIdentical(a.Attr, b.Attr) && allIdentical(a.First, b.First)
}

func allIdentical(a, b *value.Node) bool {
	for ; a != nil && b != nil; a, b = a.Next, b.Next {
		if !identical(a, b) {
			return false
		}
	}
	return a == b
}

// inheritsChange reports whether two namespaces differ just as their parents' do.
func inheritsChange(want, got *value.Node) bool {
	return want.Parent != nil && got.Parent != nil && want.Parent.URI() == want.URI() && got.Parent.URI() == got.URI()
}

func expanded(uri, local string) string {
	if uri == "" {
		return local
	}
	return "{" + uri + "}" + local
}

func (d *differ) attributes(want, got *value.Node) {
	if want.Attr != nil || got.Attr != nil {
		d.objects(attributesOf(want), attributesOf(got))
	}
}

func attributesOf(n *value.Node) *value.Object {
	var b value.Builder
	for a := n.Attr; a != nil; a = a.Next {
		if a.Kind != value.Attribute || n.Nil && a.MarksNil() {
			continue
		}
		text := a.Text
		if a.Local == "type" && a.URI() == value.SchemaInstance {
			text = resolveType(n, strings.TrimSpace(text))
		}
		b.Set("@"+expanded(a.URI(), a.Local), value.Text(text))
	}
	return b.Object()
}

// resolveType spells the value of xsi:type without its prefix.
func resolveType(n *value.Node, name string) string {
	prefix, local, prefixed := strings.Cut(name, ":")
	if !prefixed {
		prefix, local = "", name
	}
	for ; n != nil; n = n.Parent {
		for a := n.Attr; a != nil; a = a.Next {
			if a.Kind == value.Declaration && a.Space.Prefix == prefix {
				return expanded(a.Space.URI, local)
			}
		}
	}
	return name
}

// texts returns the text before each child and after the last, or nothing if
// all of it is indentation.
func texts(n *value.Node) []string {
	if isElementOnly(n) {
		return nil
	}
	all := []string{n.Text}
	for child := n.First; child != nil; child = child.Next {
		all = append(all, child.Tail)
	}
	return all
}

// outline shows mixed content with its children as empty tags.
func outline(n *value.Node) string {
	if isElementOnly(n) {
		return ""
	}
	var b strings.Builder
	b.WriteString(n.Text)
	for child := n.First; child != nil; child = child.Next {
		b.WriteString("<" + child.Local + "/>" + child.Tail)
	}
	return b.String()
}

// isElementOnly reports whether the text directly inside n means nothing.
func isElementOnly(n *value.Node) bool {
	for a := n.Attr; a != nil; a = a.Next {
		if a.Kind == value.Attribute && a.Local == "space" && a.URI() == xmlURI && a.Text == "preserve" {
			return false
		}
	}
	return strings.Trim(n.OwnText(), " \t\r\n") == ""
}

// children pairs the nth child of a name with the nth of that name on the other
// side, so that one more or less does not put all later ones out of step.
func (d *differ) children(want, got *value.Node) {
	wanted, found := byName(want), byName(got)
	enter := func(n *value.Node, nth int) {
		if len(wanted[n.Local]) > 1 || len(found[n.Local]) > 1 {
			d.enter(n.Local, nth+1)
		} else {
			d.enter(n.Local, 0)
		}
	}
	var wantedOrder, foundOrder []string // of those that are paired
	seen := map[string]int{}
	for child := want.First; child != nil; child = child.Next {
		nth := seen[child.Local]
		seen[child.Local]++
		enter(child, nth)
		if namesakes := found[child.Local]; nth < len(namesakes) {
			wantedOrder = append(wantedOrder, child.Local)
			d.nodes(child, namesakes[nth])
		} else {
			d.report(Removed, show(child), "")
		}
		d.leave()
	}
	clear(seen)
	for child := got.First; child != nil; child = child.Next {
		nth := seen[child.Local]
		seen[child.Local]++
		if nth < len(wanted[child.Local]) {
			foundOrder = append(foundOrder, child.Local)
			continue
		}
		enter(child, nth)
		d.report(Added, "", show(child))
		d.leave()
	}
	for i, first := range wantedOrder {
		if other := foundOrder[i]; other != first {
			d.report(Changed, first+" before "+other, other+" before "+first)
			return
		}
	}
}

func byName(parent *value.Node) map[string][]*value.Node {
	children := map[string][]*value.Node{}
	for child := parent.First; child != nil; child = child.Next {
		children[child.Local] = append(children[child.Local], child)
	}
	return children
}
