//go:build servers

package faults

import (
	"math/rand/v2"
	"net/http"
	"syscall"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

// fault is something that goes wrong while messages flow.
type fault struct {
	name   string
	strike func(*rig) (mend func())
	// unready is a pattern for what /readyz must say while it lasts, if it must say anything.
	unready string
	// clean faults repeat no message, on any broker.
	clean bool
}

// lasting is how long a fault that weir has noticed goes on: long enough for several tries.
const lasting = 2500 * time.Millisecond

var (
	kill = fault{name: "kill -9 of weir", strike: func(r *rig) func() {
		r.weir.Kill()
		return r.weir.start
	}}
	terminate = fault{name: "SIGTERM of weir", clean: true, strike: func(r *rig) func() {
		r.weir.terminate()
		return r.weir.start
	}}

	killBroker = fault{name: "kill -9 of the broker", unready: "flow relay", strike: func(r *rig) func() {
		r.rabbit.Kill()
		return func() { r.rabbit.Start(r.t) }
	}}
	memoryAlarm = fault{name: "a memory alarm", unready: "blocked", clean: true, strike: func(r *rig) func() {
		// Raising the alarm takes a while, and blocks the test's sender too. So the messages wait in weir.
		r.weir.Signal(syscall.SIGSTOP)
		r.send(keys)
		r.rabbit.MemoryAlarm(r.t, true)
		r.weir.Signal(syscall.SIGCONT)
		return func() { r.rabbit.MemoryAlarm(r.t, false) }
	}}

	cutBroker    = fault{name: "a cut connection", unready: "flow relay", strike: func(r *rig) func() { return r.brokerLink.cut() }}
	stallBroker  = fault{name: "a stalled connection", unready: "flow relay", strike: func(r *rig) func() { return r.brokerLink.stall() }}
	deafBroker   = fault{name: "a connection that only receives", unready: "flow relay", strike: func(r *rig) func() { return r.brokerLink.swallow(toServer) }}
	muteBroker   = fault{name: "a connection that only sends", unready: "flow relay", strike: func(r *rig) func() { return r.brokerLink.swallow(toWeir) }}
	forgetBroker = fault{name: "a half-open connection", strike: func(r *rig) func() { return r.outlast(r.brokerLink.forget()) }}

	stopStore = fault{name: "the store stops", unready: "store", clean: true, strike: func(r *rig) func() {
		r.postgres.Stop()
		return func() { r.postgres.Start(r.t) }
	}}
	cutStore    = fault{name: "a cut connection to the store", unready: "store", clean: true, strike: func(r *rig) func() { return r.storeLink.cut() }}
	forgetStore = fault{name: "a half-open connection to the store", clean: true, strike: func(r *rig) func() { return r.outlast(r.storeLink.forget()) }}
	// A store with a full disk still answers questions.
	readOnlyStore = fault{name: "a store that only reads", unready: "store", clean: true, strike: func(r *rig) func() {
		testserver.Exec(r.t, r.storeURL, "ALTER TABLE weir_state ADD CONSTRAINT no_room CHECK (false) NOT VALID")
		r.send(keys)
		return func() { testserver.Exec(r.t, r.storeURL, "ALTER TABLE weir_state DROP CONSTRAINT no_room") }
	}}
)

// outlast expects weir to get over a fault that is not mended.
func (r *rig) outlast(mend func()) func() {
	r.t.Helper()
	r.catchUp()
	return mend
}

// suffer strikes with each fault in the midst of a burst of messages, and checks
// what weir says meanwhile, and that it then delivers them all.
func (r *rig) suffer(faults ...fault) {
	r.t.Helper()
	for _, f := range faults {
		began, before, logged := time.Now(), r.tally(), len(r.weir.Log())
		r.awaitArrival(r.startSending(r.burst) + rand.IntN(r.burst/3))
		mend := f.strike(r)
		if f.unready != "" {
			r.expectComplaint(f, logged)
		}
		mend()
		r.catchUp()
		r.weir.awaitReady()
		repeats := r.tally().Duplicated - before.Duplicated
		r.t.Logf("%s: %d repeated, %.1f s", f.name, repeats, time.Since(began).Seconds())
		if f.clean && repeats > 0 {
			r.t.Errorf("%s must repeat nothing", f.name)
		}
	}
}

// awaitArrival looks often, so that what follows finds messages under way.
func (r *rig) awaitArrival(n int) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !r.has(n); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("message %d never arrived", n)
		}
	}
}

// expectComplaint checks that weir stays alive and unready, and has logged each trouble once.
func (r *rig) expectComplaint(f fault, logged int) {
	r.t.Helper()
	r.weir.awaitUnready(f.unready)
	for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(5 * pollInterval) {
		if !r.weir.isUnready(f.unready) {
			r.t.Fatalf("during %s, /readyz stopped saying %q", f.name, f.unready)
		}
	}
	if status, _ := r.weir.get("/healthz"); status != http.StatusOK {
		r.t.Errorf("during %s, /healthz answers %d", f.name, status)
	}
	r.eventually("the log tells of "+f.name, func() bool { return len(r.weir.complaints(logged)) > 0 })
	for complaint, count := range r.weir.complaints(logged) {
		if count > 1 {
			r.t.Errorf("during %s, the log says %q %d times", f.name, complaint, count)
		}
	}
}
