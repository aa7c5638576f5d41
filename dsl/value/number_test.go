package value

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseNumber(t *testing.T) {
	for text, want := range map[string]string{
		" 007 ": "7", "+1.10": "1.10", "-.5": "-0.5", "5.": "5", "-0.00": "0.00",
		"12345678901234567890123":        "12345678901234567890123",
		strings.Repeat("9", MaxDigits+1): "too_large: a number may have at most 1000 digits",
	} {
		check(t, spell(ParseNumber(text)), want)
	}
	for _, text := range []string{"", ".", "-", "0E68", "1,5", "1 2", "NaN", "--1", "-+1", "1.2.3", "0x10", "١"} {
		check(t, spell(ParseNumber(text)), "not_number: "+Quote(text)+" is not a number")
	}
}

func TestArithmetic(t *testing.T) {
	huge := Number(strings.Repeat("9", MaxDigits))
	for _, c := range [][2]string{
		{spell(Number("1.1").Add("2.2")), "3.3"},
		{spell(Number("1.1").Mul("3")), "3.3"},
		{spell(Number("100.1").Sub("100")), "0.1"},
		{spell(Number("10.50").Add("0")), "10.50"},
		{spell(Number("-1").Mul("0")), "0"},
		{spell(Number("1e3").Add("1")), "1001"},
		{spell(Number("1000.0").Div("10")), "100"},
		{spell(Number("2").Div("3")), "0." + strings.Repeat("6", 33) + "7"},
		{spell(Number("-7.5").Rem("2")), "-1.5"},
		{spell(Number("1").Div("0.0")), "divide_by_zero: 1 cannot"},
		{spell(Number("0").Div("0")), "divide_by_zero: 0 cannot"},
		{spell(Number("1").Rem("0")), "divide_by_zero: 1 cannot"},
		{spell(huge.Mul(huge)), "too_large: a number"},
		{spell(Number("1e999999999").Add("1")), "too_large: a number"},
		{spell(Number("1.5e2").Plain()), "150"},
		{spell(Number("0e68").Plain()), "0"},
	} {
		check(t, c[0], c[1])
	}
}

func TestArithmeticAgainstBigRat(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,20})?(e-?[0-9])?`)
	rapid.Check(t, func(t *rapid.T) {
		rational := func(n Number, err error) *big.Rat {
			r, ok := new(big.Rat).SetString(string(n))
			if err != nil || !ok {
				t.Fatalf("got %q, %v", n, err)
			}
			return r
		}
		a, b := Number(numbers.Draw(t, "a")), Number(numbers.Draw(t, "b"))
		x, y := rational(a, nil), rational(b, nil)
		same := func(operator string, got, want *big.Rat) {
			if got.Cmp(want) != 0 {
				t.Fatalf("%s gave %s, want %s", operator, got, want)
			}
		}
		same("+", rational(a.Add(b)), new(big.Rat).Add(x, y))
		same("-", rational(a.Sub(b)), new(big.Rat).Sub(x, y))
		same("*", rational(a.Mul(b)), new(big.Rat).Mul(x, y))
		if order, err := a.Cmp(b); err != nil || order != x.Cmp(y) {
			t.Fatalf("the order is %d, %v", order, err)
		}
		if y.Sign() == 0 {
			return
		}
		quotient := new(big.Rat).Quo(x, y)
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		same("%", rational(a.Rem(b)), new(big.Rat).Sub(x, whole.Mul(whole, y)))

		miss := new(big.Rat).Sub(rational(a.Div(b)), quotient)
		allowed := new(big.Rat).Mul(quotient, rational("5e-34", nil))
		if miss.Abs(miss).Cmp(allowed.Abs(allowed)) > 0 {
			t.Fatalf("/ misses by %s", miss)
		}
	})
}
