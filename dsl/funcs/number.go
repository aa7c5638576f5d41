package funcs

import (
	"math/big"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/weirflow/weir/dsl/value"
)

// inexactDigits is what a root or a fractional power keeps, as a division does.
const inexactDigits = 34

var numberFuncs = []*Func{
	rounding("round", apd.RoundHalfUp, "The number with exactly scale decimals, by default none. A half goes away from zero.",
		Example{`round(2.345, 2)`, `2.35`}, Example{`round(-2.5)`, `-3`}, Example{`round(7, 2)`, `7.00`}, Example{`round(1250, -2)`, `1300`}),
	rounding("trunc", apd.RoundDown, "The number cut, towards zero, to exactly scale decimals, by default none.", Example{`trunc(-2.349, 2)`, `-2.34`}),
	rounding("floor", apd.RoundFloor, "The number rounded down to scale decimals, by default none.", Example{`floor(-2.1)`, `-3`}),
	rounding("ceil", apd.RoundCeiling, "The number rounded up to scale decimals, by default none.", Example{`ceil(2.1)`, `3`}),
	{
		Name: "abs", Params: []Param{needed("number", Number)}, Returns: Number,
		Help:     "The number without its sign.",
		Examples: []Example{{`abs(-10.50)`, `10.50`}},
		Call: pure(func(a arguments) (value.Value, error) {
			return value.Number(strings.TrimPrefix(string(a.number(0)), "-")), nil
		}),
	},
	{
		Name: "signum", Params: []Param{needed("number", Number)}, Returns: Number,
		Help:     "-1, 0 or 1, as the number is negative, zero or positive.",
		Examples: []Example{{`signum(-0.01)`, `-1`}},
		Call: pure(func(a arguments) (value.Value, error) {
			sign, err := a.number(0).Cmp("0")
			return value.Int(sign), err
		}),
	},
	{
		Name: "sum", Params: []Param{needed("list", List)}, Returns: Number,
		Help:     "The exact sum, which is 0 for no items. A null or empty item is an error.",
		Examples: []Example{{`sum([1.10, "2.2"])`, `3.30`}, {`sum([])`, `0`}},
		Call:     pure(sum),
	},
	extreme("min", -1, "The least of some numbers or times, given one by one or in lists.", Example{`min(3, "10", 2.5)`, `2.5`}),
	extreme("max", +1, "The greatest of some numbers or times, given one by one or in lists.", Example{`max(["9", "10"])`, `10`}),
	{
		Name: "pow", Params: []Param{needed("number", Number), needed("exponent", Number)}, Returns: Number,
		Help:     "The number to a power: exact for a whole exponent from 0 up, and otherwise to 34 digits.",
		Examples: []Example{{`pow(1.1, 2)`, `1.21`}, {`pow(10, -3)`, `0.001`}},
		Call:     pure(pow),
	},
	{
		Name: "sqrt", Params: []Param{needed("number", Number)}, Returns: Number,
		Help:     "The square root, to 34 digits.",
		Examples: []Example{{`sqrt(6.25)`, `2.5`}},
		Call: pure(func(a arguments) (value.Value, error) {
			var d apd.Decimal
			if err := a.number(0).Decimal(&d); err != nil {
				return nil, err
			}
			if _, err := apd.BaseContext.WithPrecision(inexactDigits).Sqrt(&d, &d); err != nil {
				return nil, badArgument("%s has no square root", a.number(0))
			}
			d.Reduce(&d)
			return value.FromDecimal(&d)
		}),
	},
	{
		Name: "parseint", Params: []Param{subject("text", Text), needed("base", Number)}, Returns: Number,
		Help:     "A whole number written in a base from 2 to 62.",
		Examples: []Example{{`parseint("0E68", 16)`, `3688`}},
		Call:     pure(parseInt),
	},
	{
		Name: "parsenumber", Returns: Number,
		Params:   []Param{subject("text", Text), parsed("decimal_mark", numberMark), optional(parsed("group_mark", numberMark))},
		Help:     "A number written with this decimal mark, and perhaps with its digits grouped by another. A negative one has a minus before or after it, or parentheses around it.",
		Examples: []Example{{`parsenumber("1.234,50", ",", ".")`, `1234.50`}, {`parsenumber("12,5-", ",")`, `-12.5`}, {`can(parsenumber("1,5", ".", ","))`, `false`}},
		Call:     pure(parseNumber),
	},
}

