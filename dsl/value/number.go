package value

import (
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// MaxDigits bounds the digits and the exponent of a number, so that no message
// can make arithmetic slow.
const MaxDigits = 1000

// quotientDigits is what a division keeps, as in IEEE 754 decimal128.
const quotientDigits = 34

// Number is an exact decimal, held as a JSON number literal. Copying one is
// therefore free and keeps every digit, and the scale, as written.
type Number string

var (
	exact     = apd.BaseContext // no precision: nothing is rounded
	quotients = apd.BaseContext.WithPrecision(quotientDigits)
)

// TypeName implements Value.
func (Number) TypeName() string { return "a number" }

// Int makes a whole number.
func Int[T ~int | ~int32 | ~int64](i T) Number { return Number(strconv.FormatInt(int64(i), 10)) }

// ParseNumber reads numeric text: a sign, digits and a fraction, with spaces
// around them. An exponent is refused, since codes such as 0E68 look like one.
func ParseNumber(text string) (Number, error) {
	trimmed := strings.Trim(text, " \t\r\n")
	digits, negative := strings.CutPrefix(trimmed, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		if strings.Contains(digits, ",") && strings.Trim(digits, "0123456789,. ") == "" {
			return "", Errorf(NotNumber, `%s is not a number; say what its comma means with parsenumber, as in parsenumber(x, ",")`, Quote(text))
		}
		return "", Errorf(NotNumber, "%s is not a number", Quote(text))
	}
	if len(whole)+len(fraction) > MaxDigits {
		return "", errTooManyDigits()
	}
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		negative = negative && strings.Trim(fraction, "0") != ""
		whole = "0"
	}
	if fraction != "" {
		whole += "." + fraction
	}
	if negative {
		whole = "-" + whole
	}
	return Number(whole), nil
}

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return true
}

func errTooManyDigits() error {
	return Errorf(TooLarge, "a number may have at most %d digits", MaxDigits)
}

// Decimal sets d to the number.
func (n Number) Decimal(d *apd.Decimal) error {
	// apd's own parser takes longer than the arithmetic, and most numbers fit in a word.
	whole, fraction, _ := strings.Cut(string(n), ".")
	if len(n) <= len("999999999999999999") {
		if digits, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil {
			d.SetFinite(digits, -int32(len(fraction)))
			return nil
		}
	}
	if len(n) > MaxDigits+len("-0.") {
		return errTooManyDigits()
	}
	if _, _, err := d.SetString(string(n)); err != nil || d.Exponent > MaxDigits || d.Exponent < -MaxDigits {
		return errTooManyDigits()
	}
	return nil
}

// FromDecimal writes d with no exponent and no negative zero.
func FromDecimal(d *apd.Decimal) (Number, error) {
	if d.IsZero() {
		d.Negative = false
		d.Exponent = min(d.Exponent, 0)
	}
	text := d.Text('f')
	if len(text) > MaxDigits+len("-0.") {
		return "", errTooManyDigits()
	}
	return Number(text), nil
}

// Plain is the number without an exponent.
func (n Number) Plain() (string, error) {
	if !strings.ContainsAny(string(n), "eE") {
		return string(n), nil
	}
	var d apd.Decimal
	if err := n.Decimal(&d); err != nil {
		return "", err
	}
	plain, err := FromDecimal(&d)
	return string(plain), err
}

// Add is exact.
func (n Number) Add(m Number) (Number, error) { return calculate(exact.Add, n, m) }

// Sub is exact.
func (n Number) Sub(m Number) (Number, error) { return calculate(exact.Sub, n, m) }

// Mul is exact.
func (n Number) Mul(m Number) (Number, error) { return calculate(exact.Mul, n, m) }

// Div keeps 34 digits, and trims trailing zeros.
func (n Number) Div(m Number) (Number, error) {
	return calculate(func(d, x, y *apd.Decimal) (apd.Condition, error) {
		condition, err := quotients.Quo(d, x, y)
		d.Reduce(d)
		return condition, err
	}, n, m)
}

// Rem is what remains of n after a whole division. It has n's sign.
func (n Number) Rem(m Number) (Number, error) {
	return calculate(apd.BaseContext.WithPrecision(4*MaxDigits).Rem, n, m)
}

// Cmp orders two numbers by value, whatever their scale.
func (n Number) Cmp(m Number) (int, error) {
	var x, y apd.Decimal
	if err := n.Decimal(&x); err != nil {
		return 0, err
	}
	if err := m.Decimal(&y); err != nil {
		return 0, err
	}
	return x.Cmp(&y), nil
}

func calculate(operation func(d, x, y *apd.Decimal) (apd.Condition, error), n, m Number) (Number, error) {
	var operands struct{ d, x, y apd.Decimal }
	if err := n.Decimal(&operands.x); err != nil {
		return "", err
	}
	if err := m.Decimal(&operands.y); err != nil {
		return "", err
	}
	if _, err := operation(&operands.d, &operands.x, &operands.y); err != nil {
		if operands.y.IsZero() {
			return "", Errorf(DivideByZero, "%s cannot be divided by zero", n)
		}
		return "", errTooManyDigits()
	}
	return FromDecimal(&operands.d)
}
