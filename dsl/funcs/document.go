package funcs

import "github.com/weirflow/weir/dsl/value"

var documentFuncs = []*Func{
	{
		Name: "set", Params: []Param{nullable("path", Any), nullable("value", Any)},
		Help:     "The whole document that the path starts from, with that one place changed or added.",
		Examples: []Example{{`[for o in [{ a = { b = 1 } }] : set(o.a.c, 2)]`, `[{ a = { b = 1, c = 2 } }]`}},
	},
	{
		Name: "match", Params: []Param{needed("dvm", Any), needed("columns", Object)}, Returns: Object,
		Help: "The row of a DVM that has these values in these columns, as in `match(dvm.country, { mdm = x }).ccb`. " +
			"Where no row has the qualifiers given, they are blanked, the most specific first. Two different answers are the error `dvm_ambiguous`.",
	},
	{
		Name: "name", Params: []Param{nullable("element", One)}, Returns: Text,
		Help:     "The local name of an element or attribute, or of a document's root.",
		Examples: []Example{{`name(xmldecode("<p:order xmlns:p='urn:x'/>"))`, `"order"`}},
		Call:     ofElement(func(n *value.Node) (value.Value, error) { return value.Text(n.Local), nil }),
	},
	{
		Name: "namespace", Params: []Param{nullable("element", One)}, Returns: Text,
		Help:     "The namespace of an element or attribute, or of a document's root. It is empty if there is none.",
		Examples: []Example{{`namespace(xmldecode("<p:order xmlns:p='urn:x'/>"))`, `"urn:x"`}},
		Call:     ofElement(func(n *value.Node) (value.Value, error) { return value.Text(n.URI()), nil }),
	},
	{
		Name: "attributes", Params: []Param{nullable("element", One)}, Returns: Object,
		Help:     "An element's attributes by name. One in a namespace is named `{urn:x}name`.",
		Examples: []Example{{`attributes(xmldecode("<read uom='KWH' seq='01'/>").read)`, `{ uom = "KWH", seq = "01" }`}},
		Call: ofElement(func(n *value.Node) (value.Value, error) {
			var b value.Builder
			for attr := n.Attr; attr != nil; attr = attr.Next {
				switch {
				case attr.Kind != value.Attribute:
				case attr.URI() == "":
					b.Set(attr.Local, value.Text(attr.Text))
				default:
					b.Set("{"+attr.URI()+"}"+attr.Local, value.Text(attr.Text))
				}
			}
			return b.Object(), nil
		}),
	},
	{
		Name: "children", Params: []Param{nullable("element", One)}, Returns: List,
		Help:     "The child elements in order, whatever their names. A document's one child is its root.",
		Examples: []Example{{`[for c in children(xmldecode("<o><a/><b/><a/></o>").o) : name(c)]`, `["a", "b", "a"]`}},
		Call: pure(func(a arguments) (value.Value, error) {
			children := value.List{}
			if a[0] == nil {
				return children, nil
			}
			n, err := asElement(a[0])
			if err != nil {
				return nil, err
			}
			for child := n.First; child != nil; child = child.Next {
				children = append(children, child.Value())
			}
			return children, nil
		}),
	},
	{
		Name: "descendants", Params: []Param{nullable("element", One), needed("name", Text)}, Returns: List,
		Help:     "The elements of that name at any depth, in the document's order.",
		Examples: []Example{{`sum(descendants(xmldecode("<o><q>1</q><l><q>2</q></l></o>"), "q"))`, `3`}},
		Call: pure(func(a arguments) (value.Value, error) {
			if a[0] == nil {
				return value.List{}, nil
			}
			n, err := asElement(a[0])
			if err != nil {
				return nil, err
			}
			name := value.Name(a.text(1))
			return appendDescendants(value.List{}, n, &name), nil
		}),
	},
}

func appendDescendants(found value.List, n *value.Node, name *value.Selector) value.List {
	for child := n.First; child != nil; child = child.Next {
		if name.Matches(child) {
			found = append(found, child.Value())
		}
		if child.Placed == nil {
			found = appendDescendants(found, child, name)
		}
	}
	return found
}

// ofElement is the Call of a function of one element, for which a document stands for its root.
func ofElement(read func(*value.Node) (value.Value, error)) func(World, []value.Value) (value.Value, error) {
	return pure(func(a arguments) (value.Value, error) {
		if a[0] == nil {
			return nil, nil
		}
		n, err := asElement(a[0])
		if err != nil {
			return nil, err
		}
		if n.Kind == value.Document {
			n = n.First
		}
		return read(n)
	})
}

func asElement(v value.Value) (*value.Node, error) {
	n, ok := v.(*value.Node)
	if !ok {
		return nil, value.Errorf(value.WrongType, "an element is needed, but this is %s", v.TypeName())
	}
	return n, nil
}
