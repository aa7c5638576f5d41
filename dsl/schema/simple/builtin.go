package simple

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Builtin is one of XML Schema's own types.
type Builtin struct {
	*Type
	Base string // the name of the type that it derives from
}

// Builtins returns XML Schema's own simple types by name. The caller must not
// change the map.
var Builtins = sync.OnceValue(func() map[string]Builtin {
	b := builtins{}
	b.add("anySimpleType", "anyType", Type{read: readString})
	b.addTexts()
	b.addNumbers()
	b.primitive("boolean", Type{read: readBoolean})
	b.primitive("hexBinary", Type{read: readBinary(hex.DecodeString), unit: "bytes"})
	b.primitive("base64Binary", Type{read: readBinary(decodeBase64), unit: "bytes"})
	b.primitive("duration", Type{read: readString, facets: []facet{form(durationForm)}})
	for name, layout := range timeLayouts {
		b.primitive(name, Type{read: readTime(layout), compare: compareTimes})
	}
	return b
})

const (
	ncName       = `[\i-[:]][\c-[:]]*`
	seconds      = `([0-9]+(\.[0-9]*)?|\.[0-9]+)S`
	durationTime = `T([0-9]+H([0-9]+M)?(` + seconds + `)?|[0-9]+M(` + seconds + `)?|` + seconds + `)`
	durationForm = `-?P(([0-9]+Y([0-9]+M)?([0-9]+D)?|[0-9]+M([0-9]+D)?|[0-9]+D)(` + durationTime + `)?|` + durationTime + `)`
)

type builtins map[string]Builtin

func (b builtins) add(name, base string, t Type) {
	t.noun = "an xs:" + name
	b[name] = Builtin{&t, base}
}

func (b builtins) primitive(name string, t Type) {
	t.space = collapse
	b.add(name, "anySimpleType", t)
}

func (b builtins) derive(name, base string, facets ...facet) {
	t := *b[base].Type
	t.facets = slices.Concat(t.facets, facets)
	b.add(name, base, t)
}

func (b builtins) addTexts() {
	b.add("string", "anySimpleType", Type{read: readString, unit: "characters"})
	b.add("normalizedString", "string", Type{read: readString, unit: "characters", space: replace})
	b.add("token", "normalizedString", Type{read: readString, unit: "characters", space: collapse})
	b.primitive("anyURI", Type{read: readString, unit: "characters"})
	b.derive("language", "token", form(`[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*`))
	b.derive("NMTOKEN", "token", form(`\c+`))
	b.derive("Name", "token", form(`\i\c*`))
	b.derive("NCName", "Name", form(ncName))
	for _, name := range []string{"ID", "IDREF", "ENTITY"} {
		b.derive(name, "NCName")
	}
	for name, item := range map[string]string{"NMTOKENS": "NMTOKEN", "IDREFS": "IDREF", "ENTITIES": "ENTITY"} {
		list := List(b[item].Type)
		list.facets = []facet{form(`.+`)}
		b.primitive(name, *list)
	}
	for _, name := range []string{"QName", "NOTATION"} {
		b.primitive(name, Type{read: readQName, facets: []facet{form(`(` + ncName + `:)?` + ncName)}})
	}
}

func (b builtins) addNumbers() {
	b.primitive("float", Type{read: readFloat(32), compare: compareFloats})
	b.primitive("double", Type{read: readFloat(64), compare: compareFloats})
	b.primitive("decimal", Type{read: readDecimal, compare: compareDecimals})
	b.derive("integer", "decimal", func(d datum) error { return formIf(!strings.Contains(d.text, ".")) })
	for _, t := range []struct{ name, base, least, most string }{
		{"nonPositiveInteger", "integer", "", "0"},
		{"negativeInteger", "nonPositiveInteger", "", "-1"},
		{"long", "integer", "-9223372036854775808", "9223372036854775807"},
		{"int", "long", "-2147483648", "2147483647"},
		{"short", "int", "-32768", "32767"},
		{"byte", "short", "-128", "127"},
		{"nonNegativeInteger", "integer", "0", ""},
		{"positiveInteger", "nonNegativeInteger", "1", ""},
		{"unsignedLong", "nonNegativeInteger", "0", "18446744073709551615"},
		{"unsignedInt", "unsignedLong", "0", "4294967295"},
		{"unsignedShort", "unsignedInt", "0", "65535"},
		{"unsignedByte", "unsignedShort", "0", "255"},
	} {
		b.derive(t.name, t.base, func(d datum) error {
			return formIf((t.least == "" || compareKeys(d.key, t.least) >= 0) && (t.most == "" || compareKeys(d.key, t.most) <= 0))
		})
	}
}