func rounding(name string, rule apd.Rounder, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{needed("number", Number), optional(needed("scale", Number))}, Returns: Number, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) {
			scale, err := a.intOr(1, 0)
			if err != nil {
				return nil, err
			}
			return toScale(a.number(0), scale, rule)
		}),
	}
}

// toScale gives n exactly scale decimals.
func toScale(n value.Number, scale int, rule apd.Rounder) (value.Number, error) {
	if scale < -value.MaxDigits || scale > value.MaxDigits {
		return "", badArgument("a scale must be from -%[1]d to %[1]d, but this is %d", value.MaxDigits, scale)
	}
	var d apd.Decimal
	if err := n.Decimal(&d); err != nil {
		return "", err
	}
	// apd's Quantize gives zero, whatever the rule, where every digit is dropped.
	var unit, dropped apd.BigInt
	shift := int64(scale) + int64(d.Exponent)
	unit.Exp(apd.NewBigInt(10), apd.NewBigInt(max(shift, -shift)), nil)
	if shift >= 0 {
		d.Coeff.Mul(&d.Coeff, &unit)
	} else {
		d.Coeff.QuoRem(&d.Coeff, &unit, &dropped)
		if dropped.Sign() != 0 && rule.ShouldAddOne(&d.Coeff, d.Negative, dropped.Lsh(&dropped, 1).Cmp(&unit)) {
			d.Coeff.Add(&d.Coeff, apd.NewBigInt(1))
		}
	}
	d.Exponent = int32(-scale)
	return value.FromDecimal(&d)
}

func sum(a arguments) (value.Value, error) {
	var total, term apd.Decimal
	for i, item := range a.list(0) {
		n, err := value.AsNumber(item)
		if err == nil {
			err = n.Decimal(&term)
		}
		if err != nil {
			return nil, atItem(i, err)
		}
		if _, err := apd.BaseContext.Add(&total, &total, &term); err != nil {
			return nil, tooManyDigits()
		}
	}
	return value.FromDecimal(&total)
}

func tooManyDigits() error {
	return value.Errorf(value.TooLarge, "the result would have more than %d digits", value.MaxDigits)
}

func extreme(name string, sign int, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{needed("values", Any)}, Variadic: true, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) {
			var items value.List
			for _, v := range a {
				items = append(items, spread(v)...)
			}
			if len(items) == 0 {
				return nil, value.Errorf(value.MissingValue, "%s needs at least one value", name)
			}
			as := Number
			if _, err := value.AsNumber(items[0]); err != nil {
				if _, err := value.AsTime(items[0]); err == nil {
					as = Time
				}
			}
			var best value.Value
			for i, item := range items {
				v, err := as.Convert(item)
				order := sign
				if err == nil && best != nil {
					order, err = value.Compare(v, best)
				}
				if err != nil {
					return nil, atItem(i, err)
				}
				if order == sign {
					best = v
				}
			}
			return best, nil
		}),
	}
}

