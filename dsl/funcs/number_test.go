package funcs

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/value"
)

func TestNumbers(t *testing.T) {
	check(t,
		`round(1.005, 2)`, `1.01`,
		`round(-0.004, 2)`, `0.00`,
		`round(0.5)`, `1`,
		`round(4, -1)`, `0`,
		`ceil(0.0001)`, `1`,
		`floor(-0.0001, 2)`, `-0.01`,
		`round(null)`, `missing_value: `,
		`round(1.5e3, 1)`, `1500.0`,
		`abs(-0.0)`, `0.0`,
		`sum([1.1, 2.2, -3.3])`, `0.0`,
		`sum([1, ""])`, `not_number: item [1]: "" is not a number`,
		`max([])`, `missing_value: `,
		`max([1, null])`, `missing_value: item [1]: `,
		`max(["2027-01-01T09:00:00Z", "2027-01-01T10:00:00+05:00"])`, `"2027-01-01T09:00:00Z"`,
		`pow(-2, 101)`, `-2535301200456458802993406410752`,
		`pow(0, -1)`, `bad_argument: `,
		`sqrt(-1)`, `bad_argument: -1 has no square root`,
		`parsenumber("(1\u00A0234,5)", ",", " ")`, `-1234.5`,
		`parsenumber("12,34,567.00", ".", ",")`, `1234567.00`,
		`parsenumber("1.234", ",")`, `not_number: "1.234" is not a number written like 1234,5`,
		`parsenumber("12.50", ",", ".")`, `not_number: `,
		`parsenumber("0.125", ",", ".")`, `not_number: `,
		`parsenumber("--1", ",")`, `not_number: `,
		`parsenumber("", ",")`, `not_number: `,
		`parsenumber("1", ",", ",")`, `bad_argument: `,
	)
}

var decimals = rapid.StringMatching(`-?[0-9]{1,25}(\.[0459]{1,6})?`)

func TestRoundAgreesWithExactFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, scale := decimals.Draw(t, "n"), rapid.IntRange(0, 7).Draw(t, "scale")
		exact, _ := new(big.Rat).SetString(n)
		want := exact.FloatString(scale) // which rounds halves away from zero
		if strings.Trim(want, "-0.") == "" {
			want = strings.TrimPrefix(want, "-")
		}
		if got := outcome("round", value.Text(n), value.Int(scale)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAFormattedNumberIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, _ := value.ParseNumber(decimals.Draw(t, "n"))
		marks := rapid.SliceOfNDistinct(rapid.SampledFrom([]value.Text{",", ".", "'"}), 2, 2, rapid.ID).Draw(t, "marks")
		text, _ := call("formatnumber", n, marks[0], marks[1])
		if got := outcome("parsenumber", text, marks[0], marks[1]); got != string(n) {
			t.Fatalf("%v gives %s", text, got)
		}
	})
}
