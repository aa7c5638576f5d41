package scenario

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

const eventsPerGroup = 4

const benchSite = `
queue "in" {}
queue "out" {}
flow "bench" {
  consume {
    queue  = queue.in
    format = "json"
  }
  %s
}`

const stateless = `
  map { body = { order = body.order, lines = [body] } }
  publish { queue = queue.out }`

const aggregating = `
  aggregate {
    key     = body.order
    opens   = body.line == 1
    closes  = body.last
    timeout = "1h"
    body    = { order = first.order, lines = items }
    queue   = queue.out
  }`

// BenchmarkAggregate drains a backlog of events of about 300 bytes. Every group
// is opened before any gets its second event, so all are open at once.
func BenchmarkAggregate(b *testing.B) {
	for _, platform := range platformNames() {
		for _, groups := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d/stateless", platform, groups), func(b *testing.B) { drain(b, platform, stateless, groups, groups*eventsPerGroup) })
			b.Run(fmt.Sprintf("%s/%d/aggregate", platform, groups), func(b *testing.B) { drain(b, platform, aggregating, groups, groups) })
		}
	}
}

func drain(b *testing.B, platform, steps string, groups, outputs int) {
	var events, peak int
	var cpu time.Duration
	for b.Loop() {
		b.StopTimer()
		r := newRig(b, platform)
		r.patience = 10 * time.Minute
		r.write("in", fmt.Sprintf(benchSite, steps))
		for line := 1; line <= eventsPerGroup; line++ {
			r.send(orderLines(groups, line)...)
		}
		b.StartTimer()
		weir := r.start()
		r.eventually("all is through", func() bool {
			time.Sleep(time.Duration(groups) * 3 * time.Microsecond) // counting a long queue is work too
			return r.depth("out") == outputs
		})
		b.StopTimer()
		peak = max(peak, weir.PeakMemory())
		weir.Stop(os.Interrupt)
		events, cpu = events+groups*eventsPerGroup, cpu+weir.CPU()
		b.StartTimer()
	}
	b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(float64(cpu.Microseconds())/float64(events), "CPU-µs/event")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}

func orderLines(orders, line int) []broker.Outgoing {
	lines := make([]broker.Outgoing, orders)
	for i := range lines {
		order := strconv.Itoa(i * 7919 % orders) // in no order that an index would like
		body := fmt.Appendf(nil, `{"order":%q,"line":%d,"last":%t,"note":%q}`, order, line, line == eventsPerGroup, strings.Repeat("metered ", 32))
		lines[i] = broker.Outgoing{Queue: "in", Message: broker.Message{ID: order + "." + strconv.Itoa(line), Body: body}}
	}
	return lines
}
