//go:build servers

package faults

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// mutant builds weir with one passage of one file replaced.
func mutant(t *testing.T, file, passage, replacement string) (binary string) {
	file, err := filepath.Abs(file)
	must(t, err)
	source, err := os.ReadFile(file)
	must(t, err)
	if strings.Count(string(source), passage) != 1 {
		t.Fatalf("%s no longer has %q once: choose another passage to the same effect", file, passage)
	}
	dir := t.TempDir()
	changed, overlay, binary := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "weir")
	must(t, os.WriteFile(changed, []byte(strings.Replace(string(source), passage, replacement, 1)), 0o600))
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {file: changed}})
	must(t, err)
	must(t, os.WriteFile(overlay, replace, 0o600))
	if output, err := exec.Command("go", "build", "-overlay", overlay, "-o", binary, "github.com/weirflow/weir/cmd/weir").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func TestTheAuditCatchesAWeirThatAcknowledgesBeforeTheConfirm(t *testing.T) {
	t.Parallel()
	s := onServers(t, relaying)
	s.binary = mutant(t, "../broker/amqp/session.go", "c.publisher.await(c.receipts)", "len(c.receipts), error(nil)")
	r := running(t, s)
	mend := fillTarget.strike(r)
	r.eventually("the mutant takes it all", func() bool { return r.depth("in") == 0 })
	r.weir.terminate()
	mend()
	r.weir.start()
	r.awaitArrival(r.send(1))
	tally := r.tally()
	if t.Log(tally); tally.Lost == 0 {
		t.Error("the audit reports no loss")
	}
}
