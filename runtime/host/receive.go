package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/telemetry"
	"github.com/weirflow/weir/runtime/trigger"
)

const (
	// MaxWaitingRequests is how many requests to one flow may arrive or wait beside
	// those that run. More are answered with 503 at once.
	MaxWaitingRequests = 256
	// startingWait is how long a request waits for a site that is still starting.
	startingWait = 2 * time.Second
	// turnLease is how long a replica that dies holds up a flow that takes one request at a time.
	turnLease = 10 * time.Second
)

var _ = addService(func(h *Host, mux *http.ServeMux) (func(context.Context) error, error) {
	door := &door{opened: make(chan struct{})}
	for _, flow := range h.Plan.Flows {
		if receive := trigger.ReceiveOf(flow); receive != nil {
			mux.Handle(receive.Pattern(), newReceiver(h, door, flow, receive))
		}
	}
	return func(ctx context.Context) error {
		door.keepOpen(ctx, h.Grace)
		return nil
	}, nil
})

// door lets requests in from when the queues exist until weir stops.
type door struct {
	opened chan struct{}
	// working ends when the requests under way must be given up.
	working context.Context // it lives as long as the door is open
	inside  sync.RWMutex
}

// keepOpen returns when ctx has ended and the last request has left.
func (d *door) keepOpen(ctx context.Context, grace time.Duration) {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	d.working = working
	close(d.opened)
	<-ctx.Done()
	defer time.AfterFunc(grace, abandon).Stop()
	d.inside.Lock() // for good
}

// enter reports whether a request may run. One that may must leave.
func (d *door) enter() (working context.Context, ok bool) {
	select {
	case <-d.opened:
		return d.working, d.inside.TryRLock()
	case <-time.After(startingWait):
		return nil, false
	}
}

func (d *door) leave() { d.inside.RUnlock() }

// receiver serves one flow's receive trigger.
type receiver struct {
	host    *Host
	door    *door
	flow    *dsl.Flow
	trigger *trigger.Receive
	edges   *executor.Edges
	// admitted holds the requests that arrive, wait or run, and running only the last.
	admitted, running chan struct{}
}

func newReceiver(h *Host, d *door, flow *dsl.Flow, receive *trigger.Receive) *receiver {
	concurrency := trigger.DefaultConcurrency
	if flow.Effects&block.Remembers != 0 {
		concurrency = 1
	}
	concurrency = cmp.Or(receive.Concurrency, concurrency)
	return &receiver{h, d, flow, receive, h.Edges(), make(chan struct{}, concurrency+MaxWaitingRequests), make(chan struct{}, concurrency)}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	// Deadlines fail only on a connection that is gone, which reading and writing then report.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(r.trigger.Timeout))
	answer := r.answer(request, func() { _ = connection.SetReadDeadline(time.Time{}) })
	_ = connection.SetWriteDeadline(time.Now().Add(r.trigger.Timeout))
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // a caller that has gone learns nothing, and asks again
}

// answer calls arrived once the request is whole.
func (r *receiver) answer(request *http.Request, arrived func()) *trigger.Answer {
	working, open := r.door.enter()
	if !open {
		return r.trigger.Unavailable()
	}
	defer r.door.leave()
	select {
	case r.admitted <- struct{}{}:
		defer func() { <-r.admitted }()
	default:
		return r.unavailable(errors.New("too many requests are waiting"))
	}
	in, refusal := r.trigger.Read(r.flow, request)
	if refusal != nil {
		r.host.Log.Info("request refused", "flow", r.flow.Name, "status", refusal.Status, "from", request.RemoteAddr)
		return refusal
	}
	arrived()

	// A run that has begun goes on without its caller, rather than stop between two of its effects.
	ctx, cancel := context.WithTimeoutCause(working, r.trigger.Timeout, errors.New("the trigger's timeout has passed"))
	defer cancel()
	if r.edges.Tracer != nil {
		ctx = telemetry.WithCaller(ctx, request.Header)
	}
	select {
	case r.running <- struct{}{}:
		defer func() { <-r.running }()
	case <-request.Context().Done():
		return r.trigger.Unavailable()
	case <-ctx.Done():
		return r.unavailable(context.Cause(ctx))
	}
	var answer *trigger.Answer
	err := r.inTurn(ctx, func(ctx context.Context) (err error) {
		answer, err = r.run(ctx, working, in)
		return err
	})
	if err != nil {
		return r.unavailable(err)
	}
	answer.Header.Set("Weir-Message-Id", in.Message.ID)
	return answer
}

// inTurn makes one at a time hold across replicas, which a store of their own cannot have.
func (r *receiver) inTurn(ctx context.Context, work func(context.Context) error) error {
	if cap(r.running) > 1 || r.host.Config.StoreURL == "" {
		return work(ctx)
	}
	return r.host.Store.WithLease(ctx, "receive "+r.flow.Path, turnLease, work)
}

func (r *receiver) run(ctx, working context.Context, in executor.Input) (*trigger.Answer, error) {
	started := time.Now()
	outcome := executor.Run(ctx, r.edges, in)
	if outcome.Status == executor.Interrupted {
		return nil, cmp.Or(context.Cause(ctx), errors.New(outcome.Reason))
	}
	// The answer is written first, so that nothing is published for a caller who is told of a failure.
	answer, err := r.trigger.Answer(&outcome)
	if err != nil {
		outcome = executor.Outcome{Status: executor.Failed, Error: value.AsError(err), Identity: outcome.Identity}
		answer, _ = r.trigger.Answer(&outcome) // a failure has no body to write
	}
	// Delivery has time of its own, so that a slow run's messages are not sent without its state.
	delivering, cancel := context.WithTimeout(working, r.trigger.Timeout)
	defer cancel()
	return answer, r.host.Deliver(delivering, in, started, &outcome, r.trigger.Audit)
}

func (r *receiver) unavailable(cause error) *trigger.Answer {
	r.host.Log.Warn("request answered with 503", "flow", r.flow.Name, "error", cause.Error())
	return r.trigger.Unavailable()
}
