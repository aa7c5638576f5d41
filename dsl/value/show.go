package value

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Show writes a value as HCL on one line, for plans and messages.
func Show(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case Number:
		return string(v)
	case Bool:
		return strconv.FormatBool(bool(v))
	case Ref:
		return v.Keyword() + "." + v.Address()
	case List, Nodes:
		items, _ := AsList(v)
		shown := make([]string, len(items))
		for i, item := range items {
			shown[i] = Show(item)
		}
		return "[" + strings.Join(shown, ", ") + "]"
	case *Object:
		return showObject(v)
	case *Node:
		if v.Nil {
			return "null"
		}
		if !v.IsLeaf() {
			return "<" + v.Local + ">…"
		}
	}
	text, _ := AsText(v)
	return strconv.Quote(text)
}

func showObject(o *Object) string {
	if o.Len() == 0 {
		return "{}"
	}
	var fields []string
	for name, v := range o.All() {
		if !hclsyntax.ValidIdentifier(name) {
			name = strconv.Quote(name)
		}
		fields = append(fields, name+" = "+Show(v))
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}
