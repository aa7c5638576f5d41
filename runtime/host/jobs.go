package host

import (
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/job"
)

var _ = addService(func(h *Host, _ *http.ServeMux) (func(context.Context) error, error) { return h.Jobs().Serve, nil })

// Jobs starts, resumes and reports on the site's jobs. Outside Serve, call Prepare before starting one.
func (h *Host) Jobs() *job.Runner {
	return &job.Runner{Plan: h.Plan, Store: h.Store, Edges: h.Edges(), Publish: h.Publish, Dir: h.Config.DataDir}
}
