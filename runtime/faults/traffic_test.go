//go:build servers

package faults

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

// keys is how many order keys the messages have among them.
const keys = 16

func (r *rig) tally() Tally {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.audit.Tally()
}

func (r *rig) has(n int) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.audit.Has(n)
}

// send puts the next count messages in the queue "in", and gives the number of the first.
func (r *rig) send(count int) (first int) {
	r.t.Helper()
	first = r.startSending(count)
	r.finishSending()
	return first
}

func (r *rig) finishSending() {
	r.t.Helper()
	if r.sent != nil {
		must(r.t, <-r.sent)
		r.sent = nil
	}
}

// startSending goes on through faults of the broker. What it then sends twice arrives as duplicates.
func (r *rig) startSending(count int) (first int) {
	const batch = 500
	r.finishSending()
	r.mutex.Lock()
	first = r.audit.Send(count)
	r.mutex.Unlock()
	ended := make(chan error, 1)
	r.background.Go(func() {
		ctx, cancel := context.WithTimeout(r.t.Context(), 2*patience)
		defer cancel()
		var err error
		for from := first; from < first+count && err == nil; from += batch {
			messages := numbered(from, min(from+batch, first+count))
			for err = r.peer.Publish(ctx, messages...); err != nil && ctx.Err() == nil; err = r.peer.Publish(ctx, messages...) {
				time.Sleep(pollInterval)
			}
		}
		ended <- err
	})
	r.sent = ended
	return first
}

func numbered(from, to int) (messages []broker.Outgoing) {
	for n := from; n < to; n++ {
		body := fmt.Appendf(nil, `{"n":%d,"key":"k%d"}`, n, n%keys)
		messages = append(messages, broker.Outgoing{Queue: "in", Message: broker.Message{ID: fmt.Sprint("m", n), Body: body}})
	}
	return messages
}

// receive audits the queue "out" until stop is called, or the test ends.
func (r *rig) receive() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan struct{})
	r.background.Go(func() {
		defer close(ended)
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			if session, err := r.peer.Consume(ctx, "out", broker.ConsumeOptions{}); err == nil {
				r.receiveOn(ctx, session)
			}
		}
	})
	return func() {
		cancel()
		<-ended
	}
}

func (r *rig) receiveOn(ctx context.Context, session broker.Session) {
	defer session.Close()
	defer context.AfterFunc(ctx, session.Stop)()
	var work []broker.Work
	for delivery := range session.Deliveries() {
		r.mutex.Lock()
		r.audit.Arrive(numberIn(delivery.Body), delivery.ID)
		r.mutex.Unlock()
		if work = append(work, broker.Work{Input: delivery}); len(session.Deliveries()) == 0 {
			<-session.Commit(work)
			work = nil
		}
	}
}

// numberIn is negative unless the body is exactly what the flows make.
func numberIn(body []byte) int {
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(string(body), `{"number":`), "}"))
	if err != nil {
		return -1
	}
	return n
}

// catchUp waits for all that was sent, and then for one more of each key, which
// come behind any repeats.
func (r *rig) catchUp() {
	r.t.Helper()
	r.awaitAll()
	r.send(keys)
	r.awaitAll()
}

func (r *rig) awaitAll() {
	r.t.Helper()
	for lost := r.tally().Lost; lost > 0; lost = r.tally().Lost {
		r.eventually("more messages arrive", func() bool { return r.tally().Lost < lost })
	}
}

func (r *rig) depth(queue string) int {
	depth, err := r.peer.Depth(r.t.Context(), queue)
	if err != nil {
		return -1
	}
	return depth
}
