package replay

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/dsl/redact"
)

// Bounds on what is remembered, however many messages there are.
const (
	// MaxValues is how many pairs of values one place lists. With more, it gives one example.
	MaxValues = 10
	// MaxPlaces is how many places are listed.
	MaxPlaces = 1000
	// maxValue is how many bytes of a value are shown.
	maxValue = 400
)

// Result sums up a replay.
type Result struct {
	Messages int `json:"messages"`
	// Different counts the messages with any difference, listed or not.
	Different int `json:"different"`
	// Unlisted counts those with a difference beyond MaxPlaces.
	Unlisted int    `json:"unlisted,omitempty"`
	Flows    []Flow `json:"flows"`
}

// Flow is the part of a Result about one flow.
type Flow struct {
	Address     string  `json:"address"`
	Messages    int     `json:"messages"`
	Different   int     `json:"different"`
	Differences []Group `json:"differences"`
	// Untested are the messages that fail or stop alike in both sites, and so say little of the change.
	Untested []Group `json:"untested"`
}

// Group counts the messages that differ in one way.
type Group struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target,omitempty"`
	// Path has no positions. In brackets, it is a header or another property.
	Path  string `json:"path,omitempty"`
	Count int    `json:"count"`
	// Varies is set where Old and New are only those of the Example.
	Varies bool   `json:"varies,omitempty"`
	Old    string `json:"old"`
	New    string `json:"new"`
	// Example is the first of the messages' files by name, and Reason what its error said.
	Example string `json:"example"`
	Reason  string `json:"reason,omitempty"`
}

// counter counts messages, and keeps one.
type counter struct {
	count   int
	last    int // the number of the message last counted
	example string
	difference
}

func (c *counter) add(message int, file string, d difference) {
	if c.last == message {
		return
	}
	if c.count, c.last = c.count+1, message; c.count == 1 || file < c.example {
		// Its texts may be views of a whole message.
		d.values, d.path = values{strings.Clone(d.old), strings.Clone(d.next)}, strings.Clone(d.path)
		c.example, c.difference = file, d
	}
}

func (c *counter) group(varies bool) Group {
	shown := c.shown(c.values)
	old, next := diff.Clip(shown.old, shown.next, maxValue)
	reason, _ := diff.Clip(redact.Text(c.reason), "", maxValue)
	return Group{c.kind, c.target, c.path, c.count, varies, old, next, c.example, reason}
}

// placeTally has no byValues once they are more than MaxValues.
type placeTally struct {
	counter
	byValues map[values]*counter
}

type flowTally struct {
	messages, different int
	places              map[place]*placeTally
	untested            map[string]*counter
}

// tally is a Result in the making. It is the same in whatever order messages are added.
type tally struct {
	mu                         sync.Mutex
	messages, places, unlisted int
	flows                      map[string]*flowTally
}

func (t *tally) add(address, file string, old, next trip) {
	found := differences(&old, &next)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.flows == nil {
		t.flows = map[string]*flowTally{}
	}
	flow := t.flows[address]
	if flow == nil {
		flow = &flowTally{places: map[place]*placeTally{}, untested: map[string]*counter{}}
		t.flows[address] = flow
	}
	t.messages++
	flow.messages++
	if len(found) > 0 {
		flow.different++
	}
	unlisted := false
	for _, d := range found {
		unlisted = !t.count(flow, file, d) || unlisted
	}
	if unlisted {
		t.unlisted++
	}
	if next.fate != Passed && next.fate != Dropped && old.ending() == next.ending() {
		ending := next.ending()
		if flow.untested[ending] == nil {
			flow.untested[ending] = &counter{}
		}
		flow.untested[ending].add(t.messages, file, difference{place{kind: OtherFate}, values{ending, ending}, next.reason})
	}
}

// count reports whether there was room for the difference.
func (t *tally) count(flow *flowTally, file string, d difference) bool {
	at := flow.places[d.place]
	if at == nil {
		if t.places == MaxPlaces {
			return false
		}
		at = &placeTally{byValues: map[values]*counter{}}
		flow.places[d.place] = at
		t.places++
	}
	at.add(t.messages, file, d)
	if at.byValues == nil {
		return true
	}
	if at.byValues[d.values] == nil {
		// Fates are few, and none may be hidden behind another's example.
		if len(at.byValues) == MaxValues && d.kind != OtherFate {
			at.byValues = nil
			return true
		}
		at.byValues[d.values] = &counter{}
	}
	at.byValues[d.values].add(t.messages, file, d)
	return true
}

func (t *tally) result() *Result {
	result := &Result{Messages: t.messages, Unlisted: t.unlisted}
	for address, tallied := range t.flows {
		flow := Flow{address, tallied.messages, tallied.different, []Group{}, []Group{}}
		for _, at := range tallied.places {
			if at.byValues == nil {
				flow.Differences = append(flow.Differences, at.group(true))
			}
			for _, c := range at.byValues {
				flow.Differences = append(flow.Differences, c.group(false))
			}
		}
		for _, c := range tallied.untested {
			flow.Untested = append(flow.Untested, c.group(false))
		}
		slices.SortFunc(flow.Differences, gravestFirst)
		slices.SortFunc(flow.Untested, gravestFirst)
		result.Flows, result.Different = append(result.Flows, flow), result.Different+flow.Different
	}
	slices.SortFunc(result.Flows, func(a, b Flow) int { return cmp.Compare(a.Address, b.Address) })
	return result
}

func gravestFirst(a, b Group) int {
	return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), b.Count-a.Count,
		cmp.Compare(a.Target, b.Target), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Old, b.Old), cmp.Compare(a.New, b.New), cmp.Compare(a.Example, b.Example))
}
