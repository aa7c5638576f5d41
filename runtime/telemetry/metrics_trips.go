package telemetry

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

var (
	consumedOutcomes = []string{string(executor.Done), string(executor.Dropped), string(executor.Handled), string(store.Parked), string(store.Held)}
	receivedOutcomes = []string{string(executor.Done), string(executor.Dropped), string(executor.Handled), string(executor.Failed)}

	durationBuckets = []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 60, 300}
)

// maxCodes bounds the codes of one flow, since a service chooses its own HTTP statuses.
const maxCodes = 50

// tripCounters has each series at hand, so that counting a message hashes no
// labels. They all start at zero, so that Prometheus sees the first increase.
type tripCounters struct {
	flows     map[*dsl.Flow]*flowCounters
	published map[string]prometheus.Counter
	errors    *prometheus.CounterVec
}

type flowCounters struct {
	label    string
	outcomes map[string]prometheus.Counter
	duration prometheus.Observer

	mutex sync.Mutex
	codes map[string]bool
}

func newTripCounters(registry prometheus.Registerer, plan *dsl.Plan) *tripCounters {
	metrics := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return metrics.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	messages := counter("weir_flow_messages_total", "Messages and requests that a flow has settled.", "flow", "outcome")
	published := counter("weir_queue_published_total", "Messages that flows have published, without those of jobs.", "queue")
	durations := metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "weir_flow_duration_seconds", Help: "Time from taking a message to settling it.", Buckets: durationBuckets,
	}, []string{"flow"})
	c := &tripCounters{
		flows: map[*dsl.Flow]*flowCounters{}, published: map[string]prometheus.Counter{},
		errors: counter("weir_flow_errors_total", "Messages and requests that ended in an error, handled or not.", "flow", "class", "code"),
	}
	for _, queue := range plan.Queues {
		if queue.Errors != nil {
			c.published[queue.Name] = published.WithLabelValues(queue.Name)
		}
	}
	for _, flow := range plan.Flows {
		if job.IsJob(flow) {
			continue
		}
		label, outcomes := flowLabel(plan, flow), receivedOutcomes
		if trigger.Of(flow) != nil {
			outcomes = consumedOutcomes
		}
		c.flows[flow] = &flowCounters{label: label, outcomes: map[string]prometheus.Counter{}, duration: durations.WithLabelValues(label), codes: map[string]bool{}}
		for _, outcome := range outcomes {
			c.flows[flow].outcomes[outcome] = messages.WithLabelValues(label, outcome)
		}
	}
	return c
}

func (c *tripCounters) count(flow *dsl.Flow, trip *store.Trip) {
	counters := c.flows[flow]
	if counters == nil {
		return
	}
	if outcome := counters.outcomes[trip.Outcome]; outcome != nil {
		outcome.Inc()
	}
	counters.duration.Observe(trip.Took.Seconds())
	for i := range trip.Published {
		if queue := c.published[trip.Published[i].Queue]; queue != nil {
			queue.Inc()
		}
	}
	if trip.Failure != nil {
		c.errors.WithLabelValues(counters.label, string(trip.Failure.Class), counters.codeLabel(trip.Failure)).Inc()
	}
}

func (c *flowCounters) codeLabel(failure *value.Error) string {
	code := failure.PublicCode()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.codes[code] && len(c.codes) >= maxCodes {
		return "other"
	}
	c.codes[code] = true
	return code
}
