package main

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/trigger"
	"github.com/weirflow/weir/runtime/view"
)

type tryFlags struct {
	json, live      bool
	headers, params []string
}

var _ = register(func(a *app) *cobra.Command {
	var flags tryFlags
	cmd := &cobra.Command{
		Use: "try FLOW FILE", GroupID: authoring, Args: operands(2, 2), ValidArgsFunction: a.completeFirst(flowNames),
		Short: "Run one message through one flow, in memory",
		Long: "Run one message through one flow, in memory, and print the bodies that it publishes. FILE may be - for standard input.\n" +
			"No queue or store is touched. It fails if the flow raises an error, even one that a policy handles.",
		RunE: func(cmd *cobra.Command, args []string) error { return a.try(cmd.Context(), args[0], args[1], flags) },
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print what was published, and the error, as one object")
	cmd.Flags().BoolVar(&flags.live, "live", false, "let steps such as http and sql call the real thing")
	cmd.Flags().StringArrayVar(&flags.headers, "header", nil, "give the message a header, as `NAME=VALUE`")
	cmd.Flags().StringArrayVar(&flags.params, "param", nil, "give the flow a param, as `NAME=VALUE`")
	return cmd
})

func (a *app) try(ctx context.Context, flow, file string, flags tryFlags) error {
	plan, err := a.loadEdited(dsl.Options{Offline: !flags.live})
	if err != nil {
		return err
	}
	in, err := a.tryInput(plan, flow, file, flags)
	if err != nil {
		return err
	}
	box := sandbox.New(plan, time.Now())
	defer box.Close()
	box.Edges.Log, box.Edges.StandIn = a.logger(), showCall
	if flags.live {
		box.Edges.StandIn, box.Edges.World, in.Pacer = nil, eval.RealWorld{}, executor.Alone{Context: ctx}
		for _, connection := range dsl.All[io.Closer](plan) {
			defer connection.Close()
		}
	}
	result := box.Run(ctx, in)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case result.Error == nil && len(result.Handled) > 0:
		result.Error = result.Handled[0]
	}
	// What a flow leaves is of interest only where it is the answer, or no queue gets it.
	var left []byte
	receive := trigger.ReceiveOf(in.Flow)
	if answers := receive != nil && receive.Reply && result.Replaced; result.Body != nil && (answers || trigger.Of(in.Flow) == nil && len(result.Published) == 0) {
		if left, err = result.Body.Bytes(); err != nil {
			computed, _ := result.Body.Value()
			left = []byte(value.Show(computed))
		}
	}
	if flags.json {
		err = a.printJSON(jsonOfTry(result, left))
	} else {
		err = a.printTry(result, left)
	}
	if err == nil && result.Error != nil {
		return failure
	}
	return err
}

// showCall stops at a step that reaches outside, and says what it would have sent.
func showCall(f *executor.Frame, step *block.Step) (*executor.Body, error) {
	why := "; pass --live to let it, or mock it in a test"
	if caller, ok := step.Impl.(executor.Caller); ok {
		request, err := caller.Request(f)
		if err != nil {
			return nil, err
		}
		why += sitetest.Describe(request)
	}
	return sandbox.Unmocked(f, step, why)
}

func (a *app) tryInput(plan *dsl.Plan, flow, file string, flags tryFlags) (in executor.Input, err error) {
	in = executor.Input{Message: &broker.Message{}, Format: sandbox.FormatOfFile(file)}
	if in.Flow, err = plan.Flow(flow); err != nil {
		return in, err
	}
	if in.Message.Body, err = a.readOperand(file); err != nil {
		return in, err
	}
	if in.Params, err = pairs("--param", flags.params); err != nil {
		return in, err
	}
	headers, err := pairs("--header", flags.headers)
	if err == nil {
		in.Message.Headers, err = executor.SetHeaders(nil, headers)
	}
	return in, err
}

type tryJSON struct {
	Published []view.Message `json:"published"`
	Error     *view.Value    `json:"error"`
	Dropped   string         `json:"dropped,omitempty"`
	Result    *view.Body     `json:"result,omitempty"`
}

func jsonOfTry(result sandbox.Result, left []byte) tryJSON {
	report := tryJSON{Published: []view.Message{}}
	if result.Parked != nil && result.Parked.Queue != "" {
		result.Published = append(result.Published, *result.Parked)
	}
	for _, m := range result.Published {
		report.Published = append(report.Published, view.OfMessage(m.Queue, &m.Message))
	}
	if result.Error != nil {
		bare := *result.Error
		bare.Details = nil
		report.Error = &view.Value{Value: bare.Object()}
	}
	if result.Status == executor.Dropped {
		report.Dropped = result.Reason
	}
	if left != nil {
		report.Result = new(view.OfBody(left))
	}
	return report
}

func (a *app) printTry(result sandbox.Result, left []byte) error {
	for _, m := range result.Published {
		a.notef("Published to %s:", m.Queue)
		if err := a.printBody(m.Body); err != nil {
			return err
		}
	}
	switch {
	case result.Status == executor.Dropped:
		a.notef("Dropped: %s.", result.Reason)
	case result.Status == executor.Done && left == nil && len(result.Published) == 0:
		a.notef("Nothing was published.")
	case result.Error != nil:
		fate := "Handled by the error policy"
		if result.Parked != nil && result.Parked.Queue != "" {
			fate = "Parked in " + result.Parked.Queue
		} else if len(result.Handled) == 0 {
			fate = "Failed"
		}
		a.notef("%s, with a %s error: %s", fate, result.Error.Class, result.Error)
		if second, ok := result.Error.Details.Lookup("policy_error"); ok {
			a.notef("The policy failed too: %s", second)
		}
	}
	if left == nil {
		return nil
	}
	if len(result.Published) > 0 {
		a.notef("Answered with:")
	}
	return a.printBody(left)
}
