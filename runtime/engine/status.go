package engine

import (
	"context"
	"log/slog"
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
	current map[string]string
}

// report notes a subject's trouble, or with a nil err that it has none.
func (t *troubles) report(ctx context.Context, subject string, err error) {
	if ctx.Err() != nil { // what a stop cuts short is no trouble
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	_, known := t.current[subject]
	switch {
	case err != nil:
		t.current[subject] = err.Error()
		if !known {
			t.log.Error("waiting", "for", subject, "cause", err.Error())
		}
	case known:
		delete(t.current, subject)
		t.log.Info("no longer waiting", "for", subject)
	}
}

func (t *troubles) of(subject string) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.current[subject]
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
	case c.paused.Load():
		return Paused
	case c.engine.troubles.of(c.subject) != "":
		return Waiting
	case c.current.Load() != nil:
		return Consuming
	}
	return Stopped
}
