package funcs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// Limits on what one call may make, so that no message can exhaust memory.
const (
	MaxText  = 256 << 20 // bytes of text
	MaxItems = 1_000_000 // items of a list that a function generates
	MaxWidth = 1 << 20   // characters that text is padded to
)

// Group is a family of functions, and a section of the reference page.
type Group struct {
	Title string
	Funcs []*Func
}

var groups = []Group{
	{"Missing values and types", presenceFuncs},
	{"Text", textFuncs},
	{"Formatting", formatFuncs},
	{"Patterns", patternFuncs},
	{"Numbers", numberFuncs},
	{"Lists", listFuncs},
	{"Sets, order and groups", setFuncs},
	{"Objects", objectFuncs},
	{"Documents and tables", documentFuncs},
	{"Times", timeFuncs},
	{"Encodings", encodingFuncs},
	{"Hashes and ids", hashFuncs},
}

var byName = func() map[string]*Func {
	index := map[string]*Func{}
	for _, f := range All() {
		index[f.Name] = f
	}
	return index
}()

// Lookup finds a function by its name.
func Lookup(name string) (*Func, bool) {
	f, ok := byName[name]
	return f, ok
}

// Groups returns the library by family. The caller must not change it.
func Groups() []Group { return groups }

// All returns every function, in the order of Groups.
func All() []*Func {
	var all []*Func
	for _, g := range groups {
		all = append(all, g.Funcs...)
	}
	return all
}

// arguments are those of one call, already converted to their parameters' types.
type arguments []value.Value

func (a arguments) text(i int) string         { return string(a[i].(value.Text)) }
func (a arguments) number(i int) value.Number { return a[i].(value.Number) }
func (a arguments) time(i int) value.Time     { return a[i].(value.Time) }

func (a arguments) list(i int) value.List {
	list, _ := a[i].(value.List) // null is empty
	return list
}

func (a arguments) object(i int) *value.Object {
	object, _ := a[i].(*value.Object) // null is empty
	return object
}

// textOr reads an optional argument.
func (a arguments) textOr(i int, absent string) string {
	if i >= len(a) {
		return absent
	}
	return a.text(i)
}

// intOr reads an optional whole number.
func (a arguments) intOr(i, absent int) (int, error) {
	if i >= len(a) {
		return absent, nil
	}
	return value.AsInt(a[i])
}

// pure is the Call of a function that reads only its arguments.
func pure(call func(arguments) (value.Value, error)) func(World, []value.Value) (value.Value, error) {
	return func(_ World, args []value.Value) (value.Value, error) { return call(args) }
}

// needed is a parameter that refuses null.
func needed(name string, t Type) Param { return Param{Name: name, Type: t} }

// subject is a parameter whose null makes the result null.
func subject(name string, t Type) Param { return Param{Name: name, Type: t, Null: Propagate} }

// nullable is a parameter that takes null like any other value.
func nullable(name string, t Type) Param { return Param{Name: name, Type: t, Null: Accept} }

func optional(p Param) Param {
	p.Optional = true
	return p
}

// parsed is a text parameter in a small language of its own, vetted at load by parse.
func parsed[T any](name string, parse func(string) (T, error)) Param {
	return Param{Name: name, Type: Text, Check: func(v value.Value) error {
		text, err := value.AsText(v)
		if err == nil {
			_, err = parse(text)
		}
		return err
	}}
}

// checkParsed applies a rule to a parsed argument, if it is known at load.
func checkParsed[T any](known value.Value, parse func(string) (T, error), rule func(T) error) error {
	if known == nil {
		return nil
	}
	text, _ := value.AsText(known) // its Param has checked that
	result, err := parse(text)
	if err != nil {
		return err
	}
	return rule(result)
}

func badArgument(format string, args ...any) error {
	return value.Errorf(value.BadArgument, format, args...)
}

// checkSize refuses text of more than MaxText bytes, before it is made.
func checkSize(bytes int) error {
	if bytes > MaxText {
		return value.Errorf(value.TooLarge, "the result would be longer than %d MB", MaxText>>20)
	}
	return nil
}

func tooManyItems() error {
	return value.Errorf(value.TooLarge, "the result would have more than %d items", MaxItems)
}

// atItem says which item of a list an error is about.
func atItem(position int, err error) error {
	placed := *value.AsError(err)
	placed.Message = fmt.Sprintf("item [%d]: %s", position, placed.Message)
	return &placed
}

// choice makes the parser of an argument that is one of a few words.
func choice[T any](choices map[string]T) func(string) (T, error) {
	return func(word string) (T, error) {
		chosen, ok := choices[word]
		if !ok {
			return chosen, badArgument("%s is none of %s", value.Quote(word), strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		return chosen, nil
	}
}
