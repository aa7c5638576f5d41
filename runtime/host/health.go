package host

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/engine"
)

var _ = addService(func(h *Host, mux *http.ServeMux) (func(context.Context) error, error) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", h.serveReadiness)
	return nil, nil
})

// serveReadiness is open to all, so it names what is wrong and leaves the cause to the log.
func (h *Host) serveReadiness(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	problems := h.Problems()
	if r.URL.Query().Get("flows") == "ignore" {
		problems = slices.DeleteFunc(problems, func(p engine.Problem) bool { return strings.HasPrefix(p.Subject, "flow ") })
	}
	if len(problems) == 0 {
		fmt.Fprintln(w, "ready")
		return
	}
	w.WriteHeader(http.StatusServiceUnavailable)
	for _, problem := range problems {
		fmt.Fprintf(w, "%s: %s\n", problem.Subject, problem.Summary)
	}
}
