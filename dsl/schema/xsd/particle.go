package xsd

import (
	"iter"
	"math"
	"slices"
)

// unbounded is maxOccurs="unbounded", and any count that no message can reach.
const unbounded = math.MaxInt32

type compositor uint8

const (
	leaf compositor = iota
	sequence
	choice
	all
)

// Particle is a content model, or a part of one: an element, a wildcard or a
// group, with how often it occurs.
type Particle struct {
	element  *Declaration
	wildcard *Wildcard
	kind     compositor
	children []*Particle

	least, most int
	hollow      bool // one turn of it can match nothing
	size        int  // of the tree, with shared groups counted each time
}

var noContent = group(sequence)

func group(kind compositor, children ...*Particle) *Particle {
	p := &Particle{kind: kind, children: children, least: 1, most: 1, size: 1}
	if kind == choice {
		p.hollow = slices.ContainsFunc(children, (*Particle).optional)
	} else {
		p.hollow = !slices.ContainsFunc(children, func(c *Particle) bool { return !c.optional() })
	}
	for _, child := range children {
		p.size += child.size
	}
	return p
}

func elementParticle(d *Declaration) *Particle {
	return &Particle{element: d, least: 1, most: 1, size: 1}
}

func wildcardParticle(w *Wildcard) *Particle {
	return &Particle{wildcard: w, least: 1, most: 1, size: 1}
}

func (p *Particle) occurring(least, most int) *Particle {
	counted := *p
	counted.least, counted.most = least, most
	return &counted
}

func (p *Particle) optional() bool { return p.least == 0 || p.hollow }

func (p *Particle) empty() bool { return p.kind != leaf && len(p.children) == 0 }

// admits reports whether a leaf matches the name.
func (p *Particle) admits(name Name) bool {
	if p.element != nil {
		return p.element.Name.Local == name.Local && p.element.Name.URI == name.URI
	}
	return p.wildcard.allows(name.URI)
}

// admitsLocal reports whether a leaf matches the name in some namespace.
func (p *Particle) admitsLocal(local string) bool {
	return p.element == nil || p.element.Name.Local == local
}

// find returns the first leaf that passes the test, or nil.
func (p *Particle) find(test func(*Particle) bool) *Particle {
	if p.kind == leaf && test(p) {
		return p
	}
	for _, child := range p.children {
		if found := child.find(test); found != nil {
			return found
		}
	}
	return nil
}

// Elements yields the declared elements in order.
func (p *Particle) Elements() iter.Seq[*Declaration] {
	return func(yield func(*Declaration) bool) {
		p.find(func(l *Particle) bool { return l.element != nil && !yield(l.element) })
	}
}

// Open reports whether the model has a wildcard.
func (p *Particle) Open() bool {
	return p.find(func(l *Particle) bool { return l.wildcard != nil }) != nil
}

// Requires reports whether all valid content has an element of this local name.
func (p *Particle) Requires(local string) bool {
	switch {
	case p.optional():
		return false
	case p.kind == leaf:
		return p.element != nil && p.element.Name.Local == local
	case p.kind == choice:
		return !slices.ContainsFunc(p.children, func(c *Particle) bool { return !c.Requires(local) })
	}
	return slices.ContainsFunc(p.children, func(c *Particle) bool { return c.Requires(local) })
}

// Precedes reports whether valid content can have an element of the local name
// a somewhere before one of the local name b. Wildcards count only if asked.
func (p *Particle) Precedes(a, b string, wildcards bool) bool {
	_, _, precedes := p.order(a, b, wildcards)
	return precedes
}

func (p *Particle) order(a, b string, wildcards bool) (hasA, hasB, precedes bool) {
	if p.kind == leaf && (wildcards || p.element != nil) {
		hasA, hasB = p.admitsLocal(a), p.admitsLocal(b)
	}
	for _, child := range p.children {
		childA, childB, within := child.order(a, b, wildcards)
		precedes = precedes || within || p.kind != choice && hasA && childB || p.kind == all && hasB && childA
		hasA, hasB = hasA || childA, hasB || childB
	}
	return hasA, hasB, precedes || p.most > 1 && hasA && hasB
}

// Unordered reports whether the model is an xs:all.
func (p *Particle) Unordered() bool { return p.kind == all }
