package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/weirflow/weir/dsl/value"
)

// maxJSONShapes bounds the combinations of subschemas that are described. Any
// further one is Unknown.
const maxJSONShapes = 20_000

var jsonTypes = map[string]Type{
	"null": Null, "boolean": Bool, "number": Number, "integer": Number, "string": String, "array": Array, "object": Object,
}

// jsonShapes holds the shapes made so far, by the subschemas that they obey.
type jsonShapes map[string]*Shape

// of describes the values that satisfy all the schemas. It uses only keywords
// that hold for every such value, so it may allow too much, but never too little.
func (made jsonShapes) of(schemas []*jsonschema.Schema) *Shape {
	var parts []*jsonschema.Schema
	for _, s := range schemas {
		parts = appendParts(parts, s)
	}
	var key strings.Builder
	for _, part := range parts {
		key.WriteString(part.Location + " ")
	}
	if s, ok := made[key.String()]; ok {
		return s
	}
	if len(parts) == 0 || len(made) == maxJSONShapes {
		return Unknown
	}
	s := &Shape{Type: typeOf(parts), Open: true, checkText: func(text string) error { return checkLiteral(schemas, text) }}
	made[key.String()] = s
	var items []*jsonschema.Schema
	for _, part := range parts {
		s.Open = s.Open && (part.AdditionalProperties != false || len(part.PatternProperties) > 0)
		if enum := enumOf(part); enum != nil {
			s.Enum = enum
		}
		if each, ok := part.Items.(*jsonschema.Schema); ok {
			items = append(items, each)
		} else if part.Items2020 != nil && len(part.PrefixItems) == 0 {
			items = append(items, part.Items2020)
		}
	}
	if s.Type&Array != 0 {
		s.Items = made.of(items)
	}
	if s.Type&Object != 0 {
		s.Children = made.properties(parts)
	} else {
		s.Open = false
	}
	return s
}

// appendParts adds s, and the schemas that apply wherever it does.
func appendParts(parts []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(parts, s) {
		return parts
	}
	parts = appendParts(append(parts, s), s.Ref)
	for _, part := range s.AllOf {
		parts = appendParts(parts, part)
	}
	return parts
}

func typeOf(parts []*jsonschema.Schema) Type {
	allowed := AnyType
	for _, part := range parts {
		if part.Types != nil {
			var named Type
			for _, name := range part.Types.ToStrings() {
				named |= jsonTypes[name]
			}
			allowed &= named
		}
	}
	return allowed
}

func enumOf(s *jsonschema.Schema) (texts []string) {
	var values []any
	switch {
	case s.Const != nil:
		values = []any{*s.Const}
	case s.Enum != nil:
		values = s.Enum.Values
	}
	for _, v := range values {
		switch v.(type) {
		case nil:
		case string, bool, json.Number:
			texts = append(texts, fmt.Sprint(v))
		default:
			return nil
		}
	}
	return texts
}

func (made jsonShapes) properties(parts []*jsonschema.Schema) (children []*Child) {
	declared, required := map[string][]*jsonschema.Schema{}, map[string]bool{}
	for _, part := range parts {
		for name, property := range part.Properties {
			declared[name] = append(declared[name], property)
		}
		for _, name := range part.Required {
			declared[name], required[name] = slices.Clip(declared[name]), true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		shape := made.of(declared[name])
		children = append(children, &Child{Name: name, Required: required[name], Nillable: shape.Type&Null != 0, Shape: shape})
	}
	return children
}

func checkLiteral(schemas []*jsonschema.Schema, text string) error {
	check := func(v value.Value) error {
		for _, s := range schemas {
			if violations := validateJSON(s, v); violations != nil {
				return errors.New(violations[0].Message)
			}
		}
		return nil
	}
	asString := check(value.Text(text))
	if asString == nil {
		return nil
	}
	if number, err := value.ParseNumber(text); err == nil && check(number) == nil {
		return nil
	}
	if truth, err := value.AsBool(value.Text(text)); err == nil && check(value.Bool(truth)) == nil {
		return nil
	}
	return fmt.Errorf("%s is not allowed: %w", value.Quote(text), asString)
}
