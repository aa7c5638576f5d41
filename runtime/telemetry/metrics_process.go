package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/weirflow/weir/runtime/engine"
)

var (
	buildInfo     = newGauge("weir_build_info", "Always 1, with the version of weir.", "version")
	ready         = newGauge("weir_ready", "1 if /readyz answers 200.")
	flowState     = newGauge("weir_flow_state", "1 for the state that a consuming flow is in, and 0 for the others.", "flow", "state")
	flowUnsettled = newGauge("weir_flow_unsettled_messages", "Messages that a flow has taken and not yet acknowledged.", "flow")
	dvmRows       = newGauge("weir_dvm_rows", "Rows in a DVM, with its edits.", "dvm")
	dvmMisses     = total(newGauge("weir_dvm_misses_total", "Look-ups that found no row, whatever on_miss says.", "dvm"))
	tripsNotKept  = total(newGauge("weir_history_dropped_trips_total", "Trips left out of the history while the store was away or slow."))
)

// processGauges collects what this process knows without asking the broker or the store.
type processGauges struct{ engine *engine.Engine }

// Describe implements prometheus.Collector.
func (processGauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g processGauges) Collect(metrics chan<- prometheus.Metric) {
	e := g.engine
	metrics <- buildInfo.of(1, Version())
	metrics <- ready.of(oneIf(len(e.Problems()) == 0))
	metrics <- tripsNotKept.of(e.TripsNotKept())
	for _, status := range e.Flows() {
		flow := flowLabel(e.Plan, status.Flow)
		metrics <- flowUnsettled.of(float64(status.Unsettled), flow)
		for _, state := range []engine.State{engine.Consuming, engine.Paused, engine.Waiting, engine.Stopped} {
			metrics <- flowState.of(oneIf(status.State == state), flow, string(state))
		}
	}
	for _, table := range e.Plan.DVMs {
		label := dvmLabel(e.Plan, table)
		metrics <- dvmRows.of(float64(len(table.Live().Table().Rows())), label)
		metrics <- dvmMisses.of(e.Misses(table), label)
	}
}
