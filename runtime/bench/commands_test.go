//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

// commands run in this order, each with a text that it must print.
var commands = [][2]string{
	{"version", "weir"},
	{"validate", "valid"},
	{"fmt --check", ""},
	{"plan", "relay"},
	{"plan --against .", "No changes"},
	{"plan --live", "0 hazards"},
	{"try relay good.json", "kWh"},
	{"flow list", "relay"},
	{"flow pause relay", "relay"},
	{"flow resume relay", "relay"},
	{"trace 0", "relay"},
	{"trace export exported", "exported"},
	{"queue list", "inError"},
	{"queue peek out -n 1", "kWh"},
	{"queue peek inError", "X1"},
	{"queue report", "out"},
	{"queue take out --json", "kWh"},
	{"queue send out good.json", "1 message"},
	{"dvm misses", "X1"},
	{"dvm set unit U0 to=thm", "unit"},
	{"dvm delete unit U1", "unit"},
	{"dvm show unit", "thm"},
	{"dvm export unit --stdout", "thm"},
	{"dvm reset unit --all", "2 overrides"},
	{"errors list", "dvm_miss"},
	{"errors list --group", "dvm_miss"},
	{"errors list --json", "dvm_miss"},
	{"errors list --text absent", "no such errors"},
	{"errors retry --id 1", "1 message"},
	{"errors discard --all", "messages"},
	{"errors purge --all", "errors"},
	{"job run check", "complete"},
	{"job list", "check"},
	{"job status check", "is refused"},
}

// TestCommands times each command on a site with few DVM rows, messages, errors and failed items, and with many.
func TestCommands(t *testing.T) {
	const few, many = 100, 100_000
	columns := [][]time.Duration{
		timeCommands(t, few, true), timeCommands(t, many, true), timeCommands(t, few, false), timeCommands(t, many, false),
	}
	table("Commands, in ms from start to exit", "Command",
		fmt.Sprint("Embedded, ", few), fmt.Sprint(many), fmt.Sprint("RabbitMQ and PostgreSQL, ", few), fmt.Sprint(many))
	for i, command := range commands {
		fmt.Printf("| `%s` |", command[0])
		for _, times := range columns {
			fmt.Printf(" %d |", times[i].Milliseconds())
		}
		fmt.Println()
	}
}

func timeCommands(t *testing.T, count int, embedded bool) (times []time.Duration) {
	site := t.TempDir()
	must(t, os.CopyFS(site, os.DirFS("testdata/commands")))
	must(t, os.Mkdir(filepath.Join(site, "dvms"), 0o700))
	rows := join(count, "\n", func(n int) string { return fmt.Sprintf("U%d,kWh", n) })
	must(t, os.WriteFile(filepath.Join(site, "dvms", "unit.csv"), []byte("from,to\n"+rows), 0o600))
	message := func(n int) []byte { return fmt.Appendf(nil, `{"id":%d,"unit":"%c%d"}`, n, "UX"[n%2], n%100) } // every other one misses
	must(t, os.WriteFile(filepath.Join(site, "good.json"), message(0), 0o600))

	w := workload{site: site, count: 2 * count}
	a, storeURL := newArena(t, w, contender{embedded: embedded}), ""
	defer a.close()
	if !embedded {
		storeURL = testserver.SharedPostgres(t).Database(t)
	}
	weir := func(args ...string) *exec.Cmd {
		cmd := exec.Command(testserver.Weir(t), args...)
		cmd.Dir, cmd.Env = site, append(os.Environ(), "WEIR_BROKER="+a.url, "WEIR_STORE="+storeURL, "WEIR_DATA="+a.dataDir)
		return cmd
	}
	a.fill(w, route{from: "in", input: message})
	running := testserver.Start(t, weir("run", "--listen", a.listen))
	for depth, deadline := 0, time.Now().Add(10*time.Minute); depth < count; time.Sleep(100 * time.Millisecond) {
		var err error
		if depth, err = a.Depth(t.Context(), "inError"); err != nil || time.Now().After(deadline) {
			t.Fatalf("%d messages are parked: %v\n%s", depth, err, running.Log())
		}
	}
	running.Stop(syscall.SIGTERM)

	for _, command := range commands {
		start := time.Now()
		output, err := weir(strings.Fields(command[0])...).CombinedOutput()
		if times = append(times, time.Since(start)); err != nil || !strings.Contains(string(output), command[1]) {
			t.Errorf("weir %s: %v\n%.2000s", command[0], err, output)
		}
	}
	return times
}
