//go:build servers

package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestAnOrderedQueueFailsOver(t *testing.T) {
	t.Parallel()
	r := running(t, onServers(t, remembering))
	r.launch().awaitReady()
	for _, f := range []fault{kill, terminate, terminate, kill} {
		strike := f.strike
		f.strike = func(r *rig) func() { return r.outlast(strike(r)) }
		r.suffer(f)
		r.replicas[0], r.replicas[1] = r.replicas[1], r.replicas[0]
		r.weir = r.replicas[0] // the one that consumes now
	}
	r.expectOrder()
	r.expectNoErrors()
}

func TestReplicasShareAnUnorderedQueueAndADVMEdit(t *testing.T) {
	t.Parallel()
	service := newService(t)
	s := onServers(t, site(1, "ordered = false", call+"\n"+`log { message = "rate ${dvm.rates["day"].rate}" }`)+service.connection("")+`
dvm "rates" {
  file    = "rates.csv"
  columns = ["code", "rate"]
  key     = "code"
}`)
	s.keys = 1 << 30 // no order is owed
	r := newRig(t, s)
	must(t, os.WriteFile(filepath.Join(r.dir, "rates.csv"), []byte("code,rate\nday,old\n"), 0o600))
	r.run()
	other := r.launch()
	other.awaitReady()
	bothSay := func(text string) {
		r.eventually("both replicas say "+text, func() bool {
			r.catchUp()
			return r.weir.logs(text) && other.logs(text)
		})
	}
	bothSay("rate old")
	r.operate("dvm", "set", "rates", "day", "rate=new")
	bothSay("rate new")
	r.burst = 600
	r.suffer(terminate, kill)
	r.expectOrder()
	r.expectNoErrors()
}

func TestAnOutageParksOneMessageAReplicaAndIsMailedOnce(t *testing.T) {
	t.Parallel()
	service, pit := newService(t), testserver.Mailpit(t)
	s := onServers(t, site(2, byKey+"\nconcurrency = 1", call)+service.connection("")+fmt.Sprintf(`
connection "smtp" "mail" {
  host = "127.0.0.1"
  port = %d
  tls  = "none"
  from = "weir@example.com"
}
notification "operations" {
  connection = connection.mail
  to         = ["operations@example.com"]
  content    = "multiple"
  count      = 1
}`, pit.Port))
	s.keys = keys
	r := running(t, s)
	other := r.launch()
	other.awaitReady()
	service.answerWith(func(int) int { return http.StatusServiceUnavailable })
	r.send(200)
	r.awaitFailures("parked", 2)
	r.eventually("both are mailed", func() bool { return len(pit.Mails(t)) >= 2 })
	r.eventually("a replica is unready", func() bool { return r.weir.isUnready("flow relay") || other.isUnready("flow relay") })
	time.Sleep(lasting)
	if parked := r.failures("--status", "parked"); len(parked) != 2 {
		t.Errorf("parked: %v", parked)
	}

	service.mend()
	r.operate("errors", "retry", "--status", "parked")
	r.awaitSettled()
	r.weir.awaitReady()
	other.awaitReady() // one of them stands by, and has no message to probe with
	r.expectOrder()
	r.expectNoRepeats()
	if mails := pit.Mails(t); len(mails) != 2 {
		t.Errorf("%d mails were sent", len(mails))
	}
}

func TestARateLimitHoldsForConcurrentCalls(t *testing.T) {
	t.Parallel()
	service := newService(t)
	s := onServers(t, site(1, byKey, call)+service.connection(`rate_limit = "20/s"`))
	s.keys = keys
	r := running(t, s)
	began := time.Now()
	r.send(41)
	r.awaitAll()
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("41 calls took %s", took)
	}
	r.expectOrder()
}
