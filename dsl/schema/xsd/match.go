package xsd

import (
	"slices"
	"strings"
)

// maxStates bounds the readings of one element's children that are followed at
// once. A schema that obeys XSD's rule against ambiguity needs a handful.
const maxStates = 512

// frame is a particle that is under way.
type frame struct {
	particle    *Particle
	child       int    // the member under way
	done        string // of an xs:all: a byte a member, not zero if it came before child
	least, most int    // how many more turns may follow this one
}

// state is one reading of the children so far: the frames from the model's root
// down to the leaf that matched last. It is empty at the start.
type state []frame

// Matcher follows the children of one element through a content model. Turns
// are counted, not unrolled, and readings that differ only in their counts are
// merged, so the cost of a child does not depend on maxOccurs.
type Matcher struct {
	// Overwhelmed is set once there were too many readings to follow them all.
	Overwhelmed bool

	root         *Particle
	states, next []state
	path         state // the reading being explored
}

// Reset starts on a new element, and keeps the matcher's memory.
func (m *Matcher) Reset(model *Particle) {
	m.root, m.Overwhelmed, m.path = model, false, m.path[:0]
	m.states = push(m.states[:0], nil)
}

// take consumes one child, and returns the leaf that it matched. If there is
// none, the matcher stays as it was.
func (m *Matcher) take(admits func(*Particle) bool) (matched *Particle) {
	m.next = m.next[:0]
	m.explore(func(l *Particle) {
		if admits(l) {
			m.keep(m.path)
			if matched == nil || matched.element == nil {
				matched = l
			}
		}
	})
	if matched != nil {
		m.states, m.next = m.next, m.states
	}
	return matched
}

// Take consumes a child of this local name, and reports whether it can come here.
func (m *Matcher) Take(local string) bool {
	return m.take(func(l *Particle) bool { return l.admitsLocal(local) }) != nil
}

// Maybe consumes a child that may as well be absent. It reports whether that
// opened any new reading.
func (m *Matcher) Maybe(local string) (grew bool) {
	m.next = m.next[:0]
	for _, s := range m.states {
		m.next = push(m.next, s)
	}
	m.explore(func(l *Particle) {
		grew = l.admitsLocal(local) && m.keep(m.path) || grew
	})
	m.states, m.next = m.next, m.states
	return grew
}

// Complete reports whether the content may end here.
func (m *Matcher) Complete() bool { return m.explore(func(*Particle) {}) }

// Expected lists the local names that may come next; "*" is a wildcard.
func (m *Matcher) Expected() (names []string) {
	m.explore(func(l *Particle) {
		name := "*"
		if l.element != nil {
			name = l.element.Name.Local
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	})
	return names
}

// explore visits each leaf that may come next, with m.path leading to it.
func (m *Matcher) explore(visit func(*Particle)) (complete bool) {
	for _, s := range m.states {
		complete = m.leave(s, visit) || complete
	}
	return complete
}

// leave climbs from the leaf of s for as long as each particle may end.
func (m *Matcher) leave(s state, visit func(*Particle)) (complete bool) {
	m.path = append(m.path[:0], s...)
	if len(s) == 0 {
		m.turn(m.root, m.root.least, m.root.most, visit)
		return m.root.optional()
	}
	for depth, f := range slices.Backward(s) {
		from := f.child + 1
		if f.particle.kind == all {
			from, m.path[depth].done = 0, f.done[:f.child]+"\x01"+f.done[f.child+1:]
		}
		if f.particle.kind != choice && !m.enter(from, visit) {
			return false
		}
		m.path = m.path[:depth]
		m.turn(f.particle, f.least, f.most, visit)
		if f.least > 0 {
			return false
		}
	}
	return true
}

// turn begins one of the least..most turns that p has left.
func (m *Matcher) turn(p *Particle, least, most int, visit func(*Particle)) {
	if most == 0 {
		return
	}
	f := frame{particle: p, most: most}
	if !p.hollow {
		f.least = max(least-1, 0)
	}
	if most != unbounded {
		f.most--
	}
	if p.kind == all {
		f.done = strings.Repeat("\x00", len(p.children))
	}
	m.path = append(m.path, f)
	if p.kind == leaf {
		visit(p)
	} else {
		m.enter(0, visit)
	}
	m.path = m.path[:len(m.path)-1]
}

// enter begins each member of the innermost group that may come next, and
// reports whether all of them may be left out.
func (m *Matcher) enter(from int, visit func(*Particle)) (optional bool) {
	depth := len(m.path) - 1
	p, done := m.path[depth].particle, m.path[depth].done
	optional = true
	for i := from; i < len(p.children) && (optional || p.kind != sequence); i++ {
		if done == "" || done[i] == 0 {
			child := p.children[i]
			m.path[depth].child = i
			m.turn(child, child.least, child.most, visit)
			optional = optional && child.optional()
		}
	}
	return optional
}

// keep adds a reading to m.next, and reports whether it was new.
func (m *Matcher) keep(s state) bool {
	for _, kept := range m.next {
		if merged, grew := kept.absorb(s); merged {
			return grew
		}
	}
	if len(m.next) == maxStates {
		m.Overwhelmed = true
		return false
	}
	m.next = push(m.next, s)
	return true
}

// push appends a copy of s, in the memory of a state that was dropped.
func push(states []state, s state) []state {
	states = slices.Grow(states, 1)[:len(states)+1]
	last := &states[len(states)-1]
	*last = append((*last)[:0], s...)
	return states
}

// absorb widens s to stand for other as well, if one state can say exactly that.
func (s state) absorb(other state) (merged, grew bool) {
	if len(s) != len(other) {
		return false, false
	}
	covers, covered, touching, differences := true, true, true, 0
	for i := range s {
		a, b := &s[i], &other[i]
		if a.child != b.child || a.done != b.done {
			return false, false
		}
		if a.least != b.least || a.most != b.most {
			differences++
			covers = covers && a.least <= b.least && b.most <= a.most
			covered = covered && b.least <= a.least && a.most <= b.most
			touching = a.least-1 <= b.most && b.least-1 <= a.most
		}
	}
	if covers || !covered && (differences > 1 || !touching) {
		return covers, false
	}
	for i := range s {
		s[i].least, s[i].most = min(s[i].least, other[i].least), max(s[i].most, other[i].most)
	}
	return true, true
}
