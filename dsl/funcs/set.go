package funcs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/weirflow/weir/dsl/value"
)

var setFuncs = []*Func{
	{
		Name: "distinct", Params: []Param{needed("list", List)}, Returns: List,
		Help:     "The list without the items that are `==` to an earlier one.",
		Examples: []Example{{`distinct(["b", "a", "b"])`, `["b", "a"]`}, {`distinct([1.0, 1])`, `[1.0]`}},
		Call:     pure(union),
	},
	{
		Name: "toset", Params: []Param{needed("list", List)}, Returns: List,
		Help:     "The same as `distinct`: a set is a list with no repeats, and keeps its order.",
		Examples: []Example{{`toset(["b", "a", "b"])`, `["b", "a"]`}},
		Call:     pure(union),
	},
	{
		Name: "setunion", Params: []Param{needed("lists", List)}, Variadic: true, Returns: List,
		Help:     "The distinct items of all the lists, in order.",
		Examples: []Example{{`setunion(["b", "a"], ["c", "b"])`, `["b", "a", "c"]`}},
		Call:     pure(union),
	},
	{
		Name: "setintersection", Params: []Param{needed("list", List), needed("others", List)}, Variadic: true, Returns: List,
		Help:     "The distinct items of the first list that every other has too, in order.",
		Examples: []Example{{`setintersection(["c", "b", "a"], ["a", "c"])`, `["c", "a"]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return sift(a, len(a)-1) }),
	},
	{
		Name: "setsubtract", Params: []Param{needed("list", List), needed("other", List)}, Returns: List,
		Help:     "The distinct items of the first list that the other lacks, in order.",
		Examples: []Example{{`setsubtract(["c", "b", "a"], ["b"])`, `["c", "a"]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return sift(a, 0) }),
	},
	{
		Name: "sort", Params: []Param{needed("list", List)}, Returns: List,
		Help:     "The items in rising order, with nulls last. Text sorts by its characters, unless a number or a time is among the items.",
		Examples: []Example{{`sort(["b", "10", "9"])`, `["10", "9", "b"]`}, {`sort([10, 9])`, `[9, 10]`}},
		Call:     pure(func(a arguments) (value.Value, error) { return sortBy(a.list(0), a.list(0), commonType(a.list(0))) }),
	},
	{
		Name: "sortby", Params: []Param{needed("list", List), needed("field", Text), optional(parsed("as", orderType))}, Returns: List,
		Help: "Objects or elements in rising order of a field, with nulls last; equal ones keep their order. " +
			"The fields compare as `\"number\"`, `\"time\"` or `\"text\"`: by default, the first of these that they all are.",
		Examples: []Example{
			{`sortby([{ seq = "10" }, { seq = "9" }], "seq")`, `[{ seq = "9" }, { seq = "10" }]`},
			{`sortby([{ seq = "9" }, { seq = "10" }], "seq", "text")`, `[{ seq = "10" }, { seq = "9" }]`},
		},
		Call: pure(sortByField),
	},
	{
		Name: "groupby", Params: []Param{needed("list", List), needed("field", Text)}, Returns: Object,
		Help:     "An object with a list of items for each text that the field has, in order of first appearance. An item without the field is an error.",
		Examples: []Example{{`groupby([{ u = "KW", q = 1 }, { u = "A", q = 2 }, { u = "KW", q = 3 }], "u").KW[*].q`, `[1, 3]`}},
		Call:     pure(groupBy),
	},
}

// commonType is what items convert to beside each other, by the rules of ==.
func commonType(items value.List) Type {
	common := Text
	for _, item := range items {
		switch item.(type) {
		case value.Bool:
			return Bool
		case value.Time:
			common = Time
		case value.Number:
			if common == Text {
				common = Number
			}
		}
	}
	return common
}

// identity is text that equal items share, where single values are read as a type.
func identity(item value.Value, as Type) (string, error) {
	switch item.(type) {
	case value.List, value.Nodes, *value.Object, value.Ref:
		return compositeIdentity(item)
	}
	if value.IsNull(item) {
		return "null", nil
	}
	v, err := as.Convert(item)
	if err != nil {
		return "", err
	}
	switch typed := v.(type) {
	case value.Time:
		return "=" + typed.UTC().Format(time.RFC3339Nano), nil
	case value.Number:
		var d apd.Decimal
		if err := typed.Decimal(&d); err != nil {
			return "", err
		}
		d.Reduce(&d)
		plain, err := value.FromDecimal(&d)
		return "=" + string(plain), err
	}
	text, err := value.AsText(v)
	return "=" + text, err
}

