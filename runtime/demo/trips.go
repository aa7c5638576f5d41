package demo

import (
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// trip is what the audience is told of one message in one flow.
type trip struct {
	flow        *dsl.Flow
	id, outcome string
	started     time.Time
	queues      []string // where it went
	failure     *value.Error
}

// tripLog gathers the trips of a scene. It is safe for concurrent use.
type tripLog struct {
	mutex  sync.Mutex
	trips  []trip
	issued int            // how many of them news has given
	due    map[string]int // by queue, the messages known to have gone in, less the trips from there
}

func (l *tripLog) add(flow *dsl.Flow, t *store.Trip) {
	told := trip{flow: flow, id: t.BusinessID, outcome: t.Outcome, started: t.Started, failure: t.Failure}
	for _, output := range t.Published {
		if !slices.Contains(told.queues, output.Queue) {
			told.queues = append(told.queues, output.Queue)
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	consume := trigger.Of(flow)
	if consume != nil {
		l.due[consume.Queue.Name]--
	}
	if consume != nil && slices.Contains(store.Waiting, store.Status(t.Outcome)) {
		told.queues = []string{consume.Queue.Errors.Name}
	} else {
		for _, output := range t.Published {
			l.due[output.Queue]++
		}
	}
	l.trips = append(l.trips, told)
}

// sent notes messages that the story has put on a queue.
func (l *tripLog) sent(queue string, count int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.due[queue] += count
}

// awaits reports whether a message that went into the queue has yet to make its trip.
func (l *tripLog) awaits(queue string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.due[queue] > 0
}

func (l *tripLog) ofScene() []trip {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.trips)
}

// news gives each trip once, in the order they started: a flow may settle its
// message only after the next flow has.
func (l *tripLog) news() []trip {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	news := slices.Clone(l.trips[l.issued:])
	l.issued = len(l.trips)
	slices.SortStableFunc(news, func(a, b trip) int { return a.started.Compare(b.started) })
	return news
}

// nextScene forgets the trips that have been told.
func (l *tripLog) nextScene() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.trips, l.issued = slices.Clone(l.trips[l.issued:]), 0
}
