package funcs

import "github.com/weirflow/weir/dsl/value"

var objectFuncs = []*Func{
	{
		Name: "keys", Params: []Param{nullable("object", Object)}, Returns: List,
		Help:     "The names of an object's fields, in their order.",
		Examples: []Example{{`keys({ b = 1, a = 2 })`, `["b", "a"]`}},
		Call: pure(func(a arguments) (value.Value, error) {
			names := make(value.List, 0, a.object(0).Len())
			for name := range a.object(0).All() {
				names = append(names, value.Text(name))
			}
			return names, nil
		}),
	},
	{
		Name: "values", Params: []Param{nullable("object", Object)}, Returns: List,
		Help:     "The values of an object's fields, in their order.",
		Examples: []Example{{`values({ b = 1, a = 2 })`, `[1, 2]`}},
		Call: pure(func(a arguments) (value.Value, error) {
			values := make(value.List, 0, a.object(0).Len())
			for _, v := range a.object(0).All() {
				values = append(values, v)
			}
			return values, nil
		}),
	},
	{
		Name: "lookup", Params: []Param{nullable("object", One), nullable("name", Text), optional(nullable("default", Any))},
		Help:     "A field of an object or an element, or the default where the field or its name is null.",
		Examples: []Example{{`lookup({ a = 1 }, "a", 0)`, `1`}, {`lookup({ a = 1 }, "b", 0)`, `0`}},
		Call:     pure(lookup),
	},
	{
		Name: "merge", Params: []Param{nullable("objects", Object)}, Variadic: true, Returns: Object,
		Help:     "The fields of all the objects. A later value replaces an earlier one, in its place.",
		Examples: []Example{{`merge({ a = 1, b = 2 }, null, { a = 3, c = 4 })`, `{ a = 3, b = 2, c = 4 }`}},
		Call: pure(func(a arguments) (value.Value, error) {
			var merged value.Builder
			most := 0
			for i := range a {
				most += a.object(i).Len()
			}
			merged.Grow(most)
			for i := range a {
				for name, v := range a.object(i).All() {
					merged.Set(name, v)
				}
			}
			return merged.Object(), nil
		}),
	},
	{
		Name: "zipmap", Params: []Param{needed("names", List), needed("values", List)}, Returns: Object,
		Help:     "An object from a list of names and a list of values. A name that occurs twice is the error `duplicate_key`.",
		Examples: []Example{{`zipmap(["a", "b"], [1, 2])`, `{ a = 1, b = 2 }`}},
		Call:     pure(zipmap),
	},
}

func lookup(a arguments) (value.Value, error) {
	var found value.Value
	if !value.IsNull(a[1]) {
		name := value.Name(a.text(1))
		var err error
		if found, err = value.Select(a[0], &name); err != nil {
			return nil, err
		}
	}
	if value.IsNull(found) && len(a) > 2 {
		return a[2], nil
	}
	return found, nil
}

func zipmap(a arguments) (value.Value, error) {
	names, values := a.list(0), a.list(1)
	if len(names) != len(values) {
		return nil, badArgument("there are %d names for %d values", len(names), len(values))
	}
	var b value.Builder
	for i := range names {
		name, err := value.AsText(names[i])
		if err != nil {
			return nil, atItem(i, err)
		}
		if _, taken := b.Lookup(name); taken {
			return nil, value.Errorf(value.DuplicateKey, "the name %s occurs twice", value.Quote(name))
		}
		b.Set(name, values[i])
	}
	return b.Object(), nil
}
