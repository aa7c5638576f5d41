//go:build servers

package faults

import (
	"math/rand/v2"
	"testing"
	"time"
)

// holding is a rig whose flow calls a service, and holds a key once the service has failed it.
func holding(t *testing.T, s setup) (*rig, *service) {
	service := newService(t)
	s.site, s.keys = site(1, byKey, call)+service.connection(""), keys
	return running(t, s), service
}

func TestAHoldOutlivesACrashBeforeItsErrorIsRecorded(t *testing.T) {
	t.Parallel()
	s := onServers(t, "")
	s.linked = true
	r, service := holding(t, s)
	r.catchUp()
	mendStore := r.storeLink.cut()
	service.reject(func(n int) bool { return n == keys })
	r.send(1)
	r.eventually("it is parked", func() bool { return r.depth("inError") == 1 })
	r.weir.Kill()
	mendStore()
	service.mend()
	r.weir.start()

	newer := r.send(keys) + keys - 1
	r.eventually("the other keys go on", func() bool { return r.tally().Lost <= 2 })
	r.awaitFailures("parked", 1)
	if r.has(newer) {
		t.Error("a message passed a parked one of its key")
	}
	r.operate("errors", "retry", "--status", "parked")
	r.awaitSettled()
	r.expectOrder()
}

// awaitSettled also checks that no key was left with an old message as its last.
func (r *rig) awaitSettled() {
	r.t.Helper()
	r.awaitAll()
	r.eventually("every error is settled", func() bool {
		time.Sleep(10 * pollInterval)
		return len(r.failures()) == 0
	})
	r.eventually("each key ends on its newest message", func() bool { return r.tally().Stale == 0 })
}

func TestKillsWhileHeldMessagesAreParkedAndReplayed(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, s setup) *rig {
		const count, kills = 600, 3
		r, service := holding(t, s)
		killAt := func(n int) {
			r.eventually("the flow gets on", func() bool { return service.callsFor(n) > 0 })
			r.weir.Kill()
			r.weir.start()
		}
		service.reject(func(n int) bool { return n < keys/2 })
		r.send(count)
		for i := range kills {
			killAt(i*keys*10 + keys - 1)
		}
		r.eventually("the other keys arrive", func() bool { return r.tally().Lost <= count/2+keys })
		service.mend()
		r.operate("errors", "retry", "--status", "parked")
		for i := range kills {
			killAt((i*10 + 1 + rand.IntN(9)) * keys)
		}
		r.awaitSettled()
		r.expectOrder()
		return r
	}
	t.Run("on servers", func(t *testing.T) {
		t.Parallel()
		test(t, onServers(t, ""))
	})
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, setup{}).expectNoRepeats()
	})
}
