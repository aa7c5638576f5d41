// Package sandbox runs flows in memory, for `try`, `test` and replays. The clock
// and ids are pinned, nothing waits, and nothing outside is called.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/builtin"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// NotCalled is the code of the error of a run that stopped at a step that reaches outside.
const NotCalled = "not_called"

// Sandbox remembers state and edits of DVMs from one run to the next. It takes
// one run at a time, and a plan can be in only one open Sandbox.
type Sandbox struct {
	// Edges may be changed between runs: to give mocks, a log or a real clock.
	Edges executor.Edges
	Clock *Clock
	State *State
	// Holds parks a message behind an earlier one of its order key that was parked, as the engine does.
	Holds bool

	plan    *dsl.Plan
	held    map[heldKey]bool
	formats sync.Map                     // of what the present run staged, by message id
	before  map[*dvm.Live][]dvm.Override // the edited tables, as they were
}

// New returns an empty sandbox whose clock stands at now.
func New(plan *dsl.Plan, now time.Time) *Sandbox {
	clock := &Clock{now: now}
	s := &Sandbox{Clock: clock, State: &State{clock: clock}, plan: plan, held: map[heldKey]bool{}, before: map[*dvm.Live][]dvm.Override{}}
	s.Edges = executor.Edges{
		World: clock, State: s.State, Log: slog.New(slog.DiscardHandler),
		StandIn:    func(f *executor.Frame, step *block.Step) (*executor.Body, error) { return Unmocked(f, step, "") },
		OnOutgoing: func(id string, written format.Format) { s.formats.Store(id, written) },
	}
	return s
}

// Close undoes the edits of the plan's DVMs.
func (s *Sandbox) Close() {
	for live, overrides := range s.before {
		live.SetOverrides(overrides)
	}
}

// Unmocked is what a StandIn does at a step that it has no answer for: it refuses
// the step, unless that calls nothing.
func Unmocked(f *executor.Frame, step *block.Step, why string) (*executor.Body, error) {
	if home, ok := step.Impl.(executor.Homebound); ok && home.CallsNothing() {
		return home.Run(f)
	}
	return nil, Refuse(step, why)
}

// Refuse is how a StandIn ends a run at a step. No retry or policy hides it.
func Refuse(step *block.Step, why string) error {
	return fmt.Errorf("%w: the %s step at %s reaches outside%s", executor.ErrInterrupted, step.Kind.Keyword, diag.At(step.Range), why)
}

// Message is something that a run put on a queue.
type Message struct {
	broker.Outgoing
	// Format is what the body was written or read as.
	Format format.Format
}

// Result is what came of one run. An Interrupted one has the Error NotCalled.
type Result struct {
	executor.Outcome
	// Published holds the Outputs, with their formats.
	Published []Message
	// Parked is the input as it lies in the error queue, if the run Failed. Its
	// Queue is "" for a flow that consumes none.
	Parked *Message
	// ParkedAhead holds the Evicted, as they lie before it.
	ParkedAhead []Message
}

