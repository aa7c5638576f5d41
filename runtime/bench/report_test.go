//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

// rounds is how often each contender runs. They take turns, and the medians are printed.
func rounds() int {
	count, _ := strconv.Atoi(os.Getenv("ROUNDS"))
	return cmp.Or(count, 3)
}

func percentile[T cmp.Ordered](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[min(len(values)*p/100, len(values)-1)]
}

func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func race(t *testing.T, w workload, contenders ...contender) map[string]figures {
	runs := map[string][]figures{}
	for range rounds() {
		for _, c := range contenders {
			runs[c.name] = append(runs[c.name], drain(t, w, c))
		}
	}
	medians := map[string]figures{}
	for name, run := range runs {
		medians[name] = medianOf(run)
	}
	return medians
}

func medianOf(runs []figures) figures {
	var rates, cpus, memories, mapped []float64
	for _, f := range runs {
		rates, cpus = append(rates, f.rate), append(cpus, f.cpu)
		memories, mapped = append(memories, f.memory), append(mapped, f.mapped)
	}
	return figures{percentile(rates, 50), percentile(cpus, 50), percentile(memories, 50), percentile(mapped, 50)}
}

var inToOut = []route{{from: "in", to: []string{"out"}}}

func usagePoints(t testing.TB, size string) workload {
	return workload{
		name: map[string]string{"small": "2 KB", "large": "100 KB"}[size], count: map[string]int{"small": 60_000, "large": 3000}[size],
		site: testdata(t, "site"), routes: inToOut, input: read(t, size+".xml"), expected: read(t, size+".expected.xml"),
	}
}

func TestEndToEnd(t *testing.T) {
	contenders := withBento(weir, bareRelay, weirEmbedded)
	for _, size := range sizes {
		t.Run(size, func(t *testing.T) {
			w := usagePoints(t, size)
			results := race(t, w, contenders...)
			table("End to end, "+w.name, "Contender", "msg/s", "weir's rate as a multiple", "CPU, µs/msg", "Peak memory, MB", "Without the binary's pages")
			for _, c := range contenders {
				f := results[c.name]
				fmt.Printf("| %s | %.0f | %.2f | %.0f | %.0f | %.0f |\n", c.name, f.rate, results[weir.name].rate/f.rate, f.cpu, f.memory, f.memory-f.mapped)
			}
		})
	}
}

func TestOneMessageOnAnIdleFlow(t *testing.T) {
	w, contenders, times := usagePoints(t, "small"), withBento(weir, bareRelay), map[string][]time.Duration{}
	for range rounds() {
		for _, c := range contenders {
			a := newArena(t, w, c)
			process := testserver.Start(t, c.command(t, w, a))
			times[c.name] = append(times[c.name], a.latencies("in", "out", 500, func(int) []byte { return w.input })...)
			process.Stop(syscall.SIGTERM)
			a.close()
		}
	}
	table("One message on an idle flow", "Contender", "p50, ms", "p99, ms")
	for _, c := range contenders {
		printLatencies(c.name, times[c.name])
	}
}

func printLatencies(name string, times []time.Duration) {
	fmt.Printf("| %s | %.2f | %.2f |\n", name, percentile(times, 50).Seconds()*1000, percentile(times, 99).Seconds()*1000)
}

// saxonJar is where Debian's libsaxonhe-java puts it.
const saxonJar = "/usr/share/java/Saxon-HE.jar"

func TestMappingAlone(t *testing.T) {
	table("Mapping alone: parse, map and write", "Message", "weir, µs of CPU", "Saxon", "Saxon's as a multiple")
	for _, size := range sizes {
		var owns, saxons []float64
		for range rounds() {
			owns, saxons = append(owns, cpuPerCall(t, mapper(t, size))), append(saxons, saxonCPUPerCall(t, size))
		}
		own, saxon := percentile(owns, 50), percentile(saxons, 50)
		fmt.Printf("| %s | %.1f | %.1f | %.1f |\n", usagePoints(t, size).name, own, saxon, saxon/own)
	}
}

func saxonCPUPerCall(t testing.TB, size string) float64 {
	output, err := exec.Command("java", "-cp", cmp.Or(os.Getenv("SAXON"), saxonJar), testdata(t, "peers/Saxon.java"),
		testdata(t, "peers/map.xsl"), testdata(t, size+".xml"), testdata(t, size+".expected.xml")).CombinedOutput()
	nanoseconds, notNumber := strconv.Atoi(strings.TrimSpace(string(output)))
	if err != nil || notNumber != nil {
		t.Fatalf("Saxon needs a JDK and libsaxonhe-java, or SAXON set to its jar: %v\n%s", err, output)
	}
	return float64(nanoseconds) / 1000
}

// cpuPerCall is the best of several rounds, in microseconds, with the collector's work included.
func cpuPerCall(t testing.TB, call func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	var costs []float64
	for range 5 {
		start, count := used(), 0
		for ; used()-start < time.Second; count += 20 {
			for range 20 {
				call()
			}
		}
		costs = append(costs, float64((used()-start).Microseconds())/float64(count))
	}
	return slices.Min(costs)
}
