package telemetry_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/telemetry"
)

func TestTheLogNamesMessagesAndQuotesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.send(nil, failures...)
	s.send(nil, `{"id": "m-503", "unit": "kWh", "status": 503}`, `{"id": "m-next", "unit": "kWh", "status": 503}`)
	s.await(settled("parked", 7), `weir_flow_state{flow="bill",state="waiting"} 1`)
	if status, _ := s.get("/readyz?flows=ignore"); status != http.StatusOK {
		t.Errorf("one flow's outage gives %d to a probe that ignores flows", status)
	}
	s.stop()
	log := s.log.String()
	for _, want := range []string{
		`msg="message parked" flow=bill id=m-miss`, `error.class=business error.code=dvm_miss error.at=main.hcl:`,
		`tried again" flow=bill id=m-500`, `error.code=computed`, `the connection billing is down`,
	} {
		if !strings.Contains(log, want) {
			t.Errorf("no %s in\n%s", want, log)
		}
	}
	if strings.Contains(log, private) {
		t.Errorf("message data in\n%s", log)
	}
}

func TestAStormIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out journal
		log := telemetry.NewLog(&out, slog.LevelInfo, true)
		miss := value.Errorf(value.DVMMiss, "no row").Locate("main.hcl:7")
		for i := range 10_000 {
			log.With("flow", "a").Warn("message parked", "id", i, miss.Attr())
		}
		log.Warn("message parked", "flow", "b", miss.Attr())
		log.Warn("message parked", "flow", "a", value.Errorf(value.NotNumber, "no").Attr())
		time.Sleep(telemetry.LogPeriod + time.Second)
		log.Warn("message parked", "flow", "a", "id", "later", miss.Attr())
		log.Flush()

		var got []string
		for text := range strings.Lines(out.String()) {
			var line struct {
				Msg, Flow, ID string
				Count         int
				Error         struct{ Code string }
			}
			must(t, json.Unmarshal([]byte(text), &line))
			got = append(got, fmt.Sprintf("%s %s %s %s %d", line.Msg, line.Flow, line.Error.Code, line.ID, line.Count))
		}
		want := `message parked a dvm_miss 0 0
message parked a dvm_miss 1 0
message parked a dvm_miss 2 0
message parked a dvm_miss 3 0
message parked a dvm_miss 4 0
message parked b dvm_miss  0
message parked a not_number  0
lines left out a dvm_miss  9995
message parked a dvm_miss later 0`
		if strings.Join(got, "\n") != want {
			t.Errorf("got\n%s", strings.Join(got, "\n"))
		}
	})
}

func TestLinesThatAllDifferAreLimitedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for level, want := range map[slog.Level]int{slog.LevelInfo: 26, slog.LevelDebug: 10_000} {
			var out journal
			log := telemetry.NewLog(&out, level, false)
			for i := range 10_000 {
				log.Error(fmt.Sprint("order ", i, " failed"), "flow", "a")
			}
			log.Flush()
			if got := strings.Count(out.String(), "\n"); got != want || strings.Contains(out.String(), "count=9975") != (level == slog.LevelInfo) {
				t.Errorf("at %s: %d lines, want %d and a count of the rest", level, got, want)
			}
		}
	})
}
