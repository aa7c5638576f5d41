// Package simple holds the simple types of XML Schema 1.0: the built-in ones,
// and those derived by restriction, list and union. It checks text, and knows
// nothing of documents.
package simple

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/value"
)

// MaxMembers bounds the types that a union tries, nested unions included.
const MaxMembers = 1000

// Type is a simple type. It is immutable, and safe for concurrent use.
type Type struct {
	// Enum is every value of the type, as the schema spells them, or nil.
	Enum []string

	noun    string // what a value must be: "an xs:date"
	space   whitespace
	read    func(text string) (datum, error)
	compare func(a, b datum) (order int, ordered bool) // nil where values have no order
	unit    string                                     // what size counts; "" where lengths do not apply
	facets  []facet
	members int
}

// datum is a value that was read from text.
type datum struct {
	text     string // with white space normalised
	key      string // the same for equal values
	size     int
	digits   int // of a decimal: all that are significant
	fraction int // of a decimal: those after the point
	float    float64
	instant  time.Time
}

// errForm says that text is not written as its type demands. Type.parse words it.
var errForm = errors.New("wrong form")

// Check says why text is not a value of the type, or returns nil.
func (t *Type) Check(text string) error {
	_, err := t.parse(text)
	return err
}

// Equal reports whether two texts are the same value of the type, as 1.0 and 1 are.
func (t *Type) Equal(a, b string) bool {
	x, errX := t.parse(a)
	y, errY := t.parse(b)
	return errX == nil && errY == nil && x.key == y.key
}

func (t *Type) parse(text string) (datum, error) {
	d, err := t.read(t.space.normalise(text))
	for i := 0; err == nil && i < len(t.facets); i++ {
		err = t.facets[i](d)
	}
	if errors.Is(err, errForm) {
		err = fmt.Errorf("%s is not %s", value.Quote(text), t.noun)
	}
	return d, err
}

// List makes the type of space-separated items.
func List(item *Type) *Type {
	return &Type{noun: "a list", space: collapse, unit: "items", members: item.members, read: func(text string) (datum, error) {
		list := datum{text: text}
		var key strings.Builder
		for word := range strings.FieldsFuncSeq(text, isSpace) {
			d, err := item.parse(word)
			if err != nil {
				return list, err
			}
			key.WriteString(d.key + " ")
			list.size++
		}
		list.key = key.String()
		return list, nil
	}}
}

// Union makes the type whose values are those of any member.
func Union(members []*Type) (*Type, error) {
	union := &Type{noun: "a value of any type in the union", read: func(text string) (datum, error) {
		for _, member := range members {
			if d, err := member.parse(text); err == nil {
				return d, nil
			}
		}
		return datum{}, errForm
	}}
	enumerated := true
	for _, member := range members {
		union.members += max(member.members, 1)
		if union.members > MaxMembers {
			return nil, fmt.Errorf("a union may have at most %d member types", MaxMembers)
		}
		union.Enum = append(union.Enum, member.Enum...)
		enumerated = enumerated && member.Enum != nil
	}
	if !enumerated {
		union.Enum = nil
	}
	return union, nil
}

type whitespace uint8

const (
	preserve whitespace = iota
	replace
	collapse
)

var toSpaces = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")

func isSpace(r rune) bool { return r == ' ' || r == '\t' || r == '\n' || r == '\r' }

func (w whitespace) normalise(text string) string {
	switch {
	case w == replace:
		return toSpaces.Replace(text)
	case w == collapse && strings.ContainsFunc(text, isSpace):
		return strings.Join(strings.FieldsFunc(text, isSpace), " ")
	}
	return text
}
