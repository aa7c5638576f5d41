package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/trigger"
)

var _ = register(func(a *app) *cobra.Command {
	return group(operating, "flow", "List, pause and resume flows",
		a.operate(&cobra.Command{Use: "list", Short: "List the flows, and which are paused", Args: operands(0, 0)}, listFlows),
		a.operate(&cobra.Command{
			Use: "pause FLOW...", Args: operands(1, -1), ValidArgsFunction: a.completeFirst(flowNames),
			Short: "Stop flows from consuming, and schedules and watches from starting runs",
			Long:  "Stop flows from consuming, and schedules and watches from starting runs.\nIt holds on every replica and across restarts, within a few seconds.\nWhat is under way finishes. Other messages and files wait.",
		}, func(ctx context.Context, o *operation, names []string) error {
			return o.switchFlows(ctx, names, true)
		}),
		a.operate(&cobra.Command{
			Use: "resume FLOW...", Short: "Let paused flows go on", Args: operands(1, -1), ValidArgsFunction: a.completeFirst(flowNames),
		}, func(ctx context.Context, o *operation, names []string) error {
			return o.switchFlows(ctx, names, false)
		}),
	)
})

type flowJSON struct {
	Name     string    `json:"name"`
	Address  string    `json:"address"`
	Trigger  string    `json:"trigger,omitempty"`
	Queue    string    `json:"queue,omitempty"`
	Paused   bool      `json:"paused"`
	PausedBy string    `json:"paused_by,omitempty"`
	PausedAt time.Time `json:"paused_at,omitzero"`
}

func listFlows(ctx context.Context, o *operation, _ []string) error {
	pauses, err := o.Store.Pauses(ctx)
	if err != nil {
		return err
	}
	flows := collect(o.Plan.Flows, func(flow *dsl.Flow) flowJSON {
		pause, paused := pauses[flow.Path]
		listed := flowJSON{Name: flow.Name, Address: flow.Path, Paused: paused, PausedBy: pause.Who, PausedAt: pause.Time.UTC()}
		if flow.Trigger != nil {
			listed.Trigger = flow.Trigger.Kind.Keyword
		}
		if consume := trigger.Of(flow); consume != nil {
			listed.Queue = consume.Queue.Name
		}
		return listed
	})
	return printList(o.app, o.json, flows, []any{"FLOW", "ADDRESS", "TRIGGER", "QUEUE", "STATE"}, func(f flowJSON) []any {
		state := "active"
		if f.Paused {
			state = "paused by " + f.PausedBy + " at " + f.PausedAt.Format(time.RFC3339)
		}
		return []any{f.Name, f.Address, f.Trigger, f.Queue, state}
	})
}

func (o *operation) switchFlows(ctx context.Context, names []string, pause bool) error {
	flows, err := findAll(names, o.Plan.Flow)
	if err != nil {
		return err
	}
	if err := admin.CheckPausable(flows...); pause && err != nil {
		return err
	}
	change, did, was := o.Store.Resume, "Resumed %s.", "%s was not paused."
	if pause {
		change, did, was = o.Store.Pause, "Paused %s.", "%s was already paused."
	}
	for _, flow := range flows {
		changed, err := change(ctx, flow.Path, operator())
		if err != nil {
			return err
		}
		sentence := was
		if changed {
			sentence = did
		}
		if err := o.done(map[string]any{"flow": flow.Name, "paused": pause, "changed": changed}, sentence, flow.Name); err != nil {
			return err
		}
	}
	return nil
}