func compositeIdentity(item value.Value) (string, error) {
	var b strings.Builder
	var parts value.List
	switch v := item.(type) {
	case value.Ref:
		return "&" + v.Keyword() + "." + v.Address(), nil
	case *value.Object:
		b.WriteByte('{')
		for _, name := range slices.Sorted(slices.Values(v.Names())) {
			parts = append(parts, value.Text(name), v.Get(name))
		}
	default:
		b.WriteByte('[')
		parts = spread(v)
	}
	for i, part := range parts {
		id, err := identity(part, commonType(parts[i:i+1]))
		if err != nil {
			return "", err
		}
		b.WriteString(strconv.Itoa(len(id)))
		b.WriteString(id)
	}
	return b.String(), nil
}

func union(a arguments) (value.Value, error) { return sift(arguments{a.concat()}, 0) }

// sift keeps the distinct items of the first list that exactly sharers of the others have.
func sift(lists arguments, sharers int) (value.Value, error) {
	as := commonType(lists.concat())
	type tally struct{ lists, lastList int }
	seen, kept := map[string]tally{}, value.List{}
	for i := len(lists) - 1; i >= 0; i-- {
		for position, item := range lists.list(i) {
			id, err := identity(item, as)
			if err != nil {
				return nil, atItem(position, err)
			}
			t := seen[id]
			if t.lists > 0 && t.lastList == i {
				continue
			}
			seen[id] = tally{t.lists + 1, i}
			if i == 0 && t.lists == sharers {
				kept = append(kept, item)
			}
		}
	}
	return kept, nil
}

var orderType = choice(map[string]Type{"number": Number, "time": Time, "text": Text})

func sortByField(a arguments) (value.Value, error) {
	keys, err := pluck(a.list(0), a.text(1))
	if err != nil {
		return nil, err
	}
	if len(a) > 2 {
		as, err := orderType(a.text(2))
		if err != nil {
			return nil, err
		}
		return sortBy(a.list(0), keys, as)
	}
	for _, as := range []Type{Number, Time} {
		if sorted, err := sortBy(a.list(0), keys, as); err == nil {
			return sorted, nil
		}
	}
	return sortBy(a.list(0), keys, commonType(keys))
}

// sortKey is an item's key, read once. Only the part for the order's type is set.
type sortKey struct {
	position int
	absent   bool
	text     string
	number   apd.Decimal
	time     time.Time
}

func (k *sortKey) read(v value.Value, as Type) (err error) {
	// Empty text is no number or time, so among those it is as good as null.
	if k.absent = value.IsNull(v) || as != Text && value.IsEmpty(v); k.absent {
		return nil
	}
	switch as {
	case Number:
		var n value.Number
		if n, err = value.AsNumber(v); err == nil {
			err = n.Decimal(&k.number)
		}
	case Time:
		k.time, err = value.AsTime(v)
	default:
		k.text, err = value.AsText(v)
	}
	return err
}

func (k *sortKey) compare(other *sortKey) int {
	switch {
	case k.absent && !other.absent:
		return +1
	case other.absent && !k.absent:
		return -1
	}
	return cmp.Or(strings.Compare(k.text, other.text), k.number.Cmp(&other.number), k.time.Compare(other.time), k.position-other.position)
}

func sortBy(items, keys value.List, as Type) (value.Value, error) {
	order := make([]*sortKey, len(items))
	for i, key := range keys {
		order[i] = &sortKey{position: i}
		if err := order[i].read(key, as); err != nil {
			return nil, atItem(i, err)
		}
	}
	slices.SortFunc(order, (*sortKey).compare)
	sorted := make(value.List, len(items))
	for i, key := range order {
		sorted[i] = items[key.position]
	}
	return sorted, nil
}

// pluck reads one field of each item.
func pluck(items value.List, field string) (value.List, error) {
	name, fields := value.Name(field), make(value.List, len(items))
	for i, item := range items {
		var err error
		if fields[i], err = value.Select(item, &name); err != nil {
			return nil, atItem(i, err)
		}
	}
	return fields, nil
}

func groupBy(a arguments) (value.Value, error) {
	keys, err := pluck(a.list(0), a.text(1))
	if err != nil {
		return nil, err
	}
	var groups value.Builder
	for i, item := range a.list(0) {
		key, err := value.AsText(keys[i])
		if err != nil {
			return nil, atItem(i, err)
		}
		earlier, _ := groups.Lookup(key)
		members, _ := earlier.(value.List)
		groups.Set(key, append(members, item))
	}
	return groups.Object(), nil
}
