//go:build servers

package faults

import (
	"fmt"
	"net/http"
	"testing"
)

// limit makes a queue refuse messages past a length.
func (r *rig) limit(queue string, length int) (mend func()) {
	r.manage(http.MethodPut, "policies", "limit", fmt.Sprintf(`{"pattern": "^%s$", "definition": {"max-length": %d}}`, queue, length))
	return func() { r.manage(http.MethodDelete, "policies", "limit", "") }
}

func (r *rig) delete(queue string) { r.manage(http.MethodDelete, "queues", queue, "") }

// fillTarget stops the receiver, and sends more than its queue then takes.
var fillTarget = fault{name: "a full target queue", unready: "flow relay", strike: func(r *rig) func() {
	r.catchUp()
	r.stopReceiving()
	unlimit := r.limit("out", 100)
	r.send(r.burst)
	return func() {
		unlimit()
		r.stopReceiving = r.receive()
	}
}}

// deleteQueue takes only an empty queue: what a deleted one held is lost to any program.
func deleteQueue(queue string) fault {
	return fault{name: "the queue " + queue + " is deleted", strike: func(r *rig) func() {
		r.catchUp()
		r.delete(queue)
		if queue == "in" { // were it to return in the midst of a batch, the sender would break the order
			r.eventually("weir declares it again", func() bool { return r.depth(queue) == 0 })
		}
		return func() {}
	}}
}

func TestAFullTargetQueue(t *testing.T) {
	t.Parallel()
	r := running(t, onServers(t, relaying))
	r.suffer(fillTarget)
	r.expectOrder()
	r.expectNoErrors()
}

func TestDeletedQueuesAreDeclaredAgain(t *testing.T) {
	t.Parallel()
	r := running(t, onServers(t, relaying))
	r.suffer(deleteQueue("out"), deleteQueue("in"), deleteQueue("out"))
	r.expectOrder()
	r.expectNoErrors()
}

func TestADeletedTargetParksOneMessageOfAFlowThatNeverRetries(t *testing.T) {
	t.Parallel()
	s := onServers(t, site(1, "", ""))
	s.keys = keys
	r := running(t, s)
	r.catchUp()
	r.delete("out")
	first := r.send(keys)
	r.eventually("the others arrive", func() bool { return r.tally().Lost == 1 })
	if failures := r.failures(); r.has(first) || len(failures) != 1 || failures[0].Code != "unroutable" {
		t.Fatalf("the errors are %v", failures)
	}
	r.operate("errors", "retry", "--all")
	r.expectOrder()
}

func TestAnInputQueueThatCouldDropMessagesIsNotConsumed(t *testing.T) {
	t.Parallel()
	s := onServers(t, relaying)
	s.linked = true
	r := running(t, s)
	r.catchUp()
	mend := r.brokerLink.cut() // or weir would be the quicker to declare it
	r.delete("in")
	r.manage(http.MethodPut, "queues", "in", `{"durable": true, "arguments": {"x-queue-type": "classic"}}`)
	mend()
	r.eventually("the log names the argument", func() bool { return r.weir.logs("could drop or reorder messages") })
	r.weir.awaitUnready("flow relay")
	r.delete("in")
	r.weir.awaitReady()
	r.expectOrder()
	r.expectNoErrors()
}

func TestAFullOrDeletedErrorQueue(t *testing.T) {
	t.Parallel()
	const count = 300
	service := newService(t)
	s := onServers(t, site(1, "", call)+service.connection(""))
	s.keys = keys
	r := running(t, s)
	service.reject(func(n int) bool { return n%keys == 0 })
	r.delete("inError")
	r.send(1)
	r.eventually("the error queue is back", func() bool { return r.depth("inError") == 1 })

	unlimit := r.limit("inError", 1)
	r.send(count - 1)
	r.weir.awaitUnready("flow relay")
	unlimit()
	const parked = (count + keys - 1) / keys
	r.awaitFailures("parked", parked)
	r.weir.awaitReady()

	r.delete("inError") // the store has them too
	service.mend()
	r.operate("errors", "retry", "--all")
	r.expectOrder()
}
