package admin

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// FolderOf is the name of the folder for a flow's messages: its address, with
// whatever could not stand in one name escaped.
func FolderOf(flowAddress string) string { return url.PathEscape(flowAddress) }

// ExportTrips writes the recorded inputs that match into an empty or new folder:
// a folder for each flow, and a numbered file for each message, in the order they came.
// It counts them by flow address. Only flows with audit = true record their inputs.
func ExportTrips(ctx context.Context, e *engine.Engine, filter store.TripFilter, dir string) (map[string]int, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("the folder %s is not empty", dir)
	}
	extensions := map[string]string{}
	for _, flow := range e.Plan.Flows {
		extensions[flow.Path] = "." + sandbox.InputFormat(executor.Input{Flow: flow}).Kind()
	}
	counts := map[string]int{}
	filter.Audited = true
	err := e.Store.EachTrip(ctx, filter, func(t store.Trip) error {
		// Messages hold customers' data, so only their owner may read them.
		folder := filepath.Join(dir, FolderOf(t.Flow))
		if counts[t.Flow]++; counts[t.Flow] == 1 {
			if err := os.MkdirAll(folder, 0o700); err != nil {
				return err
			}
		}
		return os.WriteFile(filepath.Join(folder, fmt.Sprintf("%09d%s", counts[t.Flow], extensions[t.Flow])), t.In, 0o600)
	})
	return counts, err
}
