//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

// ccbSite writes the bundle's starter site, and returns a route for each of its flows.
func ccbSite(t testing.TB) (site string, routes []route) {
	site = filepath.Join(t.TempDir(), "site")
	if output, err := exec.Command(testserver.Weir(t), "init", "ccb-mdm", site).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	add := func(from, to, sample string) {
		body, err := os.ReadFile(filepath.Join("..", "..", "integrations", "ccb-mdm", "tests", "samples", sample+".xml"))
		must(t, err)
		routes = append(routes, route{from: from, to: []string{to}, input: func(int) []byte { return body }})
	}
	for _, point := range [][2]string{{"SPSync", "sp-sync"}, {"SASync", "sa-sync"}, {"BatchBD", "bd"}, {"OnlineBD", "bd"}} {
		add("OUCCB"+point[0]+"Request", "OUMDM"+point[0]+"Request", "ccb-"+point[1]+"-request")
		add("OUMDM"+point[0]+"Response", "OUCCB"+point[0]+"Response", "mdm-"+point[1]+"-response")
	}
	add("OUMDMReplReadRequest", "OUCCBReplReadRequest", "mdm-repl-read-request")
	add("OUCCBReplReadResponse", "OUMDMReplReadResponse", "ccb-repl-read-response")
	return site, routes
}

func TestTheFlowsOfCCBToMDM(t *testing.T) {
	site, routes := ccbSite(t)
	table("CC&B to MDM", "Queue consumed", "msg/s", "CPU, µs/msg", "Peak memory, MB")
	print := func(name string, count int, routes ...route) {
		f := drain(t, workload{site: site, count: count, routes: routes}, weir)
		fmt.Printf("| %s | %.0f | %.0f | %.0f |\n", name, f.rate, f.cpu, f.memory)
	}
	for _, r := range routes {
		print(r.from, 20_000, r)
	}
	print("All ten at once", 6000, routes...)
}

func TestOnlineRequestsDuringABatchBacklog(t *testing.T) {
	site, routes := ccbSite(t)
	batch, online := routes[4], routes[6]
	table("Online bill determinants", "While", "p50, ms", "p99, ms")
	for _, backlog := range []int{0, 200_000} {
		w := workload{site: site, count: backlog, routes: []route{batch}}
		a := newArena(t, w, weir)
		a.fill(w, batch)
		process := testserver.Start(t, weir.command(t, w, a))
		times := a.latencies(online.from, online.to[0], 200, online.input)
		if total, wanted := a.delivered(w); backlog > 0 && total == wanted {
			t.Error("the backlog was gone before the last request")
		}
		process.Stop(syscall.SIGTERM)
		a.close()
		printLatencies(map[bool]string{false: "Idle", true: "A batch backlog drains"}[backlog > 0], times)
	}
}
