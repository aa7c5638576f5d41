package host

import (
	"context"
	"net/http"
	"time"

	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/store"
)

var _ = addService(func(h *Host, _ *http.ServeMux) (func(context.Context) error, error) { return h.recordDeployment, nil })

// recordDeployment tells the store what runs, for `weir plan`. No flow waits for it.
func (h *Host) recordDeployment(ctx context.Context) error {
	deployment := store.Deployment{Time: time.Now(), Site: diff.Take(h.Plan)}
	for {
		err := h.Store.RecordDeployment(ctx, deployment)
		if err == nil || ctx.Err() != nil {
			return nil // a stop is no failure
		}
		h.Log.Warn("cannot record the deployed site, and will try again", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
	}
}
