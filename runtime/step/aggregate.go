package step

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/builtin"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

var _ = declare[Aggregate](block.Kind{
	Keyword: "aggregate", Effects: block.Decides | block.Remembers | block.EndsFlow,
	Help: "Collects messages into durable groups by key, and publishes one message for each finished group. It is the last step of a consuming flow, " +
		"which it orders by that key. A message that neither opens nor joins a group is parked, and so is every message of a group that times out or outgrows a limit.",
	Example: `aggregate {
  key     = message.headers.order
  opens   = body.line.number == 1
  closes  = body.line.last
  timeout = "5m"
  body    = { order = { line = items[*].line } }
  queue   = queue.target
}`,
})

// The codes of an aggregate's errors.
const (
	NoGroup           = "no_group"
	GroupTimeout      = "group_timeout"
	GroupTooLarge     = "group_too_large"
	PossibleDuplicate = "possible_duplicate"
)

// Aggregate collects messages into groups.
type Aggregate struct {
	Key      *eval.Expr                `weir:"key,required" help:"What the messages of a group share: a value, or a list of values. A key has one open group at a time."`
	Opens    *eval.Expr                `weir:"opens" default:"true" help:"Whether this message starts a group, if its key has none open."`
	Closes   *eval.Expr                `weir:"closes,required" sees:"first,items" help:"Whether this message is its group's last. first is the body that opened the group, and items are all of them so far, which costs more."`
	Timeout  time.Duration             `weir:"timeout,required" help:"How long a group may stay open. It runs only while the flow is consuming and has no backlog."`
	Body     *eval.Expr                `weir:"body,required" sees:"first,items" help:"What to publish. items are the group's bodies, in order, as the steps before left them."`
	Queue    block.Choices[*dsl.Queue] `weir:"queue,required" sees:"first,items" help:"Where it goes: a queue, or a list of queues. To choose for each group, index a map of queues."`
	Format   format.Format             `weir:"format" help:"How it is written. By default, in the body's own format."`
	Headers  *eval.Expr                `weir:"headers" sees:"first,items" help:"An object of headers to set. It carries the last message's properties and headers."`
	MaxItems int                       `weir:"max_items" default:"10000" min:"1" help:"The most messages in a group."`
	MaxSize  block.Size                `weir:"max_size" default:"16MB" min:"1" help:"The most bytes in a group's bodies together."`
	Keep     time.Duration             `weir:"keep" default:"7d" help:"How long, at least, a message's id is remembered, so that a repeat of it is dropped."`

	state   string
	publish Publish
	// closesSees tells which of first and items must be read for closes.
	closesSeesFirst, closesSeesItems bool
}

// Run implements executor.Step.
func (s *Aggregate) Run(f *executor.Frame) (*executor.Body, error) {
	key, err := eval.As(s.Key, f.Scope(), AsKey)
	if err != nil {
		return nil, err
	}
	g, err := s.loadGroup(f, key)
	if err != nil {
		return nil, err
	}
	member, err := memberOf(f)
	if err != nil {
		return nil, err
	}
	if err := s.admit(f, g, &member); err != nil {
		return nil, err
	}
	closes, err := s.closes(f, g)
	if err != nil {
		return nil, err
	}
	if g.count(member.Mark); closes {
		err = s.finish(f, g)
	} else {
		g.add(&member)
	}
	if err != nil {
		return nil, err
	}
	for _, w := range g.changes() {
		f.Staged().Write(w)
	}
	return nil, nil
}

// memberOf is the running message, as a group keeps it.
func memberOf(f *executor.Frame) (m store.Member, err error) {
	m = store.Member{Message: *f.Message(), BusinessID: f.BusinessID, Event: f.Event, Format: f.Body().Format.Kind()}
	if f.Arrival().Unnamed {
		m.Message.ID = ""
		mark := store.FingerprintOf("", m.Message)
		m.Mark = mark[:]
	} else {
		mark := sha256.Sum256([]byte(m.Message.ID))
		m.Mark = mark[:markSize]
	}
	item, err := f.Body().Bytes()
	if string(item) != string(m.Message.Body) {
		m.Item = append([]byte{}, item...) // not nil, even if empty
	}
	return m, err
}

