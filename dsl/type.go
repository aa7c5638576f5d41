package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/value"
)

// Type is the type of a variable or a param. HCL's own typeexpr has no
// references, and its conversion drops a misspelt attribute.
type Type struct {
	// Name is any, string, number, bool, time, list, map, object, or a block's keyword.
	Name       string
	Element    *Type
	Attributes []TypeAttribute
}

// TypeAttribute is one attribute of an object type.
type TypeAttribute struct {
	Name     string
	Type     Type
	Optional bool
	Default  value.Value
}

var simpleTypes = map[string]funcs.Type{"any": funcs.Any, "string": funcs.Text, "number": funcs.Number, "bool": funcs.Bool, "time": funcs.Time}

func (t Type) isSimple() bool {
	_, simple := simpleTypes[t.Name]
	return simple
}

func (t Type) String() string {
	switch t.Name {
	case "list", "map":
		return t.Name + "(" + t.Element.String() + ")"
	case "object":
		var attributes []string
		for _, a := range t.Attributes {
			spelt := a.Type.String()
			if a.Optional {
				spelt = "optional(" + spelt + ")"
			}
			attributes = append(attributes, a.Name+" = "+spelt)
		}
		return "object({ " + strings.Join(attributes, ", ") + " })"
	}
	return t.Name
}

// Parse reads a value as it is typed in a shell or a form: as it is for a simple
// type, and else as HCL.
func (t Type) Parse(text string) (value.Value, error) {
	if t.isSimple() {
		return t.Convert(value.Text(text))
	}
	file := &eval.File{Name: "value", Bytes: []byte(text)}
	found := &diag.List{}
	if problem := CheckLimits(file.Name, file.Bytes); problem != nil {
		return nil, value.Errorf(value.BadArgument, "%s", problem.Detail)
	}
	syntax, problems := hclsyntax.ParseExpression(file.Bytes, file.Name, hcl.InitialPos)
	if found.Add(problems...); !found.HasErrors() {
		if v, known := (eval.Context{File: file, Symbols: eval.NoSymbols{}, Diags: found}).Compile(syntax).Constant(); known {
			return t.Convert(v)
		}
	}
	return nil, value.Errorf(value.BadArgument, "%s is not a %s written in HCL", value.Quote(text), t)
}

// Convert makes v fit the type. Null fits every type.
func (t Type) Convert(v value.Value) (value.Value, error) {
	if value.IsNull(v) {
		return nil, nil
	}
	if simple, ok := simpleTypes[t.Name]; ok {
		return simple.Convert(v)
	}
	switch t.Name {
	case "list":
		items, err := value.AsList(v)
		converted := make(value.List, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			converted[i], err = t.Element.Convert(items[i])
			err = within(fmt.Sprint("item ", i), err)
		}
		return converted, err
	case "map", "object":
		fields, err := value.AsObject(v)
		if err != nil {
			return nil, err
		}
		return t.convertFields(fields)
	}
	if ref, ok := v.(value.Ref); !ok || ref.Keyword() != t.Name {
		return nil, value.Errorf(value.WrongType, "it takes a reference such as %s.<label>, but this is %s", t.Name, v.TypeName())
	}
	return v, nil
}

func (t Type) convertFields(fields *value.Object) (value.Value, error) {
	attributes := t.Attributes
	var names []string
	for _, a := range attributes {
		names = append(names, a.Name)
	}
	for _, name := range fields.Names() {
		if t.Element != nil {
			attributes = append(attributes, TypeAttribute{Name: name, Type: *t.Element})
		} else if !slices.Contains(names, name) {
			return nil, value.Errorf(value.WrongType, "it has no attribute %q.%s", name, diag.Suggest(name, names))
		}
	}
	var converted value.Builder
	for _, a := range attributes {
		field, given := fields.Lookup(a.Name)
		if !given && !a.Optional {
			return nil, value.Errorf(value.MissingValue, "the attribute %s is needed", a.Name)
		}
		if field == nil {
			field = a.Default
		}
		field, err := a.Type.Convert(field)
		if err != nil {
			return nil, within(a.Name, err)
		}
		converted.Set(a.Name, field)
	}
	return converted.Object(), nil
}

func within(place string, err error) error {
	if err == nil {
		return nil
	}
	failure := *value.AsError(err)
	failure.Message = "in " + place + ", " + failure.Message
	return &failure
}

// parseType reads a type expression, which may be nil.
func parseType(decoder block.Decoder, syntax hclsyntax.Expression) (Type, bool) {
	if syntax == nil {
		return Type{Name: "any"}, true
	}
	if call, ok := syntax.(*hclsyntax.FunctionCallExpr); ok && len(call.Args) == 1 {
		switch attributes, written := call.Args[0].(*hclsyntax.ObjectConsExpr); {
		case call.Name == "list" || call.Name == "map":
			element, ok := parseType(decoder, call.Args[0])
			return Type{Name: call.Name, Element: &element}, ok
		case call.Name == "object" && written:
			return parseObjectType(decoder, attributes)
		}
	}
	name := hcl.ExprAsKeyword(syntax)
	known := slices.Concat([]string{"string", "number", "bool", "time", "any"}, decoder.Catalog.Keywords(block.TopLevel))
	if slices.Contains(known, name) {
		return Type{Name: name}, true
	}
	decoder.Diags.Errorf(syntax.Range(), "Invalid type",
		"A type is string, number, bool, time, any, list(T), map(T), object({ … }) or a keyword such as queue, with no quotes.%s", diag.Suggest(name, known))
	return Type{}, false
}

func parseObjectType(decoder block.Decoder, syntax *hclsyntax.ObjectConsExpr) (Type, bool) {
	object, valid := Type{Name: "object"}, true
	for _, item := range syntax.Items {
		attribute := TypeAttribute{Name: hcl.ExprAsKeyword(item.KeyExpr)}
		if attribute.Name == "" {
			decoder.Diags.Errorf(item.KeyExpr.Range(), "Invalid type", "An attribute's name is written without quotes.")
			valid = false
		}
		inner := item.ValueExpr
		var ok bool
		if call, isCall := inner.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "optional" && len(call.Args) > 0 && len(call.Args) < 3 {
			attribute.Optional, inner = true, call.Args[0]
			if len(call.Args) == 2 {
				attribute.Default, ok = decoder.Known(&hclsyntax.Attribute{Name: "A default", Expr: call.Args[1]}, false)
				valid = valid && ok
			}
		}
		attribute.Type, ok = parseType(decoder, inner)
		object.Attributes, valid = append(object.Attributes, attribute), valid && ok
	}
	return object, valid
}
