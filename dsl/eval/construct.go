package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/value"
)

// Tuple builds a list.
type Tuple struct {
	Place
	Items []Node
}

// Object builds an object, with its fields in the order typed.
type Object struct {
	Place
	Names, Values []Node
	// Keys is nil if any name is computed.
	Keys *value.Keys
}

// Template joins texts.
type Template struct {
	Place
	Parts []Node
}

// Join is the %{ for } of a template: it joins the texts of a list.
type Join struct {
	Place
	Items Node
}

// Children implements Node.
func (n *Tuple) Children() []Node { return n.Items }

// Children implements Node.
func (n *Object) Children() []Node { return append(append([]Node{}, n.Names...), n.Values...) }

// Children implements Node.
func (n *Template) Children() []Node { return n.Parts }

// Children implements Node.
func (n *Join) Children() []Node { return []Node{n.Items} }

// Eval implements Node.
func (n *Tuple) Eval(s *Scope) (value.Value, error) {
	items := make(value.List, len(n.Items))
	for i, item := range n.Items {
		var err error
		if items[i], err = item.Eval(s); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Eval implements Node.
func (n *Object) Eval(s *Scope) (value.Value, error) {
	values := s.fields.take(len(n.Values))
	for i, field := range n.Values {
		var err error
		if values[i], err = field.Eval(s); err != nil {
			return nil, err
		}
		if _, err = value.Single(values[i]); err != nil {
			return nil, s.blame(field, values[i], err)
		}
	}
	if n.Keys != nil {
		object := &s.objects.take(1)[0]
		object.Keys, object.Values = n.Keys, values
		return object, nil
	}
	var b value.Builder
	for i, node := range n.Names {
		name, err := read(s, node, value.AsText)
		if err != nil {
			return nil, err
		}
		if _, taken := b.Lookup(name); taken {
			return nil, duplicateKey(node, name)
		}
		b.Set(name, values[i])
	}
	return b.Object(), nil
}

func duplicateKey(n Node, name string) error {
	return n.Where().locate(value.Errorf(value.DuplicateKey, "%s gives the key %s twice", excerpt(n), value.Quote(name)))
}

// Eval implements Node.
func (n *Template) Eval(s *Scope) (value.Value, error) {
	var few [8]string
	texts := few[:0]
	for _, part := range n.Parts {
		text, err := read(s, part, value.AsText)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return value.Text(strings.Join(texts, "")), nil
}

// Eval implements Node.
func (n *Join) Eval(s *Scope) (value.Value, error) {
	return read(s, n.Items, func(v value.Value) (value.Value, error) {
		var b strings.Builder
		for _, item := range v.(value.List) {
			text, err := value.AsText(item)
			if err != nil {
				return nil, err
			}
			b.WriteString(text)
		}
		return value.Text(b.String()), nil
	})
}

func (c *compiler) object(e *hclsyntax.ObjectConsExpr) Node {
	object := &Object{Place: c.place(e.Range())}
	var names []string
	firstAt := map[string]int{}
	for _, item := range e.Items {
		nameNode := c.compile(item.KeyExpr)
		object.Names = append(object.Names, nameNode)
		object.Values = append(object.Values, c.compile(item.ValueExpr))
		known, _ := constant(nameNode)
		name, err := value.AsText(known)
		if err != nil {
			continue
		}
		if line, taken := firstAt[name]; taken {
			c.errorf(item.KeyExpr.Range(), "Duplicate key", "The key %q is already on line %d. To repeat an element, give its key a list.", name, line)
			continue
		}
		firstAt[name] = item.KeyExpr.Range().Start.Line
		names = append(names, name)
	}
	if len(names) == len(e.Items) {
		object.Keys = value.NewKeys(names...)
	}
	return object
}

func (c *compiler) objectKey(e *hclsyntax.ObjectConsKeyExpr) Node {
	if !e.ForceNonLiteral {
		switch wrapped := e.Wrapped.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if len(wrapped.Traversal) > 1 {
				return c.errorf(e.Range(), "Ambiguous key", "Put the key in quotes if it is a name, or in parentheses if it is computed.")
			}
			return &Const{leaf{c.place(e.Range())}, value.Text(wrapped.Traversal.RootName())}
		case *hclsyntax.LiteralValueExpr: // null, true and 007 are names here
			place := c.place(e.Range())
			return &Const{leaf{place}, value.Text(place.Source())}
		}
	}
	return c.compile(e.Wrapped)
}