// Run runs one input, and keeps what it wrote. A message with no id is given one.
func (s *Sandbox) Run(ctx context.Context, in executor.Input) Result {
	if in.Message.ID == "" {
		named := *in.Message
		named.ID, in.Message = s.Edges.World.NewID(), &named
	}
	if receive := trigger.ReceiveOf(in.Flow); receive != nil {
		in.Message = receive.Unwrapped(in.Message)
	}
	pacer := &pacer{box: s, flow: in.Flow}
	if job.IsJob(in.Flow) && in.Names == nil {
		run := &store.Run{ID: in.Message.ID, Number: 1, Attempt: 1, Started: s.Edges.World.Now(), StartedBy: "test"}
		in.Names = map[string]value.Value{"run": job.RunValue(in.Flow, run)}
		if len(in.Message.Body) == 0 && in.Format == nil { // as in a real run
			empty := *in.Message
			empty.Body, in.Message, in.Format = []byte("null"), &empty, json.Format{}
		}
		if trigger.WatchOf(in.Flow) != nil {
			in.Names["file"] = job.FileValue(files.Info{Name: "file", Modified: run.Started})
		}
	}
	if in.Pacer == nil {
		in.Pacer = pacer
	}
	defer s.formats.Clear()
	result := Result{Outcome: executor.Run(ctx, &s.Edges, in)}
	if pacer.held {
		result.Outcome = executor.Outcome{Status: executor.Failed, Identity: result.Identity,
			Error: value.Errorf(engine.HeldCode, "it waits behind an earlier message of its key, which is parked")}
	}
	switch result.Status {
	case executor.Interrupted:
		result.Error = value.Technicalf(NotCalled, "%s", strings.TrimPrefix(result.Reason, executor.ErrInterrupted.Error()+": "))
	case executor.Failed:
		result.Parked = s.park(in, result.Error)
		if s.Holds && result.OrderKey != "" {
			s.held[heldKey{in.Flow, result.OrderKey}] = true
		}
		for _, earlier := range result.Evicted {
			in.Message = &earlier.Message
			result.ParkedAhead = append(result.ParkedAhead, *s.park(in, result.Error))
		}
	}
	for _, out := range result.Outputs {
		written, _ := s.formats.Load(out.ID)
		known, _ := written.(format.Format)
		result.Published = append(result.Published, Message{out, orText(known)})
	}
	s.State.Write(result.State...)
	s.edit(result.DVM)
	return result
}

// Alarms are the inputs that evict what a flow has kept for too long, by the clock.
func (s *Sandbox) Alarms(ctx context.Context, flow *dsl.Flow) (alarms []executor.Input) {
	if keeper := executor.KeeperOf(flow); keeper != nil {
		// Reading memory cannot fail.
		_ = keeper.Overdue(ctx, s.State, s.Clock.Now().Add(-keeper.Patience()), func(alarm executor.Alarm) bool {
			if !s.held[heldKey{flow, alarm.OrderKey}] {
				alarms = append(alarms, executor.Input{Flow: flow, Message: &broker.Message{}, Alarm: &alarm})
			}
			return true
		})
	}
	return alarms
}

func (s *Sandbox) park(in executor.Input, failure *value.Error) *Message {
	record := &store.Error{
		ID: executor.HashID([]byte("error of " + in.Message.ID)), Flow: in.Flow.Path, Time: s.Edges.World.Now(),
		Class: failure.Class, Code: failure.Code, Text: failure.Message, At: failure.At, Message: *in.Message,
	}
	if consume := trigger.Of(in.Flow); consume != nil {
		record.Queue, record.ErrorQueue = consume.Queue.Name, consume.Queue.Errors.Name
	}
	return &Message{parked.Message(record), InputFormat(in)}
}

// InputFormat is what an input's body is read as.
func InputFormat(in executor.Input) format.Format { return orText(cmp.Or(Reads(in.Flow), in.Format)) }

func (s *Sandbox) edit(edits []store.DVMEdit) {
	for _, table := range s.plan.DVMs {
		live := table.Live()
		overrides, edited := slices.Clip(live.Overrides()), false
		for _, edit := range edits {
			switch {
			case edit.Table != table.Path:
				continue
			case edit.Withdrawn:
				overrides = slices.DeleteFunc(slices.Clone(overrides), func(o dvm.Override) bool { return o.Row == edit.Override.Row })
			default:
				overrides = append(overrides, edit.Override)
			}
			edited = true
		}
		if !edited {
			continue
		}
		if _, noted := s.before[live]; !noted {
			s.before[live] = live.Overrides()
		}
		live.SetOverrides(overrides)
	}
}

// Reads returns the format that a flow's trigger names, or nil.
func Reads(flow *dsl.Flow) format.Format {
	if flow.Trigger != nil {
		if intake, ok := flow.Trigger.Impl.(interface{ Reads() format.Format }); ok {
			return intake.Reads()
		}
	}
	return nil
}

// FormatOfFile returns the format that a file's extension names, or nil.
func FormatOfFile(name string) format.Format {
	named, _ := builtin.Named(strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")))
	return named
}

func orText(f format.Format) format.Format {
	if f == nil {
		return text.Format{}
	}
	return f
}
