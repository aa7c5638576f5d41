package funcs

import (
	"slices"

	"github.com/weirflow/weir/dsl/value"
)

var listFuncs = []*Func{
	{
		Name: "length", Params: []Param{nullable("collection", Any)}, Returns: Number,
		Help:     "How many items a list has, how many elements a path selects, or how many fields an object has. It never counts characters: `strlen` does.",
		Examples: []Example{{`length(["a", "b"])`, `2`}, {`length(null)`, `0`}, {`length(xmldecode("<o><l>abc</l></o>").o.l)`, `1`}},
		Call:     pure(length),
	},
	{
		Name: "concat", Params: []Param{needed("lists", List)}, Variadic: true, Returns: List,
		Help:     "The items of each list in turn.",
		Examples: []Example{{`concat([1], null, [2, 3])`, `[1, 2, 3]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return a.concat(), nil }),
	},
	{
		Name: "flatten", Params: []Param{needed("list", List)}, Returns: List,
		Help:     "The list with each list or selection inside it, at any depth, replaced by its items. Nulls are dropped.",
		Examples: []Example{{`flatten([[1, [2]], null, 3])`, `[1, 2, 3]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return appendFlat(value.List{}, a.list(0)), nil }),
	},
	{
		Name: "compact", Params: []Param{needed("list", List)}, Returns: List,
		Help:     "The list without its null and empty items.",
		Examples: []Example{{`compact(["a", "", null, 0])`, `["a", 0]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return slices.DeleteFunc(a.concat(), value.IsEmpty), nil }),
	},
	{
		Name: "reverse", Params: []Param{needed("list", List)}, Returns: List,
		Help:     "The items in reverse order.",
		Examples: []Example{{`reverse([1, 2, 3])`, `[3, 2, 1]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return reversed(a.concat()), nil }),
	},
	{
		Name: "slice", Params: []Param{needed("list", List), needed("start", Number), optional(needed("end", Number))}, Returns: List,
		Help:     "The items from start, counted from 0, up to but not including end. Positions past the list's end select nothing.",
		Examples: []Example{{`slice(["a", "b", "c"], 1, 2)`, `["b"]`}, {`slice(["a", "b"], 0, 5)`, `["a", "b"]`}},
		Call:     pure(slice),
	},
	{
		Name: "chunklist", Params: []Param{needed("list", List), needed("size", Number)}, Returns: List,
		Help:     "The list cut into lists of at most size items.",
		Examples: []Example{{`chunklist([1, 2, 3], 2)`, `[[1, 2], [3]]`}},
		Call: pure(func(a arguments) (value.Value, error) {
			size, err := value.AsInt(a[1])
			if err != nil {
				return nil, err
			}
			if size < 1 {
				return nil, badArgument("the size must be at least 1, but it is %d", size)
			}
			chunks := value.List{}
			for chunk := range slices.Chunk(a.list(0), size) {
				chunks = append(chunks, chunk)
			}
			return chunks, nil
		}),
	},
	{
		Name: "range", Params: []Param{needed("start", Number), optional(needed("limit", Number)), optional(needed("step", Number))}, Returns: List,
		Help:     "The numbers from start up to but not including limit. A single argument is the limit, from 0. The step is 1 unless given, so counting down needs one.",
		Examples: []Example{{`range(3)`, `[0, 1, 2]`}, {`range(1, 0, -0.5)`, `[1, 0.5]`}, {`range(1, 0)`, `[]`}},
		Call:     pure(numberRange),
	},
	{
		Name: "contains", Params: []Param{needed("list", List), nullable("value", One)}, Returns: Bool,
		Help:     "Whether an item is `==` to the value. To search in text, see `strcontains`.",
		Examples: []Example{{`contains(["A", "B"], "B")`, `true`}, {`contains([1, 2], "02")`, `true`}, {`contains(["A"], null)`, `false`}},
		Call: pure(func(a arguments) (value.Value, error) {
			position, err := find(a.list(0), a[1])
			return value.Bool(position >= 0), err
		}),
	},
	{
		Name: "index", Params: []Param{needed("list", List), nullable("value", One)}, Returns: Number,
		Help:     "The position of the first item that is `==` to the value. None is the error `missing_value`, which `try` catches.",
		Examples: []Example{{`index(["A", "B"], "B")`, `1`}},
		Call: pure(func(a arguments) (value.Value, error) {
			position, err := find(a.list(0), a[1])
			if err == nil && position < 0 {
				err = value.Errorf(value.MissingValue, "the list has no such item")
			}
			return value.Int(position), err
		}),
	},
	{
		Name: "element", Params: []Param{needed("list", List), needed("position", Number)},
		Help:     "The item at a position that wraps around, so that -1 is the last. It is null for an empty list.",
		Examples: []Example{{`element(["a", "b", "c"], -1)`, `"c"`}, {`element(["a", "b"], 2)`, `"a"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			items := a.list(0)
			position, err := value.AsInt(a[1])
			if err != nil || len(items) == 0 {
				return nil, err
			}
			return items[(position%len(items)+len(items))%len(items)], nil
		}),
	},
	{
		Name: "one", Params: []Param{needed("list", List)},
		Help:     "The list's only item, or null if it has none. Two are the error `not_single`.",
		Examples: []Example{{`one(["a"])`, `"a"`}, {`one([])`, `null`}},
		Call: pure(func(a arguments) (value.Value, error) {
			if n := len(a.list(0)); n > 1 {
				return nil, value.Errorf(value.NotSingle, "the list has %d items where at most one is allowed", n)
			}
			first := value.At(0)
			return value.Select(a[0], &first)
		}),
	},
	quantifier("alltrue", false, "Whether every item is true. It is true of an empty list.", Example{`alltrue([true, "true"])`, `true`}),
	quantifier("anytrue", true, "Whether some item is true.", Example{`anytrue([false, 1 < 2])`, `true`}),
}

// concat returns a new list of the items of all the arguments.
func (a arguments) concat() value.List {
	items := value.List{}
	for i := range a {
		items = append(items, a.list(i)...)
	}
	return items
}

// reversed reverses items in place.
func reversed[S ~[]E, E any](items S) S {
	slices.Reverse(items)
	return items
}

func length(a arguments) (value.Value, error) {
	switch v := a[0].(type) {
	case *value.Object:
		return value.Int(v.Len()), nil
	case value.Nodes: // without making a List of them all
		return value.Int(len(v)), nil
	case value.Text:
		return nil, value.Errorf(value.WrongType, "length counts items, but this is text; strlen counts characters")
	}
	items, err := value.AsList(a[0])
	return value.Int(len(items)), err
}

func appendFlat(flat, items value.List) value.List {
	for _, item := range items {
		switch item.(type) {
		case value.List, value.Nodes:
			flat = appendFlat(flat, spread(item))
		default:
			if !value.IsNull(item) {
				flat = append(flat, item)
			}
		}
	}
	return flat
}

func slice(a arguments) (value.Value, error) {
	items := a.list(0)
	start, err := value.AsInt(a[1])
	if err != nil {
		return nil, err
	}
	end, err := a.intOr(2, max(start, len(items)))
	if err != nil {
		return nil, err
	}
	if start < 0 || end < start {
		return nil, badArgument("a slice cannot run from %d to %d", start, end)
	}
	return slices.Clip(items[min(start, len(items)):min(end, len(items))]), nil
}

func numberRange(a arguments) (value.Value, error) {
	n, limit, step := value.Number("0"), a.number(0), value.Number("1")
	if len(a) > 1 {
		n, limit = a.number(0), a.number(1)
	}
	if len(a) > 2 {
		step = a.number(2)
	}
	direction, err := step.Cmp("0")
	if err != nil {
		return nil, err
	}
	if direction == 0 {
		return nil, badArgument("the step cannot be 0")
	}
	furthest, err := step.Mul(value.Int(MaxItems))
	if err == nil {
		furthest, err = furthest.Add(n)
	}
	if err != nil {
		return nil, err
	}
	if order, _ := limit.Cmp(furthest); order == direction { // a limit that cannot be compared fails below
		return nil, tooManyItems()
	}
	for numbers, size := (value.List{}), 0; ; {
		if order, err := limit.Cmp(n); order != direction || err != nil {
			return numbers, err
		}
		numbers, size = append(numbers, n), size+len(n)
		if err := checkSize(size); err != nil {
			return nil, err
		}
		if n, err = n.Add(step); err != nil {
			return nil, err
		}
	}
}

func find(items value.List, wanted value.Value) (int, error) {
	for i, item := range items {
		if equal, err := value.Equal(item, wanted); equal || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// quantifier is a function that gives decisive as soon as an item is that, and otherwise its opposite.
func quantifier(name string, decisive bool, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{needed("list", List)}, Returns: Bool, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) {
			for i, item := range a.list(0) {
				b, err := value.AsBool(item)
				if err != nil {
					return nil, atItem(i, err)
				}
				if b == decisive {
					return value.Bool(decisive), nil
				}
			}
			return value.Bool(!decisive), nil
		}),
	}
}
