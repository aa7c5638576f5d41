//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/preview"
	"github.com/weirflow/weir/runtime/testserver"
)

// TestReplay runs weir plan on folders of the 2 KB message, each with an id of its own.
func TestReplay(t *testing.T) {
	const messages = 100_000
	// In the other version, one row of a DVM differs. It bears on one message in 32, or on all.
	other, input := t.TempDir(), read(t, "small.xml")
	must(t, os.CopyFS(other, os.DirFS(testdata(t, "site"))))
	zones, rows := filepath.Join(other, "dvms", "zone.csv"), strings.Split(strings.TrimSpace(string(read(t, "site/dvms/zone.csv"))), "\n")
	usual := func(row string) bool { return bytes.Contains(input, []byte(">"+strings.Split(row, ",")[0]+"<")) }
	var common, rare string
	for _, row := range rows[1:] {
		if usual(row) {
			common = row
		} else {
			rare = row
		}
	}
	rareInput := bytes.Replace(input, []byte(">"+strings.Split(common, ",")[0]+"<"), []byte(">"+strings.Split(rare, ",")[0]+"<"), 1)
	traffic := func(count int) string {
		dir := t.TempDir()
		must(t, os.Mkdir(filepath.Join(dir, "usage_point"), 0o700))
		for i := range count {
			body := input
			if i%32 == 0 {
				body = rareInput
			}
			body = bytes.Replace(body, []byte("msgId>"), fmt.Append(nil, "msgId>", i), 1)
			must(t, os.WriteFile(filepath.Join(dir, "usage_point", fmt.Sprintf("%09d.xml", i)), body, 0o600))
		}
		return dir
	}
	few, many, bare := traffic(messages/10), traffic(messages), cpuPerCall(t, mapper(t, "small"))

	table(fmt.Sprintf("Replay of the 2 KB message, whose bare mapping takes %.1f µs of CPU", bare),
		"Messages", "That differ", "msg/s", "As a share of the bare rate on one core", "CPU, µs/msg", "Share by CPU", "Peak memory, MB")
	var peaks []int
	for _, c := range []struct {
		dir, edited      string
		count, different int
	}{{few, rare, messages / 10, 313}, {many, rare, messages, messages / 32}, {many, common, messages, messages - messages/32}} {
		must(t, os.WriteFile(zones, []byte(strings.Replace(strings.Join(rows, "\n"), c.edited, c.edited+"x", 1)), 0o600))
		result := filepath.Join(t.TempDir(), "plan.json")
		cmd := exec.Command("sh", "-c", `exec "$@" >"$0"`, result, testserver.Weir(t), "plan", "-C", testdata(t, "site"), "--against", other, "--replay", c.dir, "--json")
		start, process, peak := time.Now(), testserver.Start(t, cmd), 0
		for running := true; running; {
			select {
			case <-process.Exited():
				running = false
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, process.PeakMemory())
			}
		}
		rate, cpu := float64(c.count)/time.Since(start).Seconds(), float64(process.CPU().Microseconds())/float64(c.count)
		output, err := os.ReadFile(result)
		var report preview.Report
		if err != nil || json.Unmarshal(output, &report) != nil || report.Replay.Messages != c.count || report.Replay.Different != c.different {
			t.Fatalf("%v\n%s\n%s", err, output, process.Log())
		}
		fmt.Printf("| %d | %d | %.0f | %.2f | %.0f | %.2f | %d |\n", c.count, c.different, rate, rate*bare/1e6, cpu, bare/cpu, peak>>20)
		peaks = append(peaks, peak)
	}
	if max(peaks[1], peaks[2]) > peaks[0]*3/2 {
		t.Errorf("memory grows with the number of messages: %v bytes", peaks)
	}
}
