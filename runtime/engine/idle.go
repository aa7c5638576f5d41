package engine

import (
	"context"
	"encoding/json"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// An alarm goes through the flow's own queue, as a message of alarmType. So it
// comes behind whatever has arrived, and to the one replica that consumes, which
// no broker makes known in any other way.
const (
	alarmType = "weir.alarm"
	// maxAlarms is how many are sent at once.
	maxAlarms = 4096
)

// A flow is looked at this many times within its keeper's patience, as far as
// shortestLook and pollInterval allow.
const (
	looksPerPatience = 20
	shortestLook     = 25 * time.Millisecond
)

// idleState holds the idleClock of each queue.
const idleState = "idle"

// idleClock is when a flow was lately consuming with no backlog, oldest first.
type idleClock []idleSpan

type idleSpan struct{ From, To time.Time }

func (c idleClock) with(from, to time.Time) idleClock {
	if last := len(c) - 1; last >= 0 && !from.After(c[last].To) {
		c[last].To = to
		return c
	}
	return append(c, idleSpan{from, to})
}

// since returns the moment since which the flow has been idle for d in all, and
// the part of the clock that still matters. It is zero if there is none.
func (c idleClock) since(d time.Duration) (time.Time, idleClock) {
	for i := len(c) - 1; i >= 0; i-- {
		length := max(c[i].To.Sub(c[i].From), 0)
		if length >= d {
			return c[i].To.Add(-d), c[i:]
		}
		d -= length
	}
	return time.Time{}, c
}

// watchKept sends alarms for what the flow's keeper has had for too long. Whatever
// fails is done at the next look; others report on the broker and the store.
func (c *consumer) watchKept(ctx context.Context) {
	patience := c.keeper.Patience()
	interval := min(max(patience/looksPerPatience, shortestLook), pollInterval)
	clock := c.loadClock(ctx)
	looked, saved, look := time.Now(), time.Now(), lookout{consumer: c}
	for sleep(ctx, interval) {
		idle, now := look.isIdle(ctx), time.Now()
		// A look that comes very late has seen nothing of the time before it.
		if idle && now.Sub(looked) < interval+pollInterval {
			var cutoff time.Time
			if cutoff, clock = clock.with(looked.Round(0), now.Round(0)).since(patience); !cutoff.IsZero() {
				c.sendAlarms(ctx, cutoff)
			}
			if now.Sub(saved) > max(patience/looksPerPatience, pollInterval) {
				saved = now
				c.saveClock(ctx, clock)
			}
		}
		looked = now
	}
}

// lookout tells whether a flow has a backlog.
type lookout struct {
	*consumer
	// takenBefore is how many messages the flow had taken at the last look, and
	// owed how many it will have once it has taken those last seen waiting.
	takenBefore, owed int64
}

// isIdle reports whether the flow is consuming, no message waits, and all that it
// had taken at the last look is settled.
func (l *lookout) isIdle(ctx context.Context) bool {
	s, taken := l.current.Load(), l.taken.Load()
	lately := taken - l.takenBefore
	l.takenBefore = taken
	switch {
	case s == nil || l.state() != Consuming || s.unsettled.Load() > lately:
		return false
	case lately > 0 && taken < l.owed: // spares counting a long queue
		return false
	}
	depth, err := l.engine.Broker.Depth(ctx, l.consume.Queue.Name)
	l.owed = taken + int64(depth)
	return err == nil && depth == 0
}

func (c *consumer) loadClock(ctx context.Context) (clock idleClock) {
	data, err := patientState{c.engine}.GetState(ctx, idleState, c.consume.Queue.Name)
	if err != nil || json.Unmarshal(data, &clock) != nil {
		return nil // the timeouts start again
	}
	return clock
}

func (c *consumer) saveClock(ctx context.Context, clock idleClock) {
	if data, err := json.Marshal(clock); err == nil {
		_ = c.engine.Store.Apply(ctx, store.Effects{State: []store.StateWrite{{State: idleState, Key: c.consume.Queue.Name, Value: data}}})
	}
}

// sendAlarms spares the keys that are held, whose last messages may be among the parked.
func (c *consumer) sendAlarms(ctx context.Context, cutoff time.Time) {
	var alarms []broker.Outgoing
	held := c.held.Load()
	err := c.keeper.Overdue(ctx, c.engine.Store, cutoff, func(alarm executor.Alarm) bool {
		if held == nil || !(*held)[alarm.OrderKey] {
			body, _ := json.Marshal(alarm) // text and bytes always can be
			alarms = append(alarms, broker.Outgoing{Queue: c.consume.Queue.Name, Message: broker.Message{Type: alarmType, Body: body}})
		}
		return len(alarms) < maxAlarms
	})
	if err == nil && len(alarms) > 0 {
		err = c.engine.Broker.Publish(ctx, alarms...)
	}
	if err != nil && ctx.Err() == nil {
		c.engine.Log.Warn("could not act on timeouts", "flow", c.flow.Name, "cause", err)
	}
}

// alarmIn returns the alarm that a message is, or nil.
func (c *consumer) alarmIn(m *broker.Message) *executor.Alarm {
	if c.keeper == nil || m.Type != alarmType {
		return nil
	}
	alarm := new(executor.Alarm)
	if json.Unmarshal(m.Body, alarm) != nil || alarm.OrderKey == "" {
		return nil
	}
	return alarm
}
