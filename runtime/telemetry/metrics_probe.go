package telemetry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/engine"
)

const (
	// probePatience is well within the 10 seconds that Prometheus allows a scrape.
	probePatience = 3 * time.Second
	// probeRest keeps frequent scrapes from becoming a load on the broker and the store.
	probeRest = time.Second
)

// probe reads metrics from something that may be slow or gone.
type probe struct {
	up   gauge
	read func(context.Context) ([]prometheus.Metric, error)

	mutex sync.Mutex
	last  *reading
}

// reading is one read of a probe, shared by all the scrapes that come meanwhile.
type reading struct {
	deadline time.Time
	done     chan struct{}
	// These are set before done is closed.
	metrics []prometheus.Metric
	err     error
	ended   time.Time
}

func (r *reading) isStale() bool {
	select {
	case <-r.done:
		return time.Since(r.ended) > probeRest
	default:
		return false
	}
}

// current starts a reading, unless one is under way or has only just ended.
func (p *probe) current() *reading {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.last == nil || p.last.isStale() {
		r := &reading{deadline: time.Now().Add(probePatience), done: make(chan struct{})}
		p.last = r
		go func() {
			defer close(r.done)
			ctx, cancel := context.WithDeadline(context.Background(), r.deadline)
			defer cancel()
			r.metrics, r.err = p.read(ctx)
			r.ended = time.Now()
		}()
	}
	return p.last
}

// wait gives up at the deadline, even on a read that does not.
func (r *reading) wait() ([]prometheus.Metric, error) {
	select {
	case <-r.done:
	case <-time.After(time.Until(r.deadline)):
	}
	select {
	case <-r.done:
		return r.metrics, r.err
	default:
		return nil, context.DeadlineExceeded
	}
}

// Describe implements prometheus.Collector.
func (*probe) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. What cannot be read is left out, since
// an old or zero value would pass for a true one.
func (p *probe) Collect(metrics chan<- prometheus.Metric) {
	read, err := p.current().wait()
	metrics <- p.up.of(oneIf(err == nil))
	if err == nil {
		for _, metric := range read {
			metrics <- metric
		}
	}
}

var (
	brokerUp   = newGauge("weir_broker_up", "1 if the broker answered this scrape.")
	queueDepth = newGauge("weir_queue_messages", "Messages that wait in a queue, without those that a consumer has taken.", "queue", "kind")
)

func brokerProbe(e *engine.Engine) *probe {
	return &probe{up: brokerUp, read: func(ctx context.Context) (metrics []prometheus.Metric, err error) {
		for _, queue := range e.Plan.Queues {
			depth, err := e.Broker.Depth(ctx, queue.Name)
			if errors.Is(err, broker.ErrNoQueue) {
				continue
			} else if err != nil {
				return nil, err
			}
			kind := "queue"
			if queue.ErrorsOf != nil {
				kind = "error_queue"
			}
			metrics = append(metrics, queueDepth.of(float64(depth), queue.Name, kind))
		}
		return metrics, nil
	}}
}
