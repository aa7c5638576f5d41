package diff

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Action says how something differs.
type Action string

// The actions.
const (
	Added   Action = "added"
	Removed Action = "removed"
	Changed Action = "changed"
	// Moved is of a declaration that has a new address, and of parts that have a new order.
	Moved Action = "moved"
)

// Change is one declaration that differs.
type Change struct {
	Action  Action `json:"action"`
	Kind    string `json:"kind"`
	Address string `json:"address"`
	// From is the old address of one that Moved.
	From    string   `json:"from,omitempty"`
	At      string   `json:"at"`
	Details []Detail `json:"details,omitempty"`
	// Flows are the addresses of the flows that it reaches, before or after.
	Flows []string `json:"flows"`

	// Old is nil if it was Added, and New if it was Removed.
	Old *Item `json:"-"`
	New *Item `json:"-"`
}

// Detail is one place in a declaration that differs.
type Detail struct {
	Action Action `json:"action"`
	// Path is like map[2].body.order.id, where [2] is the second of several map steps.
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// Compare lists what was added, changed or moved, in the new site's order, and then what was removed.
func Compare(old, next *Snapshot) []Change {
	before, after := index(old), index(next)
	var gone []*Item
	for i := range old.Items {
		if after[old.Items[i].ID()] == nil {
			gone = append(gone, &old.Items[i])
		}
	}
	changes := []Change{}
	for i := range next.Items {
		item := &next.Items[i]
		change := Change{Action: Changed, Kind: item.Kind, Address: item.Address, At: item.At, Old: before[item.ID()], New: item}
		if change.Old == nil {
			change.Action = Added
			if at := slices.IndexFunc(gone, item.succeeds); at >= 0 {
				change.Action, change.Old, change.From = Moved, gone[at], gone[at].Address
				gone = slices.Delete(gone, at, at+1)
			}
		}
		if change.Old != nil {
			change.Details = compareParts("", change.Old.Parts, item.Parts)
		} else {
			change.Details = compareParts("", nil, item.Parts)
		}
		if change.Action != Changed || change.Details != nil {
			changes = append(changes, change)
		}
	}
	for _, item := range gone {
		changes = append(changes, Change{Action: Removed, Kind: item.Kind, Address: item.Address, At: item.At, Old: item})
	}
	changes = withoutEchoes(changes)
	reachedBefore := reach(old, changes, func(c Change) *Item { return c.Old })
	reachedAfter := reach(next, changes, func(c Change) *Item { return c.New })
	for i := range changes {
		change, flows := &changes[i], []string{}
		if change.Old != nil {
			flows = append(flows, reachedBefore[change.Old.ID()]...)
		}
		if change.New != nil {
			flows = append(flows, reachedAfter[change.New.ID()]...)
		}
		slices.Sort(flows)
		change.Flows = slices.Compact(flows)
	}
	return changes
}

func index(s *Snapshot) map[string]*Item {
	items := make(map[string]*Item, len(s.Items))
	for i := range s.Items {
		items[s.Items[i].ID()] = &s.Items[i]
	}
	return items
}

// reach lists the flows on which each item of one side bears. What is folded in at load
// bears only where it changed something, since a flow may read just one field of it.
func reach(s *Snapshot, changes []Change, side func(Change) *Item) map[string][]string {
	flows := map[string][]string{}
	for _, item := range s.Items {
		if item.Kind == "flow" {
			for _, used := range item.Uses {
				flows[used] = append(flows[used], item.Address)
			}
		}
	}
	run := maps.Clone(flows)
	for _, change := range changes {
		if item := side(change); item != nil {
			for _, origin := range item.Origins {
				flows[origin] = append(flows[origin], run[item.ID()]...)
			}
		}
	}
	return flows
}

// succeeds reports whether i is an old item at a new address. A queue is its name on the
// broker; anything else must have kept its content.
func (i *Item) succeeds(old *Item) bool {
	switch {
	case i.Kind != old.Kind || i.Kind == "variable":
		return false
	case i.Kind == "queue":
		return i.Text("name") == old.Text("name")
	}
	unnamed := func(parts []Part) []Part {
		return slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Name == "name" })
	}
	return slices.EqualFunc(unnamed(i.Parts), unnamed(old.Parts), same)
}