func form(pattern string) facet {
	matches := matcher(pattern)
	return func(d datum) error { return formIf(matches(d.text)) }
}

func formIf(right bool) error {
	if right {
		return nil
	}
	return errForm
}

func readString(text string) (datum, error) {
	return datum{text: text, key: text, size: utf8.RuneCountInString(text)}, nil
}

// readQName keys by the local name, since a prefix is the sender's choice.
func readQName(text string) (datum, error) {
	return datum{text: text, key: text[strings.IndexByte(text, ':')+1:]}, nil
}

func readBoolean(text string) (datum, error) {
	switch text {
	case "true", "1":
		return datum{text: text, key: "true"}, nil
	case "false", "0":
		return datum{text: text, key: "false"}, nil
	}
	return datum{}, errForm
}

func readBinary(decode func(string) ([]byte, error)) func(string) (datum, error) {
	return func(text string) (datum, error) {
		data, err := decode(text)
		return datum{text: text, key: string(data), size: len(data)}, formIf(err == nil)
	}
}

func decodeBase64(text string) ([]byte, error) {
	return base64.StdEncoding.Strict().DecodeString(strings.ReplaceAll(text, " ", ""))
}

// readDecimal keys by the number with no idle zero, point or sign: "-.5", "12", "0".
func readDecimal(text string) (datum, error) {
	unsigned, negative := strings.CutPrefix(text, "-")
	if !negative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	whole, fraction, pointed := strings.Cut(unsigned, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return datum{}, errForm
	}
	key := strings.TrimLeft(unsigned, "0")
	if pointed {
		key = strings.TrimSuffix(strings.TrimRight(key, "0"), ".")
	}
	whole, fraction, _ = strings.Cut(key, ".")
	switch {
	case key == "":
		key = "0"
	case negative:
		key = "-" + key
	}
	return datum{text: text, key: key, digits: len(whole) + len(fraction), fraction: len(fraction)}, nil
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func compareDecimals(a, b datum) (int, bool) { return compareKeys(a.key, b.key), true }

// compareKeys orders two decimals by their digits, so that no length is too long.
func compareKeys(a, b string) int {
	a, negativeA := strings.CutPrefix(a, "-")
	b, negativeB := strings.CutPrefix(b, "-")
	wholeA, fractionA, _ := strings.Cut(strings.TrimPrefix(a, "0"), ".")
	wholeB, fractionB, _ := strings.Cut(strings.TrimPrefix(b, "0"), ".")
	order := 1
	if negativeA == negativeB {
		order = cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), cmp.Compare(wholeA, wholeB), cmp.Compare(fractionA, fractionB))
	} else if negativeB {
		return 1
	}
	if negativeA {
		return -order
	}
	return order
}

var isFloat = matcher(`[+\-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+\-]?[0-9]+)?|-?INF|NaN`)

func readFloat(bits int) func(string) (datum, error) {
	return func(text string) (datum, error) {
		f, _ := strconv.ParseFloat(text, bits) // out of range is infinite, which is a value
		return datum{text: text, key: strconv.FormatFloat(f, 'g', -1, bits), float: f}, formIf(isFloat(text))
	}
}

func compareFloats(a, b datum) (int, bool) {
	return cmp.Compare(a.float, b.float), !math.IsNaN(a.float) && !math.IsNaN(b.float)
}
