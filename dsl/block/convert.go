package block

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/builtin"
	"github.com/weirflow/weir/dsl/value"
)

// Size is a number of bytes, written as a number or as text such as "16MB".
type Size int64

// converter reads a value that is known at load, and not null, as a field's Go type.
type converter func(d *Decoder, v value.Value) (reflect.Value, error)

func via[T any](convert func(value.Value) (T, error)) converter {
	return func(_ *Decoder, v value.Value) (reflect.Value, error) {
		converted, err := convert(v)
		return reflect.ValueOf(converted), err
	}
}

func isRef(t reflect.Type) bool { return t.Implements(reflect.TypeFor[value.Ref]()) }

func isWrittenAsText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t == reflect.TypeFor[time.Duration]() ||
		t == reflect.TypeFor[Size]() || t == reflect.TypeFor[format.Format]()
}

// converterFor returns nil for a type that is not read at load.
func converterFor(t reflect.Type) converter {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return via(AsDuration)
	case reflect.TypeFor[Size]():
		return via(asSize)
	case reflect.TypeFor[format.Format]():
		return via(asFormat)
	case reflect.TypeFor[*value.Object]():
		return via(value.AsObject)
	case reflect.TypeFor[value.Value]():
		return via(value.Single)
	case reflect.TypeFor[File]():
		return func(d *Decoder, v value.Value) (reflect.Value, error) {
			name, err := value.AsText(v)
			return reflect.ValueOf(d.Dir.Join(name)), err
		}
	}
	if isRef(t) {
		return func(d *Decoder, v value.Value) (reflect.Value, error) { return reflect.ValueOf(v), d.checkRef(t, v) }
	}
	switch t.Kind() {
	case reflect.String:
		return via(value.AsText)
	case reflect.Bool:
		return via(value.AsBool)
	case reflect.Int, reflect.Int64:
		return via(value.AsInt)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if element := converterFor(t.Elem()); element != nil {
			return func(d *Decoder, v value.Value) (reflect.Value, error) { return d.collect(t, element, v) }
		}
	}
	return nil
}

// collect fills a pointer, slice or map.
func (d *Decoder) collect(t reflect.Type, element converter, v value.Value) (reflect.Value, error) {
	var failure error
	convert := func(v value.Value) reflect.Value {
		converted, err := element(d, v)
		if err != nil || !converted.IsValid() {
			failure = errors.Join(failure, err)
			return reflect.Zero(t.Elem())
		}
		return converted.Convert(t.Elem())
	}
	var result reflect.Value
	switch t.Kind() {
	case reflect.Pointer:
		result = reflect.New(t.Elem())
		result.Elem().Set(convert(v))
	case reflect.Slice:
		var items value.List
		items, failure = value.AsList(v)
		result = reflect.MakeSlice(t, 0, len(items))
		for _, item := range items {
			result = reflect.Append(result, convert(item))
		}
	default:
		var fields *value.Object
		fields, failure = value.AsObject(v)
		result = reflect.MakeMap(t)
		for name, field := range fields.All() {
			if field != nil {
				result.SetMapIndex(reflect.ValueOf(name), convert(field))
			}
		}
	}
	return result, failure
}

func (d *Decoder) checkRef(t reflect.Type, v value.Value) error {
	if v != nil && reflect.TypeOf(v).AssignableTo(t) {
		return nil
	}
	return fmt.Errorf("it takes a reference to a declared %s, but this is %s", d.Catalog.Describe(t), value.TypeName(v))
}

var days = regexp.MustCompile(`^(\d{1,5})d$`)

// AsDuration reads a length of time such as "250ms", "1h30m" or "30d".
func AsDuration(v value.Value) (time.Duration, error) {
	text, err := value.AsText(v)
	if err != nil {
		return 0, err
	}
	spelt := text
	if match := days.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1])
		spelt = strconv.Itoa(24*count) + "h"
	}
	duration, err := time.ParseDuration(spelt)
	if err != nil || duration < 0 {
		return 0, value.Errorf(value.BadArgument, `%s is not a length of time such as "500ms", "30s", "5m", "2h" or "7d"`, value.Quote(text))
	}
	return duration, nil
}

var sizeSyntax = regexp.MustCompile(`^(\d{1,12}) ?(?:([KMG])i?)?B?$`)

func asSize(v value.Value) (Size, error) {
	text, err := value.AsText(v)
	if err != nil {
		return 0, err
	}
	match := sizeSyntax.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf(`%q is not a size such as "512KB" or "16MB"`, text)
	}
	count, err := strconv.ParseInt(match[1], 10, 64)
	return Size(count << map[string]int{"K": 10, "M": 20, "G": 30}[match[2]]), err
}

// FormatRef is a reference to a declared format.
type FormatRef interface {
	value.Ref
	Format() format.Format
}

func asFormat(v value.Value) (format.Format, error) {
	if declared, ok := v.(FormatRef); ok {
		return declared.Format(), nil
	}
	name, err := value.AsText(v)
	if err != nil {
		return nil, err
	}
	named, ok := builtin.Named(name)
	if !ok {
		return nil, fmt.Errorf("there is no format %q.%s", name, diag.Suggest(name, builtin.Names()))
	}
	return named, nil
}
