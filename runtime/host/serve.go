package host

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

// service is something that runs beside the flows. It adds its pages to mux, and
// returns its background work, or nil. That starts once the queues exist, and
// returns when its context has ended and it has finished what was under way.
type service func(h *Host, mux *http.ServeMux) (work func(context.Context) error, err error)

var services []service

// addService registers a service, so that a new one is one new file.
func addService(s service) bool {
	services = append(services, s)
	return true
}

// Serve runs the site until ctx ends, and then finishes the work under way.
// started, which may be nil, is called once the queues exist.
func (h *Host) Serve(ctx context.Context, listener net.Listener, started func()) error {
	h.address = listener.Addr()
	mux := http.NewServeMux()
	var background []func(context.Context) error
	for _, start := range services {
		work, err := start(h, mux)
		if err != nil {
			return err
		}
		if work != nil {
			background = append(background, work)
		}
	}
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(h.Log.Handler(), slog.LevelDebug),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.Grace)
		defer cancel()
		if server.Shutdown(finishing) != nil {
			return server.Close()
		}
		return nil
	})
	group.Go(func() error {
		return h.Run(ctx, func() {
			for _, work := range background {
				group.Go(func() error { return work(ctx) })
			}
			if started != nil {
				started()
			}
		})
	})
	return group.Wait()
}
