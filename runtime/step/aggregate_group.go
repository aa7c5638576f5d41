package step

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// Most events cost one read and one write, of their key's head. What gathers there
// is moved to rows that are never written again, so that the head stays small.
const (
	maxTailBytes = 2 << 10
	maxHeadMarks = 32
	markSize     = len(store.Fingerprint{})
)

// The rows of an aggregate's state, by the first byte of their keys.
const (
	headRow  = "h" // then the key: a store.Group
	pageRow  = "p" // then a number and the key: a run of members
	markRow  = "m" // then a mark and the key: an event that has been counted
	timerRow = "t" // then the time of opening and the key: the order key
)

// group is one key of an aggregate, as a run sees it.
type group struct {
	store.Group
	frame      *executor.Frame
	state, key string
	keep       time.Duration
	// writes are the changes so far, but for the head.
	writes []store.StateWrite
}

func (s *Aggregate) loadGroup(f *executor.Frame, key string) (*group, error) {
	g := &group{frame: f, state: s.state, key: key, keep: s.Keep}
	head, err := f.GetState(g.state, headRow+key)
	if head != nil {
		g.Group, err = store.UnmarshalGroup(head)
	}
	return g, err
}

func (g *group) isOpen() bool { return !g.Opened.IsZero() }

func (g *group) write(row string, value []byte, expires time.Time) {
	g.writes = append(g.writes, store.StateWrite{State: g.state, Key: row, Value: value, Expires: expires})
}

func (g *group) markRow(mark []byte) string { return markRow + string(mark) + g.key }
func (g *group) pageRow(page int) string    { return pageRow + sortable(int64(page)) + g.key }
func (g *group) timerRow() string           { return timerRow + sortable(g.Opened.UnixMicro()) + g.key }

// timerPrefix is the length of a timer's row before the key.
const timerPrefix = len(timerRow) + 8

// sortable spells a number so that its bytes sort as it does.
func sortable(n int64) string { return string(binary.BigEndian.AppendUint64(nil, uint64(n)^1<<63)) }

// hasCounted reports whether an event with this mark has come before.
func (g *group) hasCounted(mark []byte) (bool, error) {
	for known := range slices.Chunk(g.Marks, markSize) {
		if bytes.Equal(known, mark) {
			return true, nil
		}
	}
	if !g.MarksApart.After(g.frame.Now()) {
		return false, nil
	}
	row, err := g.frame.GetState(g.state, g.markRow(mark))
	return row != nil, err
}

func (g *group) count(mark []byte) {
	if len(g.Marks) >= maxHeadMarks*markSize {
		g.MarksApart = g.frame.Now().Add(g.keep)
		for older := range slices.Chunk(g.Marks, markSize) {
			g.write(g.markRow(older), []byte{}, g.MarksApart)
		}
		g.Marks = nil
	}
	g.Marks = append(g.Marks, mark...)
}

// uncount lets members count again when they are retried.
func (g *group) uncount(members []store.Member) {
	gone := map[string]bool{}
	for _, m := range members {
		if gone[string(m.Mark)] = true; !g.MarksApart.IsZero() {
			g.write(g.markRow(m.Mark), nil, time.Time{})
		}
	}
	var marks []byte
	for mark := range slices.Chunk(g.Marks, markSize) {
		if !gone[string(mark)] {
			marks = append(marks, mark...)
		}
	}
	g.Marks = marks
}

// add appends a member, and opens the group if need be.
func (g *group) add(m *store.Member) {
	if !g.isOpen() {
		g.Opened = g.frame.Now()
		g.write(g.timerRow(), []byte(g.frame.OrderKey), time.Time{})
	}
	g.Count, g.Size, g.Tail = g.Count+1, g.Size+sizeOf(m), m.Append(g.Tail)
	if len(g.Tail) > maxTailBytes {
		g.write(g.pageRow(g.Pages), g.Tail, time.Time{})
		g.Pages, g.Tail = g.Pages+1, nil
	}
}

func sizeOf(m *store.Member) int { return max(len(m.Message.Body), len(m.Item)) }

// members reads the members in order, and stops once it has at least so many.
func (g *group) members(wanted int) (list []store.Member, err error) {
	for page := 0; page <= g.Pages && len(list) < wanted; page++ {
		run := g.Tail
		if page < g.Pages {
			if run, err = g.frame.GetState(g.state, g.pageRow(page)); err != nil {
				return nil, err
			}
		}
		if list, err = store.UnmarshalMembers(list, run); err != nil {
			return nil, err
		}
	}
	if len(list) < wanted {
		return nil, fmt.Errorf("the store has %d of a group's %d events", len(list), g.Count)
	}
	return list, nil
}

// close forgets the members, but not that they were counted.
func (g *group) close() {
	if g.isOpen() {
		g.write(g.timerRow(), nil, time.Time{})
	}
	for page := range g.Pages {
		g.write(g.pageRow(page), nil, time.Time{})
	}
	g.Group = store.Group{Marks: g.Marks, MarksApart: g.MarksApart}
}

// changes are all that must be written.
func (g *group) changes() []store.StateWrite {
	var expires time.Time
	if !g.isOpen() {
		expires = g.frame.Now().Add(g.keep)
	}
	g.write(headRow+g.key, g.Marshal(), expires)
	return g.writes
}
