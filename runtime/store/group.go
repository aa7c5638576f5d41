package store

import (
	"fmt"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/wire"
)

// groupFormat is the first byte of a marshalled Group. It outlives upgrades, as
// effectsFormat does, and stands for the format of its members too.
const groupFormat = 1

// Group is what is known of one key of an aggregate. It is the value of a state.
type Group struct {
	// Opened is zero while the key has no open group.
	Opened time.Time
	// Count and Size measure the members. Pages counts the runs of them that are
	// stored apart, and Tail holds those that came since.
	Count, Size, Pages int
	Tail               []byte
	// Marks identify the key's latest events. Older ones are stored apart, until MarksApart.
	Marks      []byte
	MarksApart time.Time
}

// Marshal gives bytes for UnmarshalGroup.
func (g *Group) Marshal() []byte {
	e := append(make(encoder, 0, 48+len(g.Tail)+len(g.Marks)), groupFormat)
	e.time(g.Opened)
	e.count(g.Count)
	e.count(g.Size)
	e.count(g.Pages)
	e.bytes(g.Tail)
	e.bytes(g.Marks)
	e.time(g.MarksApart)
	return e
}

// UnmarshalGroup reads what Marshal wrote. The result shares data's memory.
func UnmarshalGroup(data []byte) (Group, error) {
	if len(data) == 0 || data[0] != groupFormat {
		return Group{}, fmt.Errorf("reading a group: %w, or is from a later version of weir", wire.ErrDamaged)
	}
	d := decoderOf(data[1:])
	g := Group{Opened: d.time(), Count: int(d.Int()), Size: int(d.Int()), Pages: int(d.Int()), Tail: d.bytes(), Marks: d.bytes(), MarksApart: d.time()}
	if d.Err != nil || d.More() {
		return Group{}, fmt.Errorf("reading a group: %w", wire.ErrDamaged)
	}
	return g, nil
}

// Member is one event of a group.
type Member struct {
	// Message is as it arrived, so that it can be parked.
	Message           broker.Message
	BusinessID, Event string
	Mark              []byte
	// Item is the body as the steps left it, or nil if they did not change it.
	Item []byte
	// Format is the kind of format that the item is in.
	Format string
}

// Append adds the member to a run of them.
func (m *Member) Append(run []byte) []byte {
	e := encoder(run)
	e.properties(&m.Message)
	e.bytes(m.Message.Body)
	e.text(m.BusinessID, m.Event, m.Format)
	e.bytes(m.Mark)
	e.bytes(m.Item)
	return e
}

// UnmarshalMembers adds to list the members of a run. They share its memory.
func UnmarshalMembers(list []Member, run []byte) ([]Member, error) {
	d := decoderOf(run)
	for d.More() {
		var m Member
		d.properties(&m.Message)
		m.Message.Body = d.bytes()
		d.text(&m.BusinessID, &m.Event, &m.Format)
		m.Mark, m.Item = d.bytes(), d.bytes()
		list = append(list, m)
	}
	if d.Err != nil {
		return nil, fmt.Errorf("reading a group's members: %w", d.Err)
	}
	return list, nil
}
