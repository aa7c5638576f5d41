package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// Path steps into a value by names and positions that are known at load.
type Path struct {
	Place
	Base   Node
	Steps  []value.Selector
	Ranges []hcl.Range // of each step
}

// Index steps into a value by a key that is computed.
type Index struct {
	Place
	Base, Key Node
	// Routes is set where Base is a map of references, so that an unknown key is no_route.
	Routes bool
}

// Children implements Node.
func (n *Path) Children() []Node { return []Node{n.Base} }

// Children implements Node.
func (n *Index) Children() []Node { return []Node{n.Base, n.Key} }

// Eval implements Node.
func (n *Path) Eval(s *Scope) (value.Value, error) {
	v, err := n.Base.Eval(s)
	if err != nil {
		return nil, err
	}
	for i := range n.Steps {
		if v, err = s.selectIn(v, &n.Steps[i]); err != nil {
			return nil, failAt(n, err)
		}
	}
	if s.OnPath != nil {
		s.OnPath(n, v != nil)
	}
	return v, nil
}

// Eval implements Node.
func (n *Index) Eval(s *Scope) (value.Value, error) {
	base, err := n.Base.Eval(s)
	if err != nil {
		return nil, err
	}
	key, err := read(s, n.Key, value.Scalar)
	if err != nil {
		return nil, err
	}
	var v value.Value
	if key != nil {
		step, err := selectorFor(base, key)
		if err != nil {
			return nil, s.blame(n.Key, key, err)
		}
		if v, err = s.selectIn(base, &step); err != nil {
			return nil, s.blame(n, key, err)
		}
	}
	if v == nil && n.Routes {
		return nil, n.locate(value.Errorf(value.NoRoute, "%s has no entry for %s", excerpt(n.Base), value.Show(key)).With("key", key))
	}
	return v, nil
}

// selectIn is value.Select, for a value that may prove to be a DVM.
func (s *Scope) selectIn(v value.Value, step *value.Selector) (value.Value, error) {
	switch v := v.(type) {
	case *value.Node, *value.Object, nil: // spares the common cases a search for methods
	case DVM:
		return s.lookUp(v, step.Key)
	case Attributed:
		if attribute, ok := v.Attributes().Lookup(step.Key); ok {
			return attribute, nil
		}
	}
	return value.Select(v, step)
}

// selectorFor reads a key as a position if it is a number or indexes a list, and
// else as a name.
func selectorFor(base, key value.Value) (value.Selector, error) {
	_, positional := key.(value.Number)
	switch base.(type) {
	case value.List:
		positional = true
	case *value.Object, DVM:
		positional = false
	}
	if positional {
		position, err := value.AsInt(key)
		step := value.At(position)
		step.Key = string(value.Int(position))
		return step, err
	}
	name, err := value.AsText(key)
	return value.Name(name), err
}

// traverse applies the steps of a traversal to base.
func (c *compiler) traverse(base Node, steps hcl.Traversal) Node {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			base = c.step(base, value.Text(step.Name), step.SrcRange, true)
		case hcl.TraverseIndex:
			base = c.step(base, c.indexKey(step), step.SrcRange, false)
		}
	}
	return base
}

func (c *compiler) indexKey(step hcl.TraverseIndex) value.Value {
	if step.Key.Type() == cty.Number {
		return value.Number(step.Key.AsBigFloat().Text('f', -1))
	}
	return c.literal(step.Key, step.SrcRange)
}

func (c *compiler) index(e *hclsyntax.IndexExpr) Node {
	base, key := c.compile(e.Collection), c.compile(e.Key)
	if k, ok := constant(key); ok && k != nil {
		return c.step(base, k, e.BracketRange, false)
	}
	place := c.place(hcl.RangeBetween(base.Where().Range, e.BracketRange))
	collection, _ := constant(base)
	if table, ok := collection.(DVM); ok {
		return c.lookup(place, table, base, key)
	}
	return &Index{Place: place, Base: base, Key: key, Routes: isRoutes(collection)}
}

func isRoutes(v value.Value) bool {
	o, ok := v.(*value.Object)
	if !ok || o.Len() == 0 {
		return false
	}
	_, ok = o.Values[0].(value.Ref)
	return ok
}

// step applies one key that is known at load.
func (c *compiler) step(base Node, key value.Value, at hcl.Range, dotted bool) Node {
	place := c.place(hcl.RangeBetween(base.Where().Range, at))
	known, isKnown := constant(base)
	selector, err := selectorFor(known, key)
	if err != nil {
		return c.errorf(at, "Invalid index", "%s", diag.Sentence(value.AsError(err).Message))
	}
	switch base := base.(type) {
	case *Unknown:
		return base
	case *Lookup:
		if base.Column < 0 {
			return c.column(place, base, selector.Key, at)
		}
	}
	if table, ok := known.(DVM); ok {
		if dotted {
			return c.errorf(at, "Column without a row", "Look a row up first: %s[key].%s.", excerpt(base), selector.Key)
		}
		return c.lookup(place, table, base, &Const{leaf{c.place(at)}, key})
	}
	if isKnown {
		return c.knownStep(place, base, selector, at)
	}
	if dotted && strings.Contains(selector.Key, "-") {
		return c.errorf(at, "Hyphen in a path",
			"HCL reads %s as one name. To subtract, put spaces around the minus; for a name with a hyphen, write [%q].",
			selector.Key, selector.Key)
	}
	if path, ok := base.(*Path); ok {
		return &Path{place, path.Base, append(path.Steps, selector), append(path.Ranges, at)}
	}
	return &Path{place, base, []value.Selector{selector}, []hcl.Range{at}}
}

// Attributed is a reference with attributes that expressions may read, such as a queue's name.
type Attributed interface{ Attributes() *value.Object }

// knownStep steps into a value that is known at load, where a field that is not
// there is a slip of the pen and not a property of some message.
func (c *compiler) knownStep(place Place, base Node, selector value.Selector, at hcl.Range) Node {
	known, _ := constant(base)
	if ref, ok := known.(Attributed); ok {
		known = ref.Attributes()
		base = &Const{leaf{*base.Where()}, known}
	}
	if o, ok := known.(*value.Object); ok && c.guards == 0 && o.Keys.Index(selector.Key) < 0 {
		names := o.Names()
		if c.result.Sensitive != nil {
			names = nil
		}
		return c.errorf(at, "Unknown attribute", "%s has no attribute %q.%s", excerpt(base), selector.Key, diag.Suggest(selector.Key, names))
	}
	return c.fold(&Path{place, base, []value.Selector{selector}, []hcl.Range{at}})
}