func pow(a arguments) (value.Value, error) {
	var base, exponent, d apd.Decimal
	if err := a.number(0).Decimal(&base); err != nil {
		return nil, err
	}
	if err := a.number(1).Decimal(&exponent); err != nil {
		return nil, err
	}
	if whole, err := exponent.Int64(); err == nil && whole >= 0 {
		if whole > 4*value.MaxDigits || int64(base.Coeff.BitLen())*whole > 8*value.MaxDigits || max(int64(base.Exponent), -int64(base.Exponent))*whole > value.MaxDigits {
			return nil, tooManyDigits()
		}
		d.Coeff.Exp(&base.Coeff, apd.NewBigInt(whole), nil)
		d.Exponent, d.Negative = base.Exponent*int32(whole), base.Negative && whole%2 == 1
		return value.FromDecimal(&d)
	}
	context := apd.BaseContext.WithPrecision(inexactDigits)
	if exponent.NumDigits()+int64(exponent.Exponent) > 4 {
		return nil, tooManyDigits()
	}
	if _, err := context.Pow(&d, &base, &exponent); err != nil || d.Form != apd.Finite {
		return nil, badArgument("%s to the power %s is not a number that can be written", a.number(0), a.number(1))
	}
	d.Reduce(&d)
	return value.FromDecimal(&d)
}

func parseInt(a arguments) (value.Value, error) {
	base, err := value.AsInt(a[1])
	if err != nil {
		return nil, err
	}
	if base < 2 || base > big.MaxBase {
		return nil, badArgument("a base must be from 2 to %d, but this is %d", big.MaxBase, base)
	}
	if len(a.text(0)) > value.MaxDigits {
		return nil, tooManyDigits()
	}
	n, ok := new(big.Int).SetString(strings.TrimSpace(a.text(0)), base)
	if !ok {
		return nil, value.Errorf(value.NotNumber, "%s is not a whole number in base %d", value.Quote(a.text(0)), base)
	}
	return value.ParseNumber(n.String())
}

func numberMark(mark string) (string, error) {
	if strings.ContainsAny(mark, "0123456789+-()") {
		return "", badArgument("%s cannot be a decimal or group mark", value.Quote(mark))
	}
	return oneCharacter(mark)
}

// numberMarks reads the decimal mark at a[1], and the group mark after it, which is "" if left out.
func numberMarks(a arguments) (decimal, group string, err error) {
	if decimal, err = numberMark(a.text(1)); err == nil && len(a) > 2 {
		group, err = numberMark(a.text(2))
	}
	if err == nil && decimal == group {
		err = badArgument("the decimal mark and the group mark must differ")
	}
	return decimal, group, err
}

// plainSpaces replaces the unbreakable spaces with which spreadsheets group digits.
var plainSpaces = strings.NewReplacer("\u00A0", " ", "\u202F", " ")

func parseNumber(a arguments) (value.Value, error) {
	decimal, group, err := numberMarks(a)
	if err != nil {
		return nil, err
	}
	text, sign := strings.TrimSpace(plainSpaces.Replace(a.text(0))), "-"
	switch {
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		text = text[1 : len(text)-1]
	case strings.HasSuffix(text, "-"):
		text = text[:len(text)-1]
	case strings.HasPrefix(text, "-"):
		text = text[1:]
	default:
		text, sign = strings.TrimPrefix(text, "+"), "+"
	}
	whole, fraction, _ := strings.Cut(text, decimal)
	if group != "" {
		whole = ungroup(whole, plainSpaces.Replace(group))
	}
	n, err := value.ParseNumber(sign + whole + "." + fraction)
	if err != nil && value.AsError(err).Code == value.NotNumber {
		err = value.Errorf(value.NotNumber, "%s is not a number written like 1%s234%s5", value.Quote(a.text(0)), group, decimal)
	}
	return n, err
}

// ungroup removes group marks, but only from where they belong: one anywhere
// else is probably a decimal mark. Groups of two are India's.
func ungroup(digits, mark string) string {
	groups := strings.Split(digits, mark)
	for i, group := range groups {
		first, last := i == 0, i == len(groups)-1
		if len(group) == 0 || len(group) > 3 || first && group[0] == '0' || !first && len(group) == 1 || last && len(group) == 2 {
			return digits
		}
	}
	return strings.Join(groups, "")
}
