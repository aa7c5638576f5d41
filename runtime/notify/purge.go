package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/view"
)

const (
	forever time.Duration = math.MaxInt64
	// purgeInterval is how often errors are purged, unless a retention is shorter.
	purgeInterval = time.Hour
)

// purger deletes the errors that have been settled for longer than their flow keeps them.
type purger struct {
	*Service
	last time.Time
	// told holds the flows whose administrators know that purging fails.
	told []string
}

// keeping is how a flow's errors are kept: for as long as any of its watches asks,
// and then in the archive of each.
type keeping struct {
	watches   []*Watch
	retention time.Duration
}

func keepingOf(flow string, watches []*Watch) (k keeping) {
	for _, w := range watches {
		if w.Flow == flow {
			retention, _ := w.Settings.retention() // it was checked when it was set
			k.watches, k.retention = append(k.watches, w), max(k.retention, retention)
		}
	}
	k.retention = cmp.Or(k.retention, DefaultRetention)
	return k
}

func (p *purger) round(ctx context.Context) error {
	watches, err := p.configured(ctx)
	if err != nil {
		return err
	}
	now, shortest := p.now(), DefaultRetention
	for _, w := range watches {
		if retention, _ := w.Settings.retention(); retention > 0 {
			shortest = min(shortest, retention)
		}
	}
	if now.Sub(p.last) < min(shortest, purgeInterval) {
		return nil
	}
	if err := p.dropOrphans(ctx, watches); err != nil {
		return err
	}
	sources, err := p.store.ErrorSources(ctx, store.ErrorFilter{Statuses: store.Settled, Told: true, ChangedBefore: now.Add(-shortest)})
	if err != nil {
		return err
	}
	p.last = now
	for _, source := range sources {
		flow := p.flowOf(source)
		if k := keepingOf(flow, watches); k.retention != forever {
			p.report(ctx, flow, k, p.purge(ctx, flow, source, k))
		}
	}
	return nil
}

func (p *purger) purge(ctx context.Context, flow string, source store.ErrorSource, k keeping) error {
	var archive func([]store.Error) error
	if slices.ContainsFunc(k.watches, func(w *Watch) bool { return w.Settings.ArchiveDir != "" }) {
		archive = k.archiver(p.now())
	}
	n, err := p.store.PurgeErrors(ctx, store.ErrorFilter{Source: &source, Told: true, ChangedBefore: p.now().Add(-k.retention)}, archive)
	if n == 0 {
		return err
	}
	p.log.Info("purged settled errors", "flow", flow, "errors", n)
	return errors.Join(err, p.store.Audit(ctx, store.Change{Who: "weir", Action: "errors purge", Subject: flow, Detail: diag.Plural(n, "error")}))
}

// archiver writes to new files, so that nothing follows a line that a crash cut short.
func (k keeping) archiver(now time.Time) func([]store.Error) error {
	files := map[string]string{}
	return func(batch []store.Error) (err error) {
		for _, w := range k.watches {
			if dir := w.Settings.ArchiveDir; dir != "" && files[dir] == "" {
				if files[dir], err = createIn(w.block.Dir, dir, safeName(w.FlowName)+"-"+stamp(now)+".jsonl"); err != nil {
					return err
				}
			}
		}
		for _, file := range files {
			if err := view.AppendErrors(file, batch); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *purger) report(ctx context.Context, flow string, k keeping, err error) {
	if err == nil {
		p.told = slices.DeleteFunc(p.told, func(told string) bool { return told == flow })
	}
	if err == nil || ctx.Err() != nil || slices.Contains(p.told, flow) {
		return
	}
	p.log.Error("a purge failed", "flow", flow, "cause", err.Error())
	told := true
	for _, w := range k.watches {
		text := fmt.Sprintf("The settled errors of %s could not be purged:\n\n%s\n\nThey stay in the store, and weir keeps trying.\n", w.FlowName, indent(err.Error()))
		told = p.tellAdmin(ctx, w, "the purge for "+w.FlowName+" failed", text) && told
	}
	if told {
		p.told = append(p.told, flow)
	}
}

// dropOrphans empties the backlogs of watches that the site no longer has, which would never be purged.
func (p *purger) dropOrphans(ctx context.Context, watches []*Watch) error {
	backlogs, err := p.store.Backlogs(ctx)
	if err != nil {
		return err
	}
	for _, b := range backlogs {
		if slices.ContainsFunc(watches, func(w *Watch) bool { return w.Watch == b.Watch }) {
			continue
		}
		if err := p.store.SaveWatch(ctx, store.WatchState{Watch: b.Watch}, b.LastSeq, nil); err != nil {
			return err
		}
		p.log.Warn("errors were never mailed, since their notification is gone", "notification", b.Notification, "flow", b.Flow, "errors", b.Count)
	}
	return nil
}
