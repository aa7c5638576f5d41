// Package faults proves the guarantees of delivery. Its tests run the built binary
// on real servers, send it numbered messages, break things, and audit what arrives.
//
// The tag "servers" selects the short form. The tag "soak" adds the slow faults,
// and a run of a million messages.
package faults

import (
	"fmt"
	"hash/maphash"
)

// Audit follows messages numbered from 0. Order is owed among those whose numbers
// are equal modulo Keys.
type Audit struct {
	Keys int

	ids     []uint64 // by number, a hash of the id that it first came with, or 0
	newest  map[int]int
	latest  map[int]int
	arrived int
	tally   Tally
}

// Tally is the result of an Audit.
type Tally struct {
	Sent int
	// Lost messages have not arrived.
	Lost int
	// Duplicated counts every arrival of a message after its first.
	Duplicated int
	// OutOfOrder messages first arrived after a later one of their key.
	OutOfOrder int
	// Stale counts the keys whose last arrival is not their newest.
	Stale int
	// Wrong arrivals were never sent, or are repeats under another id.
	Wrong int
}

func (t Tally) String() string {
	return fmt.Sprintf("%d sent, %d lost, %d duplicated, %d out of order, %d keys stale, %d wrong",
		t.Sent, t.Lost, t.Duplicated, t.OutOfOrder, t.Stale, t.Wrong)
}

// Send notes that count more messages are due, and gives the number of the first.
func (a *Audit) Send(count int) (first int) {
	first = len(a.ids)
	a.ids = append(a.ids, make([]uint64, count)...)
	return first
}

var seed = maphash.MakeSeed()

// Arrive notes a message. One whose number cannot be read has a negative n.
func (a *Audit) Arrive(n int, id string) {
	if n < 0 || n >= len(a.ids) {
		a.tally.Wrong++
		return
	}
	if a.newest == nil {
		a.newest, a.latest = map[int]int{}, map[int]int{}
	}
	key, hash := n%a.Keys, maphash.String(seed, id)|1
	switch a.ids[n] {
	case 0:
		a.ids[n] = hash
		if a.arrived++; n < a.newest[key] {
			a.tally.OutOfOrder++
		}
	case hash:
		a.tally.Duplicated++
	default:
		a.tally.Wrong++
	}
	a.newest[key], a.latest[key] = max(a.newest[key], n), n
}

// Has reports whether a message has arrived.
func (a *Audit) Has(n int) bool { return a.ids[n] != 0 }

// Tally counts as lost whatever has not arrived yet.
func (a *Audit) Tally() Tally {
	tally := a.tally
	tally.Sent, tally.Lost = len(a.ids), len(a.ids)-a.arrived
	for key, n := range a.latest {
		if n != a.newest[key] {
			tally.Stale++
		}
	}
	return tally
}
