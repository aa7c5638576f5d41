package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/preview"
	"github.com/weirflow/weir/runtime/preview/replay"
)

type planFlags struct {
	against, replay                            string
	live, json, markdown, graph, detailedCodes bool
}

const (
	// fromTests is the value of a --replay that has none.
	fromTests = "the site's tests"

	hasChanges exitCode = 2
)

var _ = register(func(a *app) *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use: "plan", GroupID: authoring,
		Short: "Describe the site, or show what a change to it would do",
		Long: "Describe the site, or show what a change to it would do: to its declarations, to recorded messages, and in a live environment.\n" +
			"It needs no secret, and calls nothing outside. With --broker, --store or --live, it reads that environment and changes nothing.",
		// A flag whose value is optional leaves what follows it as an operand.
		Args: func(cmd *cobra.Command, args []string) error {
			if flags.replay == fromTests && len(args) == 1 {
				flags.replay, args = args[0], nil
			}
			return operands(0, 0)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			// An empty value is what a script gives for a variable that it forgot to set.
			for _, name := range []string{"against", "replay", "broker", "store"} {
				if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
					return errors.New("--" + name + " is empty")
				}
			}
			return a.plan(cmd.Context(), flags)
		},
	}
	set := cmd.Flags()
	set.StringVar(&flags.against, "against", "", "compare with the site in a folder, or at a commit: `DIR|git:REF`")
	set.StringVar(&flags.replay, "replay", "", "with --against, run messages through both sites: those in `PATH`, which has a folder for each flow")
	set.Lookup("replay").NoOptDefVal = fromTests
	set.BoolVar(&flags.live, "live", false, "compare with the broker and the store that weir run would use")
	set.BoolVar(&flags.json, "json", false, "print one JSON object")
	set.BoolVar(&flags.markdown, "markdown", false, "print Markdown, for a pull request")
	set.BoolVar(&flags.graph, "graph", false, "print the flows and queues as a Mermaid flowchart")
	set.BoolVar(&flags.detailedCodes, "detailed-exitcode", false, "exit with 2 if there is any change, difference or hazard")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown", "graph")
	return cmd
})

func (a *app) plan(ctx context.Context, flags planFlags) error {
	if flags.replay != "" && flags.against == "" {
		return errors.New("--replay compares two sites. Name the other with --against, as in --against git:HEAD")
	}
	plan, err := a.loadEdited(offline)
	if err != nil {
		return err
	}
	report, snapshot := &preview.Report{Site: preview.Describe(plan), Changes: []diff.Change{}}, diff.Take(plan)
	var old *dsl.Plan
	var before *diff.Snapshot
	if flags.against != "" {
		var release func()
		if old, release, err = a.loadOther(ctx, flags.against); err != nil {
			return err
		}
		defer release()
		before = diff.Take(old)
		report.Against, report.Changes = flags.against, diff.Compare(before, snapshot)
	}
	if flags.live || a.broker != "" || a.store != "" {
		survey := &preview.Survey{Plan: plan, Running: before, Changes: report.Changes}
		if err := a.survey(ctx, survey, snapshot, report, flags.live); err != nil {
			return err
		}
	}
	if flags.replay != "" {
		if report.Replay, err = a.replay(ctx, replay.Sites{Old: old, New: plan, Changes: report.Changes}, flags.replay); err != nil {
			return err
		}
	}
	switch {
	case flags.json:
		err = a.printJSON(report)
	case flags.markdown:
		err = report.Markdown(a.stdout)
	case flags.graph:
		err = report.Graph(a.stdout)
	default:
		err = report.Text(a.stdout, colour(a.stdout))
	}
	if err == nil && flags.detailedCodes && report.HasChanges() {
		return hasChanges
	}
	return err
}

func (a *app) replay(ctx context.Context, sites replay.Sites, path string) (result *replay.Result, err error) {
	if path != fromTests {
		return replay.Folder(ctx, sites, path)
	}
	if sites.New, err = a.load(dsl.Options{Offline: true, Tests: true}); err != nil {
		return nil, err
	}
	return replay.Tests(ctx, sites)
}
