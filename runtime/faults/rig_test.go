//go:build servers

package faults

import (
	"cmp"
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/connect"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) {
	// The tests mostly wait for timeouts, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	testserver.Main(m)
}

const (
	patience     = 3 * time.Minute
	pollInterval = 20 * time.Millisecond
)

// setup says what a rig is made of.
type setup struct {
	site string // has the flow, and may use the queues in and out
	// The embedded broker and store stand in for servers that are not given.
	rabbit   *testserver.RabbitServer
	postgres *testserver.PostgresServer
	// brokerURL is used where there is no rabbit.
	brokerURL string
	// linked puts a link between weir and each server.
	linked bool
	// keys is among how many keys order is owed; by default, of the whole queue.
	keys         int
	binary, data string
	grace        time.Duration
}

// onServers is a site on the servers that all tests share.
func onServers(t *testing.T, site string) setup {
	return setup{site: site, rabbit: testserver.SharedRabbitMQ(t), postgres: testserver.SharedPostgres(t)}
}

// rig is a site, the replicas that run it, and the programs at both its ends.
type rig struct {
	setup
	t        *testing.T
	host     *testserver.Host
	dir      string
	storeURL string

	brokerLink, storeLink *link
	replicas              []*replica
	weir                  *replica // the first

	peer          broker.Broker // sends and receives, by no link
	sent          <-chan error  // the end of the sending under way, or nil
	stopReceiving func()
	background    sync.WaitGroup
	burst         int // messages to each fault

	mutex sync.Mutex
	audit Audit
}

// newRig starts no replica.
func newRig(t *testing.T, s setup) *rig {
	r := &rig{setup: s, t: t, dir: t.TempDir(), burst: 1500, audit: Audit{Keys: cmp.Or(s.keys, 1)}}
	r.data, r.grace = cmp.Or(s.data, t.TempDir()), cmp.Or(s.grace, 25*time.Second)
	r.binary = cmp.Or(s.binary, testserver.Weir(t))
	must(t, os.WriteFile(filepath.Join(r.dir, "main.hcl"), []byte(s.site), 0o600))
	if s.rabbit != nil {
		r.brokerURL = s.rabbit.VHost(t)
	}
	if s.postgres != nil {
		r.storeURL = s.postgres.Database(t)
	}
	if s.linked {
		r.brokerLink, r.storeLink = newLink(t, r.brokerURL+"?heartbeat=3"), newLink(t, r.storeURL)
	}
	var err error
	r.peer, err = connect.Open(r.brokerURL, r.data, nil, nil)
	must(t, err)
	r.host = testserver.Private(t, func(h *testserver.Host) (*testserver.Host, error) { return h, nil })
	t.Cleanup(func() {
		r.background.Wait()
		r.peer.Close()
		if t.Failed() {
			r.describe()
		}
	})
	return r
}

// running is a rig with one replica that is ready, and a receiver.
func running(t *testing.T, s setup) *rig {
	r := newRig(t, s)
	r.run()
	return r
}

func (r *rig) run() {
	r.weir = r.launch()
	r.weir.awaitReady()
	r.stopReceiving = r.receive()
}

func (r *rig) describe() {
	const tail = 3000
	r.t.Log(r.tally())
	for _, p := range r.replicas {
		_, readiness := p.get("/readyz")
		log := p.Log()
		r.t.Logf("/readyz: %s\n%s", readiness, log[max(0, len(log)-tail):])
	}
}

// manage calls RabbitMQ's management API on a thing in the rig's virtual host.
func (r *rig) manage(method, kind, name, body string) {
	r.t.Helper()
	u, err := url.Parse(r.brokerURL)
	must(r.t, err)
	r.rabbit.API(r.t, method, kind+u.Path+"/"+name, body)
}

// failure is a line of `weir errors list`.
type failure struct{ ID, Status, Code string }

// failures lists the errors that are not settled, newest first.
func (r *rig) failures(flags ...string) (list []failure) {
	r.t.Helper()
	for line := range strings.Lines(r.operate(append([]string{"errors", "list", "--json"}, flags...)...)) {
		var f failure
		must(r.t, json.Unmarshal([]byte(line), &f))
		list = append(list, f)
	}
	return list
}

func (r *rig) awaitFailures(status string, count int) {
	r.t.Helper()
	r.eventually("enough errors are "+status, func() bool {
		time.Sleep(10 * pollInterval) // each look starts a process
		return len(r.failures("--status", status)) >= count
	})
}

// expectOrder ends a test in which messages may have been repeated, and nothing else gone wrong.
func (r *rig) expectOrder() {
	r.t.Helper()
	r.catchUp()
	tally := r.tally()
	if r.t.Log(tally); tally != (Tally{Sent: tally.Sent, Duplicated: tally.Duplicated}) {
		r.t.Error("the audit fails")
	}
}

// expectNoErrors checks that no message was parked or handled, even for a while.
func (r *rig) expectNoErrors() {
	r.t.Helper()
	if failures, parked := r.failures("--all"), r.depth("inError"); len(failures) > 0 || parked != 0 {
		r.t.Errorf("the error queue holds %d, and the store has %d: %.5v", parked, len(failures), failures[:min(5, len(failures))])
	}
}

func (r *rig) expectNoRepeats() {
	r.t.Helper()
	if tally := r.tally(); tally.Duplicated > 0 {
		r.t.Errorf("messages were repeated: %v", tally)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			r.t.Fatal("never true: ", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
