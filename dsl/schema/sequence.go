package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/schema/xsd"
	"github.com/weirflow/weir/dsl/value"
)

// maxTurns bounds how far CheckSequence follows a list into a large minOccurs.
const maxTurns = 1000

// InstanceAttributes are those of xsi, which any element may have undeclared.
var InstanceAttributes = []string{"nil", "type", "schemaLocation", "noNamespaceSchemaLocation"}

// Written is one key of an output constructor.
type Written struct {
	Name     string // as typed: b, p:b, {urn:x}b, @id, #text
	Optional bool   // its value may be null
	Repeats  bool   // its value is a list, of any length
}

func (w Written) certain() bool { return !w.Optional && !w.Repeats }

// ProblemKind says what is wrong with a constructor's keys.
type ProblemKind string

// The kinds of Problem.
const (
	UnknownKey ProblemKind = "unknown"
	Missing    ProblemKind = "missing"
	Misordered ProblemKind = "misordered"
	Repeated   ProblemKind = "repeated"
)

// Problem is one mistake in a constructor's keys.
type Problem struct {
	Kind  ProblemKind
	Index int    // of the key at fault; -1 for Missing
	Name  string // the key at fault, or the one that is missing
	// Candidates are the keys that could stand there, for "did you mean".
	Candidates []string
	Message    string
	// Conditional says that some outputs are valid all the same: those in which
	// a misordered key is null, or a repeated one has a single item.
	Conditional bool
}

// key is a Written that names a child.
type key struct {
	Written
	index int
	local string
}

// CheckSequence says why a constructor with these keys, in this order, does not
// have this shape. Keys that can make a valid output have no problems but
// Conditional ones, and unknown names. Namespaces are not compared.
func (s *Shape) CheckSequence(written []Written) []Problem {
	var problems []Problem
	var children, attributes []key
	mayBeNil := false
	for i, w := range written {
		k := key{w, i, w.Name}
		switch {
		case !s.xml:
			children = append(children, k)
		case w.Name == value.TextKey:
			if s.Type&String == 0 {
				problems = append(problems, k.problem(UnknownKey, "this element holds no text"))
			}
		case w.Name == "@xmlns" || strings.HasPrefix(w.Name, "@xmlns:"):
		case strings.HasPrefix(w.Name, "@"):
			k.local = LocalName(w.Name)
			instance := k.local != w.Name[1:] && slices.Contains(InstanceAttributes, k.local)
			mayBeNil = mayBeNil || instance && k.local == "nil"
			if !instance || s.Attribute(k.local) != nil {
				attributes = append(attributes, k)
			}
		default:
			k.local = LocalName(w.Name)
			children = append(children, k)
		}
	}
	problems = append(problems, checkNames(attributes, s.Attributes, "@", s.OpenAttributes, true)...)
	named := checkNames(children, s.Children, "", s.Open, !mayBeNil)
	problems = slices.Concat(problems, named, s.checkRepeats(children))
	if s.model == nil || s.model.Unordered() {
		return problems
	}
	misordered := s.checkOrder(children)
	if len(named) == 0 && !mayBeNil && !slices.ContainsFunc(misordered, func(p Problem) bool { return !p.Conditional }) {
		problems = append(problems, s.checkModel(children)...)
	}
	return append(problems, misordered...)
}

// LocalName is a key without its @, prefix or namespace.
func LocalName(written string) string {
	local := value.Name(written).Local
	return local[strings.IndexByte(local, ':')+1:]
}

func (k key) problem(kind ProblemKind, format string, args ...any) Problem {
	return Problem{Kind: kind, Index: k.index, Name: k.Name, Message: fmt.Sprintf(format, args...)}
}

// checkNames finds the keys that are unknown and, if asked, those that are missing.
func checkNames(keys []key, declared []*Child, mark string, open, complete bool) (problems []Problem) {
	var unused []string
	for _, c := range declared {
		if slices.ContainsFunc(keys, func(k key) bool { return k.local == c.Name }) {
			continue
		}
		name := mark + c.Name
		unused = append(unused, name)
		if c.Required && complete {
			problems = append(problems, Problem{Kind: Missing, Index: -1, Name: name, Message: fmt.Sprintf("the schema requires %q here", name)})
		}
	}
	var unknown []Problem
	for _, k := range keys {
		if !open && find(declared, k.local) == nil {
			p := k.problem(UnknownKey, "the schema has no %q here", k.Name)
			p.Candidates = unused
			unknown = append(unknown, p)
		}
	}
	return append(unknown, problems...)
}

func (s *Shape) checkRepeats(keys []key) (problems []Problem) {
	for _, k := range keys {
		c := s.Child(k.local)
		if c == nil || !k.Repeats {
			continue
		}
		if s.model != nil && !s.model.Precedes(k.local, k.local, true) || !s.xml && c.Shape.Type&Array == 0 {
			p := k.problem(Repeated, "%q is given a list, but the schema allows only one", k.Name)
			p.Conditional = s.xml || k.Optional
			problems = append(problems, p)
		}
	}
	return problems
}

// checkOrder finds one pair of keys that the schema has only the other way
// round. One key out of place makes many such pairs.
func (s *Shape) checkOrder(keys []key) (problems []Problem) {
	for i, late := range keys {
		for _, early := range keys[:i] {
			certain := early.certain() && late.certain()
			if problems != nil && !certain || s.model.Precedes(early.local, late.local, true) || !s.model.Precedes(late.local, early.local, false) {
				continue
			}
			p := late.problem(Misordered, "%q must come before %q", late.Name, early.Name)
			p.Conditional = !certain
			if problems = []Problem{p}; certain {
				return problems
			}
		}
	}
	return problems
}

// checkModel runs every output that the keys can make through the content
// model at once. It finds what names alone do not show, such as a choice that
// is made twice, or not at all.
func (s *Shape) checkModel(keys []key) []Problem {
	var m xsd.Matcher
	m.Reset(s.model)
	for _, k := range keys {
		if k.certain() {
			if m.Take(k.local) || m.Overwhelmed {
				continue
			}
			p := k.problem(Misordered, "%q cannot come here; the schema expects %s", k.Name, xsd.Alternatives(m.Expected()))
			p.Candidates = m.Expected()
			return []Problem{p}
		}
		turns := 0
		for m.Maybe(k.local) && k.Repeats && turns < maxTurns {
			turns++
		}
		if m.Overwhelmed || turns == maxTurns {
			return nil
		}
	}
	expected := m.Expected()
	if m.Complete() || m.Overwhelmed || len(expected) == 0 {
		return nil
	}
	return []Problem{{
		Kind: Missing, Index: -1, Name: expected[0], Candidates: expected,
		Message: "an element is missing; the schema expects " + xsd.Alternatives(expected),
	}}
}
