package host

import (
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/notify"
)

var _ = addService(func(h *Host, _ *http.ServeMux) (func(context.Context) error, error) {
	return func(ctx context.Context) error {
		notify.NewService(h.Plan, h.Store, h.Log).Run(ctx)
		return nil
	}, nil
})