// withoutEchoes drops the variables that only hand another's change on to a bundle.
func withoutEchoes(changes []Change) []Change {
	changed := map[string]bool{}
	for _, change := range changes {
		if change.Kind == "variable" && change.Action == Changed {
			changed[change.New.ID()] = true
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		return c.Kind == "variable" && c.Action == Changed && slices.ContainsFunc(c.New.Origins, func(id string) bool { return changed[id] })
	})
}

func same(a, b Part) bool {
	return a.Name == b.Name && sameValue(a, b) && slices.EqualFunc(a.Parts, b.Parts, same)
}

// sameValue compares secrets too, unless one side was stored and so has none.
func sameValue(a, b Part) bool {
	return a.Value == b.Value && (a.hidden == b.hidden || a.hidden == "" || b.hidden == "")
}

func compareParts(path string, old, next []Part) (details []Detail) {
	if slices.EqualFunc(old, next, same) {
		return nil
	}
	partner := pair(old, next)
	oldPaths, nextPaths := pathsOf(path, old), pathsOf(path, next)
	kept := make([]bool, len(old))
	var order []int
	for i, part := range next {
		if partner[i] < 0 {
			if !part.Default { // which a newer weir has brought
				details = append(details, Detail{Action: Added, Path: nextPaths[i], New: part.String()})
			}
			continue
		}
		kept[partner[i]], order = true, append(order, partner[i])
		switch was := old[partner[i]]; {
		case was.Unset != part.Unset: // nothing can be said of a value that one side lacks
		case (was.Parts == nil) != (part.Parts == nil) && !part.Block:
			details = append(details, Detail{Changed, nextPaths[i], was.String(), part.String()})
		default:
			if !sameValue(was, part) {
				details = append(details, Detail{Changed, nextPaths[i], was.head(), part.head()})
			}
			details = append(details, compareParts(nextPaths[i], was.Parts, part.Parts)...)
		}
	}
	for i, part := range old {
		if !kept[i] {
			details = append(details, Detail{Action: Removed, Path: oldPaths[i], Old: part.String()})
		}
	}
	for i := 1; i < len(order); i++ {
		if order[i] < order[i-1] {
			first, second := old[order[i]].Name, old[order[i-1]].Name
			details = append(details, Detail{Moved, path, first + " before " + second, second + " before " + first})
		}
	}
	return details
}

func (p Part) head() string {
	p.Parts = nil
	return p.String()
}

// pair gives each new part the position of the old one that it continues, or -1:
// one that is the same if there is one, and else one of its name.
func pair(old, next []Part) []int {
	free := map[string][]int{}
	for i, part := range old {
		free[part.Name] = append(free[part.Name], i)
	}
	partner := slices.Repeat([]int{-1}, len(next))
	for _, fits := range []func(a, b Part) bool{same, func(Part, Part) bool { return true }} {
		last := -1
		for i, part := range next {
			if partner[i] < 0 {
				candidates := free[part.Name]
				// One after the last pair keeps the order.
				at := slices.IndexFunc(candidates, func(c int) bool { return c > last && fits(old[c], part) })
				if at < 0 {
					at = slices.IndexFunc(candidates, func(c int) bool { return fits(old[c], part) })
				}
				if at < 0 {
					continue
				}
				partner[i] = candidates[at]
				free[part.Name] = slices.Delete(candidates, at, at+1)
			}
			last = partner[i]
		}
	}
	return partner
}

func pathsOf(parent string, parts []Part) []string {
	total, seen := map[string]int{}, map[string]int{}
	for _, part := range parts {
		total[part.Name]++
	}
	paths := make([]string, len(parts))
	for i, part := range parts {
		paths[i] = strings.TrimPrefix(parent+"."+part.Name, ".")
		if seen[part.Name]++; total[part.Name] > 1 {
			paths[i] += "[" + strconv.Itoa(seen[part.Name]) + "]"
		}
	}
	return paths
}
