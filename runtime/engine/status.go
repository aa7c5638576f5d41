package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/weirflow/weir/dsl"
)

// The subjects of troubles, besides the flows.
const (
	startSubject  = "start"
	brokerSubject = "broker"
	storeSubject  = "store"
)

// troubles is what is wrong now. It logs a trouble when it begins and when it
// ends, not at every try.
type troubles struct {
	log     *slog.Logger
	mutex   sync.Mutex
	current map[string][]trouble // by subject
}

// trouble is what one witness has against a subject. One may find the store well
// while another, who writes, does not.
type trouble struct {
	witness *witness
	cause   string
}

// witness reports on a subject. A nil one is the subject's usual witness.
type witness struct{ _ byte } // not empty, or two could have one address

// report notes a subject's trouble, or with a nil err that it has none.
func (t *troubles) report(ctx context.Context, subject string, err error) {
	t.reportAs(ctx, nil, subject, err)
}

func (t *troubles) reportAs(ctx context.Context, w *witness, subject string, err error) {
	stopping := ctx.Err() != nil
	if stopping && err != nil { // what a stop cuts short is no trouble
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	known := len(t.current[subject]) > 0
	left := slices.DeleteFunc(t.current[subject], func(old trouble) bool { return old.witness == w })
	if err != nil {
		left = append(left, trouble{w, err.Error()})
	}
	t.current[subject] = left
	switch {
	case err != nil && !known:
		t.log.Error("waiting", "for", subject, "cause", err.Error())
	case len(left) == 0 && known && !stopping:
		t.log.Info("no longer waiting", "for", subject)
	}
}

// of is the cause last reported, or "".
func (t *troubles) of(subject string) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if list := t.current[subject]; len(list) > 0 {
		return list[len(list)-1].cause
	}
	return ""
}

// Problem is a reason why messages are not moving.
type Problem struct {
	Subject string
	// Summary may be shown to anyone. Cause may quote a reply from outside.
	Summary, Cause string
}

// Problems is empty when every flow that is not paused is consuming.
func (e *Engine) Problems() []Problem {
	var problems []Problem
	if !e.started.Load() {
		problems = append(problems, Problem{"weir", "starting", e.troubles.of(startSubject)})
	}
	if err := e.Broker.Health(); err != nil {
		problems = append(problems, Problem{brokerSubject, err.Error(), err.Error()})
	}
	if cause := e.troubles.of(storeSubject); cause != "" {
		problems = append(problems, Problem{storeSubject, "unavailable", cause})
	}
	for _, c := range e.consumers {
		if state := c.state(); e.started.Load() && state != Consuming && state != Paused {
			problems = append(problems, Problem{c.subject, string(state), e.troubles.of(c.subject)})
		}
	}
	return problems
}

// State is what a consuming flow is doing.
type State string

// The states of a consuming flow.
const (
	Consuming State = "consuming"
	Paused    State = "paused"
	Waiting   State = "waiting" // for the broker, a queue or a connection
	Stopped   State = "stopped" // it has not started yet, or weir is stopping
)

// FlowStatus is the state of one consuming flow in this process.
type FlowStatus struct {
	Flow  *dsl.Flow
	State State
	Cause string // why it is Waiting
	// Unsettled counts the messages that it has taken and not yet acknowledged.
	Unsettled int
}

// Flows reports on every consuming flow.
func (e *Engine) Flows() []FlowStatus {
	statuses := make([]FlowStatus, len(e.consumers))
	for i, c := range e.consumers {
		statuses[i] = FlowStatus{Flow: c.flow, State: c.state(), Cause: e.troubles.of(c.subject)}
		if s := c.current.Load(); s != nil {
			statuses[i].Unsettled = int(s.unsettled.Load())
		}
	}
	return statuses
}

func (c *consumer) state() State {
	switch {
	case c.paused.Load() && c.current.Load() == nil: // until then, it finishes what it took
		return Paused
	case c.engine.troubles.of(c.subject) != "":
		return Waiting
	case c.current.Load() != nil:
		return Consuming
	}
	return Stopped
}