// admit refuses a message that must not join the group.
func (s *Aggregate) admit(f *executor.Frame, g *group, m *store.Member) error {
	// Equal messages with no id are two events, unless the broker says that one may not be.
	if arrival := f.Arrival(); !arrival.Unnamed || arrival.Redelivered {
		switch counted, err := g.hasCounted(m.Mark); {
		case err != nil:
			return err
		case counted && arrival.Unnamed:
			return value.Errorf(PossibleDuplicate, "the broker delivered this message again, it has no id, and one just like it has been counted for %s: "+
				"discard it if it is the same, or else retry it", showKey(g.key))
		case counted:
			return &executor.Drop{Reason: "a duplicate of the message " + m.Message.ID}
		}
	}
	if !g.isOpen() {
		opens, err := s.Opens.Bool(f.Scope())
		if err == nil && !opens {
			err = value.Errorf(NoGroup, "no group is open for %s, and this message does not open one", showKey(g.key))
		}
		if err != nil {
			return err
		}
	}
	switch size := g.Size + sizeOf(m); {
	case g.Count >= s.MaxItems:
		return g.evict(GroupTooLarge, "has more than the %d messages that max_items allows", s.MaxItems)
	case size > int(s.MaxSize):
		return g.evict(GroupTooLarge, "has %d bytes, and max_size is %d", size, s.MaxSize)
	}
	return nil
}

func (s *Aggregate) closes(f *executor.Frame, g *group) (bool, error) {
	var err error
	if s.closesSeesItems {
		err = g.bindItems(g.Count)
	} else if s.closesSeesFirst {
		err = g.bindItems(min(g.Count, 1))
	}
	if err != nil {
		return false, err
	}
	return s.Closes.Bool(f.Scope())
}

func (s *Aggregate) finish(f *executor.Frame, g *group) error {
	if !s.closesSeesItems {
		if err := g.bindItems(g.Count); err != nil {
			return err
		}
	}
	g.close()
	f.Distinguish(g.key) // a message's id need only be unique within its key
	_, err := s.publish.Run(f)
	return err
}

// bindItems brings into scope the first so many members, and then the running message.
func (g *group) bindItems(count int) error {
	members, err := g.members(count)
	if err != nil {
		return err
	}
	body, items := g.frame.Body(), make(value.List, count+1)
	for i := range count {
		if items[i], err = itemOf(&members[i], body.Format); err != nil {
			return err
		}
	}
	items[count], err = body.Document()
	g.frame.Bind("first", items[0])
	g.frame.Bind("items", items)
	return err
}

// itemOf reads a member's body. usual is the running message's format.
func itemOf(m *store.Member, usual format.Format) (value.Value, error) {
	reader := usual
	if m.Format != usual.Kind() {
		if reader, _ = builtin.Named(m.Format); reader == nil {
			return nil, value.Errorf(value.Unparsable, "an earlier message of the group is %s, and this one is %s", m.Format, usual.Kind())
		}
	}
	if m.Item != nil {
		return reader.Parse(m.Item)
	}
	return reader.Parse(m.Message.Body)
}

// evict gives up the group, so that its messages are parked.
func (g *group) evict(code, fault string, args ...any) error {
	members, err := g.members(g.Count)
	if err != nil {
		return err
	}
	kept := make([]executor.Kept, len(members))
	for i, m := range members {
		kept[i] = executor.Kept{Message: m.Message, Identity: executor.Identity{BusinessID: m.BusinessID, Event: m.Event, OrderKey: g.frame.OrderKey}}
	}
	g.uncount(members)
	g.close()
	cause := value.Errorf(code, "the group of %s %s; all its messages are parked", showKey(g.key), fmt.Sprintf(fault, args...))
	return g.frame.Evict(cause.With("group", value.Text(strings.Join(KeyParts(g.key), ", "))), kept, g.changes())
}

func showKey(key string) string { return "the key " + value.Quote(strings.Join(KeyParts(key), ", ")) }

// Patience implements executor.Keeper.
func (s *Aggregate) Patience() time.Duration { return s.Timeout }

// Overdue implements executor.Keeper.
func (s *Aggregate) Overdue(ctx context.Context, state executor.StateReader, cutoff time.Time, visit func(executor.Alarm) bool) error {
	last := timerRow + sortable(cutoff.UnixMicro())
	return state.ScanState(ctx, s.state, timerRow, func(timer store.StateWrite) (bool, error) {
		return timer.Key[:timerPrefix] <= last && visit(executor.Alarm{OrderKey: string(timer.Value), Subject: []byte(timer.Key)}), nil
	})
}

// Answer implements executor.Keeper.
func (s *Aggregate) Answer(f *executor.Frame, alarm executor.Alarm) error {
	timer := string(alarm.Subject)
	g, err := s.loadGroup(f, timer[min(timerPrefix, len(timer)):])
	if err != nil {
		return err
	}
	if !g.isOpen() || g.timerRow() != timer {
		return &executor.Drop{Reason: "the group has closed"}
	}
	return g.evict(GroupTimeout, "was not closed within %s", s.Timeout)
}
