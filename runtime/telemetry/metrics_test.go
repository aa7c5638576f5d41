package telemetry_test

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

func (s *site) runJob() {
	s.Helper()
	flow, err := s.Plan.Flow("nightly")
	must(s.T, err)
	must(s.T, store.Poll(s.T.Context(), func() (bool, error) {
		_, err := s.Jobs().Start(s.T.Context(), job.Request{Flow: flow})
		if errors.Is(err, job.ErrRunning) { // the scheduler is looking at it
			return false, nil
		}
		return true, err
	}))
}

func namesIn(text, pattern string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestMetricsCountAllAndQuoteNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.await(settled("parked", 0), `weir_job_runs_total{flow="nightly"} 0`, `weir_dvm_misses_total{dvm="unit"} 0`)
	s.send(nil, `{"id": "m-good", "unit": "kWh"}`, `{"id": "m-dropped"}`)
	s.send(nil, failures...)
	s.runJob()
	page := s.await(
		settled("done", 1), settled("dropped", 1), settled("parked", 6),
		`weir_flow_duration_seconds_count{flow="bill"} 8`,
		`weir_flow_errors_total{class="business",code="dvm_miss",flow="bill"} 1`,
		`weir_flow_errors_total{class="business",code="computed",flow="bill"} 2`,
		`weir_flow_errors_total{class="technical",code="http_500",flow="bill"} 1`,
		`weir_flow_state{flow="bill",state="consuming"} 1`,
		`weir_queue_published_total{queue="out"} 1`,
		`weir_queue_messages{kind="queue",queue="out"} 1101`,
		`weir_queue_messages{kind="error_queue",queue="inError"} 6`,
		`weir_errors_unsettled{flow="bill",status="parked"} 6`,
		`weir_dvm_misses_total{dvm="unit"} 1`,
		`weir_job_status{flow="nightly",status="complete"} 1`,
		`weir_job_items{flow="nightly",outcome="done"} 1100`,
		`weir_ready 1`,
	)
	if strings.Contains(page, private) || strings.Contains(page, `"m-`) {
		t.Errorf("message data in\n%s", page)
	}

	served := namesIn(page, `(?m)^# TYPE (weir_\w+)`)
	rules, err := os.ReadFile("../../examples/deploy/alerts.yaml")
	must(t, err)
	selectors := regexp.MustCompile(`(weir_\w+)(?:\{(\w+)=~?"([^"]*)"\})?`).FindAllStringSubmatch(string(rules), -1)
	if len(selectors) < 10 {
		t.Errorf("found only %d metrics in the rules", len(selectors))
	}
	for _, selector := range selectors {
		series := `(?m)^` + selector[1] + `[ {]`
		if selector[2] != "" {
			series += `.*\b` + selector[2] + `="(` + selector[3] + `)"`
		}
		if !regexp.MustCompile(series).MatchString(page) {
			t.Errorf("an alert rule names %s, which is not served", selector[0])
		}
	}
	manual, err := os.ReadFile("../../docs/operations.md")
	must(t, err)
	if described := namesIn(string(manual), "(?m)^\\| `(weir_\\w+)`"); !slices.Equal(described, served) {
		t.Errorf("the manual describes %v, and weir serves %v", described, served)
	}
}

// stuckBroker never tells a depth, whatever its context says.
type stuckBroker struct {
	broker.Broker
	release <-chan struct{}
	asked   *atomic.Int64
}

func (b stuckBroker) Depth(context.Context, string) (int, error) {
	b.asked.Add(1)
	<-b.release
	return 7, nil
}

func TestAScrapeOutlastsTheBrokerAndTheStore(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	var asked atomic.Int64
	s := start(t, func(h *host.Host) { h.Broker = stuckBroker{h.Broker, release, &asked} })
	s.await("weir_broker_up 0", "weir_store_up 1")
	must(t, s.Store.Close())
	page := s.await("weir_broker_up 0", "weir_store_up 0", settled("done", 0))
	if strings.Contains(page, "weir_queue_messages") || strings.Contains(page, "weir_errors_unsettled") {
		t.Errorf("what cannot be read is given in\n%s", page)
	}
	if asked.Load() != 1 {
		t.Errorf("%d reads piled up on the broker", asked.Load())
	}
	close(release)
	s.await("weir_broker_up 1", `weir_queue_messages{kind="queue",queue="in"} 7`)
}
