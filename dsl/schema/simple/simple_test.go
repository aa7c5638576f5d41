package simple

import (
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, accepted, refused string }{
		{`a|b`, "b", "ab"},
		{`^a$`, "^a$", "a"},
		{`\d+`, "1٢", "1a"},
		{`\w+`, "é1+", "a_b"},
		{`.`, "é", "\r"},
		{`[\i-[:]]+`, "a_", "a:"},
		{`[^a-c-[x]]`, "y", "x"},
		{`[a-z-[b-y-[m]]]+`, "amz", "ab"},
		{`[+\-0-9a-]+`, "+-1a", ","},
		{`[\t-\r]\.`, "\n.", "\nx"},
		{`\P{IsBasicLatin}`, "é", "e"},
	} {
		if matches := matcher(c.pattern); !matches(c.accepted) || matches(c.refused) {
			t.Errorf("%s must accept %q and refuse %q", c.pattern, c.accepted, c.refused)
		}
	}
	for _, pattern := range []string{`\p{IsTibetan}`, `a{1,5000}`, `[a`, `\b`} {
		if !matcher(pattern)("?") {
			t.Errorf("%s must go unchecked", pattern)
		}
	}
}

func TestDecimalsCompareExactly(t *testing.T) {
	decimals := rapid.StringMatching(`[+-]?[019]{1,3}(\.[019]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		limit, text := decimals.Draw(t, "limit"), decimals.Draw(t, "text")
		atMost, err := Builtins()["decimal"].Restrict(Facet{"maxInclusive", limit})
		if err != nil {
			t.Fatal(err)
		}
		x, _ := new(big.Rat).SetString(text)
		y, _ := new(big.Rat).SetString(limit)
		if err := atMost.Check(text); (err == nil) != (x.Cmp(y) <= 0) || atMost.Equal(text, limit) != (x.Cmp(y) == 0) {
			t.Fatalf("%s against %s: %v", text, limit, err)
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(`[a-z-[b]]+\p{L}`, "2026-01-31T24:00:00+01:00")
	f.Add(`(\d|\.)*`, "-01.50")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		matcher(pattern)(text)
		for name, builtin := range Builtins() {
			if err := builtin.Check(text); err != nil && !strings.Contains(err.Error(), " is not an xs:") {
				t.Fatalf("%s: %v", name, err)
			}
		}
	})
}
