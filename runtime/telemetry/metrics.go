// Package telemetry tells the outside what a running site does: as Prometheus
// metrics, OpenTelemetry traces and logs. None of them holds a body or a secret.
package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

// Metrics serves a site's metrics. They are open to all, so every label comes
// from the site's files, and none from a message.
type Metrics struct {
	http.Handler
	trips *tripCounters
}

// NewMetrics describes an engine and its jobs. CountTrip must be told of its trips.
func NewMetrics(e *engine.Engine, jobs *job.Runner) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		processGauges{e}, brokerProbe(e), storeProbe(e, jobs),
	)
	return &Metrics{promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), newTripCounters(registry, e.Plan)}
}

// CountTrip counts a settled message.
func (m *Metrics) CountTrip(flow *dsl.Flow, trip *store.Trip) { m.trips.count(flow, trip) }

// gauge is a metric whose values are read when they are asked for.
type gauge struct{ *prometheus.Desc }

func newGauge(name, help string, labels ...string) gauge {
	return gauge{prometheus.NewDesc(name, help, labels, nil)}
}

func (g gauge) of(v float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(g.Desc, prometheus.GaugeValue, v, labels...)
}

// total is a counter that is kept elsewhere.
type total gauge

func (t total) of(n int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(t.Desc, prometheus.CounterValue, float64(n), labels...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// flowLabel is what commands take for a flow: its name, or its address if another has that name.
func flowLabel(plan *dsl.Plan, flow *dsl.Flow) string {
	if found, _ := plan.Flow(flow.Name); found == flow {
		return flow.Name
	}
	return flow.Path
}

func dvmLabel(plan *dsl.Plan, table *dsl.DVM) string {
	if found, _ := plan.DVM(table.Name); found == table {
		return table.Name
	}
	return table.Path
}
