package scenario

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/connect"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// platforms give the URLs of a broker and a store. The build tag "servers" adds the real ones.
var platforms = map[string]func(testing.TB) (brokerURL, storeURL string){
	"embedded": func(testing.TB) (string, string) { return "", "" },
}

func platformNames() []string { return slices.Sorted(maps.Keys(platforms)) }

const patience = 2 * time.Minute

// rig is a site on a platform, and a hand on its broker.
type rig struct {
	t                   testing.TB
	dir                 string
	brokerURL, storeURL string
	broker              broker.Broker
	last                *testserver.Process
}

func newRig(t testing.TB, platform string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	r.brokerURL, r.storeURL = platforms[platform](t)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// write makes the site's main file, and declares its queues by a retry of nothing.
func (r *rig) write(input, source string) {
	r.must(os.WriteFile(filepath.Join(r.dir, "main.hcl"), []byte(source), 0o600))
	r.weir("queue", "retry", input)
	var err error
	r.broker, err = connect.Open(r.brokerURL, filepath.Join(r.dir, ".weir"), nil, nil)
	r.must(err)
	r.t.Cleanup(func() { r.must(r.broker.Close()) })
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testserver.Weir(r.t), append([]string{"-C", r.dir}, args...)...)
	cmd.Env = append(os.Environ(), "WEIR_BROKER="+r.brokerURL, "WEIR_STORE="+r.storeURL)
	return cmd
}

// weir runs a command to its end, and returns what it printed.
func (r *rig) weir(args ...string) string {
	r.t.Helper()
	var remarks bytes.Buffer
	cmd := r.command(args...)
	cmd.Stderr = &remarks
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("weir %q: %v\n%s", args, err, &remarks)
	}
	return string(output)
}

// start runs one more replica.
func (r *rig) start() *testserver.Process {
	r.last = testserver.Start(r.t, r.command("run", "--listen", testserver.Addr(testserver.FreePort())))
	return r.last
}

func (r *rig) send(messages ...broker.Outgoing) {
	r.t.Helper()
	for batch := range slices.Chunk(messages, 1000) {
		r.must(r.broker.Publish(r.t.Context(), batch...))
	}
}

func (r *rig) depth(queue string) int {
	r.t.Helper()
	depth, err := r.broker.Depth(r.t.Context(), queue)
	r.must(err)
	return depth
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("never true: %s\n%s%.3000s", what, r.weir("queue", "list"), r.last.Log())
		}
	}
}

func (r *rig) awaitDepth(queue string, depth int) {
	r.t.Helper()
	r.eventually(queue+" has its messages", func() bool { return r.depth(queue) == depth })
}

// awaitErrors waits until `weir errors list` finds so many with these flags.
func (r *rig) awaitErrors(count int, flags ...string) {
	r.t.Helper()
	r.eventually("the errors with "+strings.Join(flags, " ")+" are all there", func() bool {
		return strings.Count(r.weir(append([]string{"errors", "list", "--json"}, flags...)...), "\n") == count
	})
}
