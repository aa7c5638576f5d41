package engine

import (
	"context"
	"time"

	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/runtime/store"
)

// keepLapsed outlasts a rollout, whose old replicas still need an override, and a rollback.
// Kept for ever, one would return on the day that its file is edited back.
const keepLapsed = 24 * time.Hour

// lapses is since when this replica's files have overtaken each edit, by its version.
type lapses map[int64]time.Time

// withdrawLapsed ends the overrides that have been lapsed for keepLapsed.
func (e *Engine) withdrawLapsed(ctx context.Context, known lapses, now time.Time) (lapses, error) {
	current := lapses{}
	var withdrawals []store.DVMEdit
	for _, d := range e.Plan.DVMs {
		if len(d.Live().Lapsed()) == 0 {
			continue
		}
		edits, err := e.Store.DVMEdits(ctx, d.Path)
		if err != nil {
			return known, err
		}
		for _, edit := range edits {
			if !d.Live().File().HasLapsed(edit.Override) {
				continue
			}
			since, seen := known[edit.Version]
			if !seen {
				since = now
			}
			if current[edit.Version] = since; now.Sub(since) >= keepLapsed {
				withdrawals = append(withdrawals, store.DVMEdit{
					Table: d.Path, Override: dvm.Override{Row: edit.Override.Row}, Withdrawn: true, Who: "weir", Time: now, Over: edit.Version,
				})
			}
		}
	}
	if len(withdrawals) == 0 {
		return current, nil
	}
	return current, e.Store.EditDVM(ctx, withdrawals...)
}
