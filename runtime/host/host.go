// Package host puts a site together with its broker, store and engine, for the
// commands that run or operate it.
package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/broker/connect"
	"github.com/weirflow/weir/runtime/console/access"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/telemetry"
)

// Config says where a site runs.
type Config struct {
	// BrokerURL and StoreURL are "" for the embedded ones, which live in DataDir.
	BrokerURL, StoreURL, DataDir string
	// AwaitStore leaves it to Serve to reach the store, and to wait for one that is away.
	AwaitStore bool
	Log        *slog.Logger
	// Grace is how long a stop waits for the work under way.
	Grace   time.Duration
	History store.HistoryOptions
	// Traced has runs traced, if the OTEL_* variables ask for that.
	Traced bool
	// InContainer refuses an embedded broker or store unless DataDir is on a volume.
	InContainer bool
	// Tokens are those who may use the console.
	Tokens []access.Token
}

// Host is a site with what it runs on. Its engine has the Plan, Broker, Store and Desk.
type Host struct {
	*engine.Engine
	Config Config

	address       net.Addr // where Serve listens
	tracer        *telemetry.Tracer
	tripListeners []func(*dsl.Flow, *store.Trip)
}

// Open connects to the store. The broker is reached when it is first needed.
func Open(ctx context.Context, plan *dsl.Plan, config Config) (*Host, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if err := config.checkVolume(); err != nil {
		return nil, err
	}
	b, err := connect.Open(config.BrokerURL, config.DataDir, engine.Queues(plan), config.Log)
	if err != nil {
		return nil, err
	}
	open := store.Open
	if config.AwaitStore {
		open = store.New
	}
	s, err := open(ctx, config.StoreURL, config.DataDir)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	h := &Host{Config: config}
	h.Engine = engine.New(plan, b, s, engine.Options{Log: config.Log, Grace: config.Grace, History: config.History, OnTrip: h.tellOfTrip})
	if err := h.startTracing(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *Host) startTracing(ctx context.Context) (err error) {
	if !h.Config.Traced {
		return nil
	}
	if h.tracer, err = telemetry.NewTracer(ctx, h.Log); h.tracer != nil {
		h.Tracer = h.tracer
	}
	return err
}

// ListenToTrips has listener told of every settled message. It must be called
// before any is processed, and listener must be quick.
func (h *Host) ListenToTrips(listener func(*dsl.Flow, *store.Trip)) {
	h.tripListeners = append(h.tripListeners, listener)
}

func (h *Host) tellOfTrip(flow *dsl.Flow, trip *store.Trip) {
	for _, listener := range h.tripListeners {
		listener(flow, trip)
	}
}

// Close ends every connection.
func (h *Host) Close() error {
	if h.tracer != nil {
		h.tracer.Close()
	}
	errs := []error{h.Engine.Close()}
	for _, connection := range dsl.All[io.Closer](h.Plan) {
		errs = append(errs, connection.Close())
	}
	return errors.Join(append(errs, h.Broker.Close(), h.Store.Close())...)
}
