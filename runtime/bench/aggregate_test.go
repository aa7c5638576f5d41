//go:build bench

package bench

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/testserver"
)

const linesPerOrder = 4

// orders is a backlog in which every order has its first line before any has its
// second, so that all their groups are open at once.
type orders int

// line is the nth event, of about 300 bytes. The keys come in no order that an index would like.
func (o orders) line(n int) []byte {
	line := n/int(o) + 1
	return fmt.Appendf(nil, `{"order":"%d","line":%d,"last":%t,"note":"%s"}`, o.number(n), line, line == linesPerOrder, strings.Repeat("metered ", 32))
}

func (o orders) number(n int) int { return n * 7919 % int(o) }

// output is the nth of a flow that puts so many lines in each.
func (o orders) output(n, lines int) string {
	list := make([]string, lines)
	for i := range list {
		list[i] = string(o.line(n + i*int(o)))
	}
	return fmt.Sprintf(`{"order":"%d","lines":[%s]}`, o.number(n), strings.Join(list, ","))
}

// drain times a site from its start to its last output, and checks every output.
func (o orders) drain(t *testing.T, c contender, site string, linesPerOutput int) figures {
	w := workload{site: testdata(t, site), count: int(o) * linesPerOrder}
	if !c.embedded {
		w.environ = []string{"WEIR_STORE=" + testserver.SharedPostgres(t).Database(t)}
	}
	a := newArena(t, w, c)
	defer a.close()
	a.fill(w, route{from: "in", input: o.line})
	syscall.Sync()
	cmd := c.command(t, w, a) // which may have to build weir
	began, process := time.Now(), testserver.Start(t, cmd)
	for delivered := 0; delivered < w.count/linesPerOutput; {
		time.Sleep(time.Duration(o) * 2 * time.Microsecond) // counting a long queue is work too
		var err error
		if delivered, err = a.Depth(t.Context(), "out"); err != nil || time.Since(began) > 10*time.Minute {
			t.Fatalf("%s delivered %d: %v\n%s", site, delivered, err, process.Log())
		}
	}
	elapsed, memory := time.Since(began), process.PeakMemory()
	process.Stop(syscall.SIGTERM)
	n := 0
	must(t, a.Browse(t.Context(), "out", func(m *broker.Message) (broker.Verdict, error) {
		if string(m.Body) != o.output(n, linesPerOutput) {
			return broker.Stop, fmt.Errorf("%s: output %d is wrong: %s", site, n, m.Body)
		}
		n++
		return broker.Remove, nil
	}))
	events := float64(w.count)
	return figures{rate: events / elapsed.Seconds(), cpu: float64(process.CPU().Microseconds()) / events, memory: float64(memory) / (1 << 20)}
}

func TestAggregate(t *testing.T) {
	table("Aggregate, beside a stateless flow", "Broker and store", "Open groups", "events/s", "Stateless", "As a share",
		"CPU, µs/event", "Stateless", "Peak memory, MB", "Stateless")
	for _, platform := range []struct {
		name string
		contender
	}{{"embedded", weirEmbedded}, {"RabbitMQ and PostgreSQL", weir}} {
		for _, o := range []orders{10_000, 100_000} {
			t.Run(fmt.Sprintf("%s/%d", platform.name, o), func(t *testing.T) {
				var aggregating, stateless []figures
				for range rounds() {
					aggregating = append(aggregating, o.drain(t, platform.contender, "aggregate", linesPerOrder))
					stateless = append(stateless, o.drain(t, platform.contender, "stateless", 1))
				}
				a, s := medianOf(aggregating), medianOf(stateless)
				fmt.Printf("| %s | %d | %.0f | %.0f | %.2f | %.0f | %.0f | %.0f | %.0f |\n",
					platform.name, o, a.rate, s.rate, a.rate/s.rate, a.cpu, s.cpu, a.memory, s.memory)
			})
		}
	}
}
