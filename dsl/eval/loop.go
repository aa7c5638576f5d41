package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/value"
)

// MaxMade is the most items that the loops of one expression make together. A loop
// in a loop makes the square of a message's size.
const MaxMade = 10_000_000

// For is a `for` expression, or a splat.
type For struct {
	Place
	In, Value Node
	Key, If   Node // nil where not written
	Slot      int
	KeySlot   int  // -1 where no key variable is written
	Group     bool // the values of one key are gathered in a list
	Splat     bool // anything that is no list counts as a list of one
}

// Children implements Node.
func (n *For) Children() []Node {
	children := []Node{n.In, n.Value}
	for _, optional := range []Node{n.Key, n.If} {
		if optional != nil {
			children = append(children, optional)
		}
	}
	return children
}

// Eval implements Node.
func (n *For) Eval(s *Scope) (value.Value, error) {
	items, names, err := n.collection(s)
	if err != nil {
		return nil, err
	}
	var list value.List
	var object value.Builder
	switch {
	case n.If != nil || n.Group: // how many there will be is not known
	case n.Key != nil:
		object.Grow(len(items))
	default:
		list = make(value.List, 0, len(items))
	}
	for i, item := range items {
		s.locals[s.base+n.Slot] = item
		if n.KeySlot >= 0 && names != nil {
			s.locals[s.base+n.KeySlot] = value.Text(names[i])
		} else if n.KeySlot >= 0 {
			s.locals[s.base+n.KeySlot] = value.Int(i)
		}
		if n.If != nil {
			if keep, err := read(s, n.If, value.AsBool); err != nil {
				return nil, err
			} else if !keep {
				continue
			}
		}
		if s.made++; s.made > MaxMade {
			return nil, failAt(n, value.Errorf(value.TooLarge, "the loops of one expression may make at most %d items", MaxMade))
		}
		v, err := n.Value.Eval(s)
		if err != nil {
			return nil, err
		}
		if n.Key == nil {
			list = append(list, v)
		} else if err := n.put(s, &object, v); err != nil {
			return nil, err
		}
	}
	if n.Key != nil {
		return object.Object(), nil
	}
	return list, nil
}

func (n *For) collection(s *Scope) (value.List, []string, error) {
	v, err := n.In.Eval(s)
	if err != nil {
		return nil, nil, err
	}
	switch v.(type) {
	case *value.Object, value.Text, value.Number, value.Bool, value.Time:
		if n.Splat {
			return value.List{v}, nil, nil
		}
	}
	items, names, err := s.items(v)
	if err != nil {
		return nil, nil, s.blame(n.In, v, err)
	}
	return items, names, nil
}

func (n *For) put(s *Scope, object *value.Builder, v value.Value) error {
	name, err := read(s, n.Key, value.AsText)
	if err != nil {
		return err
	}
	if _, err := value.Single(v); err != nil {
		return s.blame(n.Value, v, err)
	}
	earlier, taken := object.Lookup(name)
	switch {
	case n.Group:
		group, _ := earlier.(value.List)
		v = append(group, v)
	case taken:
		return duplicateKey(n.Key, name)
	}
	object.Set(name, v)
	return nil
}

func (c *compiler) loop(e *hclsyntax.ForExpr) Node {
	loop := &For{Place: c.place(e.Range()), In: c.compile(e.CollExpr), KeySlot: -1, Group: e.Group}
	defer c.unbind(len(c.locals))
	if e.KeyVar != "" {
		loop.KeySlot = c.bind(local{name: e.KeyVar})
	}
	loop.Slot = c.bind(local{name: e.ValVar})
	if e.CondExpr != nil {
		loop.If = c.compile(e.CondExpr)
	}
	if e.KeyExpr != nil {
		loop.Key = c.compile(e.KeyExpr)
	}
	loop.Value = c.compile(e.ValExpr)
	c.checkRowColumns(loop)
	return loop
}

func (c *compiler) splat(e *hclsyntax.SplatExpr) Node {
	loop := &For{Place: c.place(e.Range()), In: c.compile(e.Source), KeySlot: -1, Splat: true}
	defer c.unbind(len(c.locals))
	loop.Slot = c.bind(local{symbol: e.Item})
	loop.Value = c.compile(e.Each)
	c.checkRowColumns(loop)
	return loop
}
