package host

import (
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/telemetry"
)

var _ = addService(func(h *Host, mux *http.ServeMux) (func(context.Context) error, error) {
	metrics := telemetry.NewMetrics(h.Engine, h.Jobs())
	h.ListenToTrips(metrics.CountTrip)
	mux.Handle("GET /metrics", metrics)
	return nil, nil
})
