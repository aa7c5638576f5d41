//go:build servers

package faults

import (
	"net/http"
	"testing"
	"time"
)

func TestKillsAndStops(t *testing.T) {
	t.Parallel()
	r := running(t, onServers(t, relaying))
	r.suffer(terminate, kill, kill, terminate, kill, terminate)
	r.expectOrder()
	r.expectNoErrors()
}

func TestTheEmbeddedBrokerRepeatsNothing(t *testing.T) {
	t.Parallel()
	r := running(t, setup{site: remembering})
	r.suffer(kill, terminate, kill, kill, kill)
	r.expectOrder()
	r.expectNoRepeats()
	r.expectNoErrors()
}

func TestAStopLetsCallsFinish(t *testing.T) {
	t.Parallel()
	service := newService(t)
	service.answerWith(func(int) int {
		time.Sleep(100 * time.Millisecond)
		return http.StatusNoContent
	})
	s := onServers(t, site(1, byKey, call)+service.connection(""))
	s.keys = keys
	r := running(t, s)
	r.burst = 100
	r.suffer(terminate, terminate)
	r.expectOrder()
	r.expectNoErrors()
	for n := range r.tally().Sent {
		if calls := service.callsFor(n); calls != 1 {
			t.Fatalf("message %d made %d calls", n, calls)
		}
	}
}

// RabbitMQ 4 drops a message at its 21st delivery, unless it is told otherwise.
func TestRestartsUseUpNothing(t *testing.T) {
	t.Parallel()
	service := newService(t)
	release := service.hang(t)
	r := running(t, onServers(t, site(1, "", call)+service.connection("")))
	r.send(600)
	for restarts := 1; restarts <= 25; restarts++ {
		r.eventually("the first message is under way", func() bool { return service.callsFor(0) >= restarts })
		r.weir.Kill()
		r.weir.start()
	}
	release()
	r.expectOrder()
	r.expectNoRepeats()
	r.expectNoErrors()
}

func TestAStartWaitsForTheStoreAndTheBroker(t *testing.T) {
	t.Parallel()
	s := onServers(t, remembering)
	s.linked = true
	r := newRig(t, s)
	mendBroker, mendStore := r.brokerLink.cut(), r.storeLink.cut()
	r.weir = r.launch()
	r.expectComplaint(fault{name: "a start with no servers", unready: "starting"}, 0)
	r.weir.terminate()
	r.weir.start()
	r.weir.awaitUnready("starting")
	mendStore()
	r.weir.awaitUnready("RabbitMQ")
	mendBroker()
	r.weir.awaitReady()
	r.receive()
	r.expectOrder()
}

func TestAStartWithAWrongStoreFailsAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, onServers(t, relaying))
	r.storeURL += "&user=nobody"
	weir := r.launch()
	r.eventually("weir names the cause", func() bool { return weir.logs(`role "nobody" does not exist`) })
	if weir.ExitCode() != 1 {
		t.Errorf("weir ended with the code %d", weir.ExitCode())
	}
}
