//go:build servers

package faults

import (
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestFaultsOfTheNetwork(t *testing.T) {
	t.Parallel()
	for _, f := range []fault{forgetStore, cutBroker, stallBroker, deafBroker, muteBroker, forgetBroker, cutStore} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			s := onServers(t, remembering)
			s.linked = true
			r := newRig(t, s)
			if f.clean {
				r.brokerLink = nil // a busy machine can miss its quick heartbeats, which repeats messages
			}
			r.run()
			r.suffer(f)
			r.expectOrder()
			r.expectNoErrors()
		})
	}
}

func TestFaultsOfTheStore(t *testing.T) {
	t.Parallel()
	r := running(t, setup{site: remembering, rabbit: testserver.SharedRabbitMQ(t), postgres: testserver.Postgres(t)})
	r.suffer(stopStore, readOnlyStore)
	r.expectOrder()
	r.expectNoErrors()
}

func TestFaultsOfTheBroker(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{site: relaying, rabbit: testserver.RabbitMQ(t), grace: 2 * time.Second})
	r.brokerURL += "?heartbeat=60" // weir is frozen for as long as an alarm takes to raise
	r.run()
	r.rabbit.SaveQueues(t)
	r.suffer(killBroker, memoryAlarm, fault{name: "SIGTERM during a memory alarm", strike: func(r *rig) func() {
		mend := memoryAlarm.strike(r)
		r.weir.awaitUnready("blocked")
		r.weir.terminate()
		r.weir.start()
		return mend
	}})
	r.expectOrder()
	r.expectNoErrors()
}

// A replica that is frozen keeps its connections open, and wakes to find its queue gone to another.
func TestAFrozenReplicaIsReplaced(t *testing.T) {
	t.Parallel()
	s := onServers(t, remembering)
	s.linked = true
	r := running(t, s)
	r.launch().awaitReady()
	r.suffer(fault{name: "a frozen replica", strike: func(r *rig) func() {
		r.weir.Signal(syscall.SIGSTOP)
		return r.outlast(func() { r.weir.Signal(syscall.SIGCONT) })
	}})
	r.expectOrder()
	r.expectNoErrors()
}
