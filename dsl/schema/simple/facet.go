package simple

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// shownValues is how much of an enumeration an error lists.
const shownValues = 12

// Facet is one constraint of a restriction, such as maxLength.
type Facet struct{ Name, Value string }

type facet func(datum) error

// bounds says, for each facet that is a bound, which orders of value against
// limit it allows.
var bounds = map[string]struct {
	lowest, highest int
	words           string
}{
	"minInclusive": {0, 1, "at least"},
	"minExclusive": {1, 1, "more than"},
	"maxInclusive": {-1, 0, "at most"},
	"maxExclusive": {-1, -1, "less than"},
}

var whitespaces = map[string]whitespace{"preserve": preserve, "replace": replace, "collapse": collapse}

// Restrict derives the type whose values also satisfy the facets.
func (t *Type) Restrict(facets ...Facet) (*Type, error) {
	derived := *t
	derived.facets = slices.Clone(t.facets)
	var enum, patterns []string
	for _, f := range facets {
		switch f.Name {
		case "enumeration":
			enum = append(enum, f.Value)
		case "pattern":
			patterns = append(patterns, f.Value)
		default:
			if err := derived.constrain(f); err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	}
	if patterns != nil {
		derived.facets = append(derived.facets, matching(patterns))
	}
	if enum != nil {
		among, err := t.enumeration(enum)
		if err != nil {
			return nil, fmt.Errorf("enumeration: %w", err)
		}
		derived.Enum, derived.facets = enum, append(derived.facets, among)
	}
	return &derived, nil
}

func (t *Type) constrain(f Facet) error {
	switch f.Name {
	case "whiteSpace":
		space, ok := whitespaces[f.Value]
		if !ok {
			return fmt.Errorf("%s is not preserve, replace or collapse", value.Quote(f.Value))
		}
		t.space = max(t.space, space)
		return nil
	case "length", "minLength", "maxLength":
		if t.unit == "" {
			return nil
		}
		return t.count(f, t.unit, func(d datum) int { return d.size })
	case "totalDigits":
		return t.count(f, "digits", func(d datum) int { return d.digits })
	case "fractionDigits":
		return t.count(f, "digits after the point", func(d datum) int { return d.fraction })
	case "assertion", "explicitTimezone": // XSD 1.1: unchecked
		return nil
	}
	return t.bound(f)
}

func (t *Type) count(f Facet, unit string, measure func(datum) int) error {
	limit, err := strconv.Atoi(collapse.normalise(f.Value))
	if err != nil || limit < 0 {
		return fmt.Errorf("%s is not a count", value.Quote(f.Value))
	}
	words, fewer, more := "at most", true, false
	switch f.Name {
	case "length":
		words, fewer = "exactly", false
	case "minLength":
		words, fewer, more = "at least", false, true
	}
	t.facets = append(t.facets, func(d datum) error {
		if n := measure(d); n < limit && !fewer || n > limit && !more {
			return fmt.Errorf("%s must have %s %d %s, but has %d", value.Quote(d.text), words, limit, unit, n)
		}
		return nil
	})
	return nil
}

func (t *Type) bound(f Facet) error {
	allowed, ok := bounds[f.Name]
	if !ok {
		return errors.New("there is no such facet")
	}
	limit, err := t.read(t.space.normalise(f.Value))
	if err != nil {
		return fmt.Errorf("%s is not %s", value.Quote(f.Value), t.noun)
	}
	if compare := t.compare; compare != nil {
		t.facets = append(t.facets, func(d datum) error {
			if order, ordered := compare(d, limit); !ordered || order < allowed.lowest || order > allowed.highest {
				return fmt.Errorf("%s must be %s %s", value.Quote(d.text), allowed.words, limit.text)
			}
			return nil
		})
	}
	return nil
}

func (t *Type) enumeration(texts []string) (facet, error) {
	keys := make(map[string]bool, len(texts))
	for _, text := range texts {
		d, err := t.parse(text)
		if err != nil {
			return nil, err
		}
		keys[d.key] = true
	}
	return func(d datum) error {
		if keys[d.key] {
			return nil
		}
		var shown []string
		for _, text := range texts[:min(len(texts), shownValues)] {
			shown = append(shown, value.Quote(text))
		}
		if more := len(texts) - len(shown); more > 0 {
			shown = append(shown, fmt.Sprintf("or %d more", more))
		}
		return fmt.Errorf("%s is not one of %s", value.Quote(d.text), strings.Join(shown, ", "))
	}, nil
}

func matching(patterns []string) facet {
	either := strings.Join(patterns, "|")
	matches := matcher(either)
	return func(d datum) error {
		if !matches(d.text) {
			return fmt.Errorf("%s does not match the pattern %s", value.Quote(d.text), either)
		}
		return nil
	}
}
