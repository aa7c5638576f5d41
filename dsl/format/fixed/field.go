package fixed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// MaxWidth is the most characters in a record.
const MaxWidth = 1 << 20

// field is one stretch of a record.
type field struct {
	name         string
	start, width int // in characters
	right        bool
	pad          string
	numeric      bool
	decimals     int    // digits after the unwritten point
	sign         string // "leading" or "trailing" where + is written too
}

// newField reads a width, or an object of settings. Its errors follow the field's name.
func newField(name string, declared value.Value) (field, error) {
	settings, ok := declared.(*value.Object)
	if !ok {
		settings = value.ObjectOf(value.Field{Name: "width", Value: declared})
	}
	f, align := field{name: name}, ""
	for setting, v := range settings.All() {
		if v == nil {
			continue
		}
		var err error
		switch setting {
		case "width":
			f.width, err = within(v, 1, MaxWidth)
		case "decimals":
			f.decimals, err = within(v, 0, value.MaxDigits)
			f.numeric = true
		case "sign":
			f.sign, err = oneOf(v, "minus", "leading", "trailing")
			f.numeric = true
		case "align":
			align, err = oneOf(v, "left", "right")
		case "pad":
			if f.pad, _ = value.AsText(v); utf8.RuneCountInString(f.pad) != 1 || strings.ContainsAny(f.pad, "\r\n\x00") {
				err = errors.New("one character")
			}
		default:
			return f, fmt.Errorf("has no setting %q; there are width, align, pad, decimals and sign", setting)
		}
		if err != nil {
			return f, fmt.Errorf("needs its %s to be %w", setting, err)
		}
	}
	f.right = align == "right" || align == "" && (f.numeric || f.pad == "0")
	if f.numeric && f.right {
		f.pad = cmp.Or(f.pad, "0")
	}
	switch f.pad = cmp.Or(f.pad, " "); {
	case f.width == 0:
		return f, errors.New("needs a width")
	case strings.ContainsAny(f.pad, "123456789") || f.pad == "0" && !f.right || f.numeric && strings.ContainsAny(f.pad, "+-"):
		return f, fmt.Errorf("cannot be padded there with %q, which would change a number", f.pad)
	}
	return f, nil
}

func within(v value.Value, least, most int) (int, error) {
	n, err := value.AsInt(v)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("a whole number from %d to %d", least, most)
	}
	return n, nil
}

func oneOf(v value.Value, words ...string) (string, error) {
	word, _ := value.AsText(v)
	if !slices.Contains(words, word) {
		return "", fmt.Errorf("one of %s", strings.Join(words, ", "))
	}
	return word, nil
}

func (f *field) write(v value.Value) (string, error) {
	given, err := flat.Cell(f.name, v)
	if err != nil || given == "" { // never zeros: no amount is not an amount of 0
		return strings.Repeat(" ", f.width), err
	}
	text := given
	if f.numeric {
		if text, err = f.digits(given); err != nil {
			return "", err
		}
	}
	switch width := utf8.RuneCountInString(text); {
	case width > f.width:
		return "", value.Errorf(value.Unwritable, "the field %q is %d characters wide, but %s needs %d", f.name, f.width, value.Quote(given), width)
	case strings.ContainsAny(text, "\r\n"):
		return "", value.Errorf(value.Unwritable, "the field %q cannot hold the line end in %s", f.name, value.Quote(given))
	}
	return flat.Pad(text, f.width, f.pad, f.right), nil
}

// digits writes a number without its point.
func (f *field) digits(text string) (string, error) {
	n, err := value.ParseNumber(text)
	if err != nil {
		return "", value.Errorf(value.NotNumber, "the field %q needs a number, but this is %s", f.name, value.Quote(text))
	}
	magnitude, negative := strings.CutPrefix(string(n), "-")
	whole, fraction, _ := strings.Cut(magnitude, ".")
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > f.decimals {
		return "", value.Errorf(value.Unwritable, "the field %q has %d decimals, too few for %s; round it", f.name, f.decimals, n)
	}
	digits, sign := cmp.Or(strings.TrimLeft(whole+flat.Pad(fraction, f.decimals, "0", false), "0"), "0"), "+"
	if negative {
		sign = "-"
	}
	switch {
	case f.sign == "trailing":
		return digits + sign, nil
	case f.sign == "leading" || negative:
		return sign + digits, nil
	}
	return digits, nil
}

// read removes the padding, but not zeros from text, where they may be part of an id.
func (f *field) read(text string) (value.Value, error) {
	switch blank := isBlank(text); {
	case blank && f.numeric:
		return nil, nil
	case blank:
		return value.Text(""), nil
	case f.pad == "0":
	case f.right:
		text = strings.TrimLeft(text, f.pad)
	default:
		text = strings.TrimRight(text, f.pad)
	}
	if !f.numeric {
		return value.Text(text), nil
	}
	digits, sign := strings.Trim(text, " "), ""
	switch last := len(digits) - 1; {
	case last < 0:
	case f.sign == "trailing" && (digits[last] == '-' || digits[last] == '+'):
		digits, sign = digits[:last], digits[last:]
	case f.sign != "trailing" && (digits[0] == '-' || digits[0] == '+'):
		digits, sign = digits[1:], digits[:1]
	}
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return nil, fmt.Errorf("the field %q, at character %d, is %s, which is not digits with %d decimals implied and a %s sign",
			f.name, f.start+1, value.Quote(text), f.decimals, cmp.Or(f.sign, "minus"))
	}
	digits = flat.Pad(digits, f.decimals, "0", true)
	point := len(digits) - f.decimals
	return value.ParseNumber(sign + digits[:point] + "." + digits[point:])
}
