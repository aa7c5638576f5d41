package host

import (
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/console"
	"github.com/weirflow/weir/runtime/console/access"
)

var _ = addService(func(h *Host, mux *http.ServeMux) (func(context.Context) error, error) {
	gate := access.NewGate(h.address, h.Config.Tokens)
	if gate.Closed() {
		h.Log.Warn("the console is closed, because it is not on loopback and has no tokens; set WEIR_CONSOLE_TOKENS_FILE")
	}
	c := console.New(h.Engine, h.Jobs(), gate)
	h.ListenToTrips(c.CountTrip)
	c.Mount(mux)
	return c.Run, nil
})
