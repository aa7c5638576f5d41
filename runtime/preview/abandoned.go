package preview

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/store"
)

// abandonedRecords finds what the store keeps under an address that the site would no longer have.
func (s *Survey) abandonedRecords(ctx context.Context) (err error) {
	for _, change := range s.Changes {
		gone := change.Action == diff.Removed || change.Action == diff.Moved
		switch {
		case change.Old == nil:
		case change.Kind == "state":
			err = s.abandonedState(ctx, cmp.Or(change.Old.Text("name"), change.Old.Address))
		case change.Kind == "dvm" && gone:
			err = s.abandonedOverrides(ctx, change)
		case change.Kind == "flow" && gone:
			err = cmp.Or(s.abandonedErrors(ctx, change), s.abandonedPause(ctx, change), s.unfinishedRun(ctx, change))
		case change.Kind == "flow":
			err = s.unfinishedRun(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Survey) abandonedState(ctx context.Context, name string) error {
	if slices.ContainsFunc(dsl.All[*step.State](s.Plan), func(state *step.State) bool { return state.Name == name }) {
		return nil
	}
	return s.Store.ScanState(ctx, name, "", func(store.StateWrite) (bool, error) {
		s.hazard("state_abandoned", name, "The state %s holds values that no flow would read. If it has moved, give it name = %q.", name, name)
		return false, nil
	})
}

func (s *Survey) abandonedOverrides(ctx context.Context, change diff.Change) error {
	overrides, err := s.Store.DVMOverrides(ctx, change.Old.Address)
	if len(overrides) > 0 {
		s.hazard("overrides_abandoned", change.Old.Address, "The DVM %s is %s, and would lose %s. Run weir dvm export on the deployed site first.",
			change.Old.Address, change.Action, diag.Plural(len(overrides), "override"))
	}
	return err
}

func (s *Survey) abandonedErrors(ctx context.Context, change diff.Change) error {
	waiting, err := s.Store.CountErrors(ctx, store.ErrorFilter{Flow: change.Old.Address, Statuses: store.Waiting})
	if waiting > 0 {
		s.hazard("errors_waiting", change.Old.Address, "The flow %s is %s, and has %s, whose keys would no longer be held. Retry or discard first.",
			change.Old.Address, change.Action, diag.Plural(waiting, "parked message"))
	}
	return err
}

func (s *Survey) abandonedPause(ctx context.Context, change diff.Change) error {
	pauses, err := s.Store.Pauses(ctx)
	if _, paused := pauses[change.Old.Address]; paused && s.isConsumed(s.queueOf(*change.Old)) {
		s.hazard("pause_ends", change.Old.Address, "The flow %s is paused, and its queue would be consumed by a flow that is not.", change.Old.Address)
	}
	return err
}

func (s *Survey) unfinishedRun(ctx context.Context, change diff.Change) error {
	runs, err := s.Store.Runs(ctx, store.RunFilter{Flow: change.Old.Address, Limit: 1})
	if len(runs) > 0 && runs[0].Status.Unfinished() {
		s.hazard("run_unfinished", change.Old.Address, "The job %s is %s, and its run %d is unfinished (%s). Finish it first.",
			change.Old.Address, change.Action, runs[0].Number, runs[0].Status)
	}
	return err
}
