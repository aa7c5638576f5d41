package executor

import (
	"context"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/store"
)

// Keeper is a step that keeps messages in the store, and evicts those that have
// waited too long. It is the last step of a flow that is ordered by key.
type Keeper interface {
	// Patience is how long a message may wait.
	Patience() time.Duration
	// Overdue visits an alarm for all that has waited since cutoff, oldest first.
	Overdue(ctx context.Context, state StateReader, cutoff time.Time, visit func(Alarm) (more bool)) error
	// Answer returns f.Evict, or a *Drop if the alarm's subject waits no longer.
	Answer(f *Frame, alarm Alarm) error
}

// KeeperOf returns a flow's Keeper, or nil.
func KeeperOf(flow *dsl.Flow) Keeper {
	if len(flow.Steps) == 0 {
		return nil
	}
	keeper, _ := flow.Steps[len(flow.Steps)-1].Impl.(Keeper)
	return keeper
}

// Alarm tells a Keeper that something has waited too long. It takes its turn
// among the messages of its key, and may come twice.
type Alarm struct {
	OrderKey string `json:"order_key"`
	Subject  []byte `json:"subject"`
}

// Kept is a message as it arrived, which a Keeper has had since.
type Kept struct {
	Message broker.Message
	Identity
}

// Arrival says how far a message's id can be trusted to tell a repeat.
type Arrival struct {
	// Unnamed is set if the sender gave no id, so that each delivery has a new one.
	Unnamed bool
	// Redelivered is set if the broker has delivered the message before.
	Redelivered bool
}

// Arrival is how the input came.
func (f *Frame) Arrival() Arrival { return f.arrival }

// Evict fails the run so that earlier messages are parked with its own, and forget
// is written. No policy handles the error, since it is not one message's.
func (f *Frame) Evict(cause *value.Error, earlier []Kept, forget []store.StateWrite) error {
	f.eviction = &Outcome{Status: Failed, Evicted: earlier, Staged: Staged{State: forget}}
	return cause
}

// answer runs an alarm. If that evicts messages, the last of them becomes the
// run's own, in place of the alarm.
func (f *Frame) answer(alarm Alarm) error {
	if err := f.pacer.Await(); err != nil {
		return err
	}
	err := KeeperOf(f.flow).Answer(f, alarm)
	if f.eviction == nil {
		return err
	}
	last := len(f.eviction.Evicted) - 1
	own := f.eviction.Evicted[last]
	*f.message, f.Identity, f.eviction.Evicted = own.Message, own.Identity, f.eviction.Evicted[:last]
	return locate(err, f.flow.Steps[len(f.flow.Steps)-1].Range)
}
