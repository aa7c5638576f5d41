package funcs

import "github.com/weirflow/weir/dsl/value"

var presenceFuncs = []*Func{
	{
		Name: "try", Params: []Param{nullable("values", Any)}, Variadic: true,
		Help:     "The first argument that is neither null nor failed. It catches missing values and failed conversions, never `dvm_miss` or `not_single`.",
		Examples: []Example{{`try(tonumber("n/a"), 0)`, `0`}, {`try(null, "", "x")`, `""`}},
	},
	{
		Name: "can", Params: []Param{nullable("value", Any)}, Returns: Bool,
		Help:     "Whether the argument is neither null nor failed. It catches what `try` does.",
		Examples: []Example{{`can(tonumber("n/a"))`, `false`}, {`can(tonumber("12"))`, `true`}},
	},
	{
		Name: "required", Params: []Param{nullable("value", Any)},
		Help:     "The value, unless it is null or empty: that is the error `missing_value`, which names the path.",
		Examples: []Example{{`required("A1")`, `"A1"`}, {`can(required(""))`, `false`}},
	},
	{
		Name: "empty", Params: []Param{nullable("value", Any)}, Returns: Bool,
		Help:     "Whether the value is null, empty text, or a list or object with nothing in it.",
		Examples: []Example{{`empty("")`, `true`}, {`empty(null)`, `true`}, {`empty(" ")`, `false`}, {`empty(0)`, `false`}},
		Call:     pure(func(a arguments) (value.Value, error) { return value.Bool(value.IsEmpty(a[0])), nil }),
	},
	{
		Name: "coalesce", Params: []Param{nullable("values", Any)}, Variadic: true,
		Help:     "The first argument that is neither null nor empty, or null if there is none.",
		Examples: []Example{{`coalesce(null, "", "b")`, `"b"`}, {`coalesce([], [1])`, `[1]`}, {`coalesce("", null)`, `null`}},
		Call: pure(func(a arguments) (value.Value, error) {
			for _, v := range a {
				if !value.IsEmpty(v) {
					return v, nil
				}
			}
			return nil, nil
		}),
	},
	{
		Name: "typeof", Params: []Param{nullable("value", Any)}, Returns: Text,
		Help:     "One of `null`, `text`, `number`, `bool`, `time`, `list`, `object`, `element` and `reference`. An element with no children is `text`, and several elements are a `list`.",
		Examples: []Example{{`typeof("12")`, `"text"`}, {`typeof(12)`, `"number"`}, {`typeof(null)`, `"null"`}},
		Call:     pure(func(a arguments) (value.Value, error) { return typeOf(a[0]), nil }),
	},
	{
		Name: "isnumber", Params: []Param{nullable("value", One)}, Returns: Bool,
		Help:     "Whether the value is a number, or text that reads as one.",
		Examples: []Example{{`isnumber(" 007.50")`, `true`}, {`isnumber("0E68")`, `false`}, {`isnumber(null)`, `false`}},
		Call: pure(func(a arguments) (value.Value, error) {
			_, err := value.AsNumber(a[0])
			return value.Bool(err == nil), nil
		}),
	},
	conversion("tostring", Text, "The value as text. Null stays null.", Example{`tostring(10.50)`, `"10.50"`}),
	conversion("tonumber", Number, "The value as a number. Null stays null. For a decimal comma or grouped digits, see `parsenumber`.", Example{`tonumber("007.50")`, `7.50`}),
	conversion("tobool", Bool, "The value as a bool: `true`, `false`, `1` or `0` as text. Null stays null.", Example{`tobool("1")`, `true`}),
	conversion("totime", Time, "RFC 3339 text as a time. Null stays null. For other layouts, see `parsetime`.", Example{`totime("2027-01-31T14:30:00Z") < "2027-01-31T10:00:00-05:00"`, `true`}),
	{
		Name: "tolist", Params: []Param{nullable("value", Any)}, Returns: List,
		Help:     "A list or a selection of elements as a list. Null is an empty list, and any other value a list of one.",
		Examples: []Example{{`tolist(null)`, `[]`}, {`tolist("a")`, `["a"]`}, {`tolist([1, 2])`, `[1, 2]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return spread(a[0]), nil }),
	},
}

// conversion is a function whose whole work is the conversion of its argument.
func conversion(name string, to Type, help string, example Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("value", to)}, Returns: to, Help: help, Examples: []Example{example},
		Call: pure(func(a arguments) (value.Value, error) { return a[0], nil }),
	}
}

// spread is the items of a list or a selection, or else the one value.
func spread(v value.Value) value.List {
	if items, err := value.AsList(v); err == nil {
		return items
	}
	return value.List{v}
}

func typeOf(v value.Value) value.Text {
	if value.IsNull(v) {
		return "null"
	}
	switch v := v.(type) {
	case value.Text:
		return "text"
	case value.Number:
		return "number"
	case value.Bool:
		return "bool"
	case value.Time:
		return "time"
	case value.List, value.Nodes:
		return "list"
	case *value.Object:
		return "object"
	case *value.Node:
		if v.IsLeaf() {
			return "text"
		}
		return "element"
	}
	return "reference"
}
