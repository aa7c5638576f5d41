package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

// maxBatches is how many commits may await their confirms. A few keep the broker
// busy, and whatever is decided meanwhile gathers into the next.
const maxBatches = 3

// A flow's trouble is over when a new stint has settled a message, or has had
// nothing to fail at for this long. Reaching the broker again proves too little.
const (
	recoveryTime = 500 * time.Millisecond
	// A flow in an outage may have no message to probe with, if another replica consumes.
	outageRecoveryTime = 5 * time.Second
)

// committer sends what a stint's tickets staged, in the order they were decided.
type committer struct {
	*stint
	session broker.Session
	sent    []batch
	// recovering ticks until the trouble that ended an earlier stint is over.
	recovering <-chan time.Time
}

type batch struct {
	tickets []*ticket
	result  <-chan broker.Result
}

// run commits until handled is closed and nothing is left.
func (c *committer) run(handled <-chan struct{}) error {
	if c.outage.Load() != nil {
		c.recovering = time.Tick(outageRecoveryTime)
	} else if c.state() == Waiting {
		c.recovering = time.Tick(recoveryTime)
	}
	for {
		if len(c.sent) < maxBatches {
			if ready := c.window.take(); len(ready) > 0 {
				c.sent = append(c.sent, c.send(ready))
			}
		}
		var oldest <-chan broker.Result
		if len(c.sent) > 0 {
			oldest = c.sent[0].result
		} else if handled == nil {
			return nil
		}
		select {
		case <-c.window.decided:
		case <-c.recovering:
			if c.unsettled.Load() == 0 || len(c.sent) == 0 && c.outage.Load() == nil {
				c.recovered()
			}
		case <-handled:
			handled = nil
		case <-c.ctx.Done():
			return nil
		case result := <-oldest:
			tickets := c.sent[0].tickets
			c.sent[0], c.sent = batch{}, c.sent[1:]
			c.settle(tickets[:result.Settled])
			if result.Err == nil {
				continue
			}
			if goOn, err := c.mend(tickets[result.Settled:], result.Err); !goOn {
				return err
			}
		}
	}
}

func (c *committer) recovered() {
	c.recovering = nil
	c.report(c.ctx, nil)
}

func (c *committer) send(tickets []*ticket) batch {
	work := make([]broker.Work, len(tickets))
	for i, t := range tickets {
		work[i] = t.work()
	}
	return batch{tickets, c.session.Commit(work)}
}

func (c *committer) await(b batch) broker.Result {
	select {
	case result := <-b.result:
		return result
	case <-c.ctx.Done():
		return broker.Result{Err: c.ctx.Err()}
	}
}

func (c *committer) settle(tickets []*ticket) {
	for _, t := range tickets {
		c.pending.settle(t.outcome.State)
		if t.retryOf != "" {
			c.retries.Delete(t.retryOf)
		}
		if t.alarm != nil && t.parkedAs == nil {
			continue
		}
		outcome := string(t.outcome.Status)
		if t.parkedAs != nil {
			outcome = string(t.parkedAs.Status)
			c.window.withHolds(func(h *holds) {
				for i := range t.evicted {
					h.markStored(t.evicted[i].ID)
				}
				h.markStored(t.parkedAs.ID)
			})
		} else if len(t.outcome.Outputs) > 0 && c.refused.Load() {
			c.refused.Store(false)
		}
		if t.retryOf != "" || t.blocker != "" {
			signal(c.released)
		}
		for _, kept := range t.outcome.Evicted {
			c.engine.noteTrip(c.flow, &kept.Message, t.started, &executor.Outcome{Identity: kept.Identity, Error: t.outcome.Error}, outcome, c.consume.Audit)
		}
		c.engine.noteTrip(c.flow, &t.message, t.started, &t.outcome, outcome, c.consume.Audit)
	}
	c.unsettled.Add(-int64(len(tickets)))
	if c.recovering != nil && len(tickets) > 0 && c.outage.Load() == nil {
		c.recovered()
	}
	if c.wary && c.outage.Load() == nil && !c.refused.Load() {
		c.drain() // the next stint takes a full window again
	}
}

// mend deals with a commit that failed. After a refusal, it sends everything from
// the refused ticket on again, one at a time until the broker takes one. It
// reports whether the stint can go on.
func (c *committer) mend(tickets []*ticket, err error) (bool, error) {
	refusal, refused := errors.AsType[*broker.Refusal](err)
	if !refused {
		return false, err
	}
	for _, skipped := range c.sent {
		// Were the session resumed with one still under way, that would overtake the refused ticket.
		if err := c.await(skipped).Err; !errors.Is(err, broker.ErrSkipped) {
			return false, err
		}
		tickets = append(tickets, skipped.tickets...)
	}
	c.sent = nil
	for len(tickets) > 0 {
		gaveUp, err := c.insist(tickets[0], refusal)
		if errors.Is(err, errDraining) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		c.settle(tickets[:1])
		if tickets, refusal = tickets[1:], nil; !gaveUp {
			break
		}
		// Later tickets were decided as if this one had gone through.
		if c.isKeyed() || c.flow.Effects&block.Remembers != 0 {
			c.refused.Store(true)
			return false, nil
		}
	}
	if len(tickets) > 0 {
		c.sent = append(c.sent, c.send(tickets))
	}
	return true, nil
}

// insist commits one ticket, by its flow's policy. refusal is the answer to the
// first attempt, or nil if that is still to come. It reports whether it gave up
// on what the ticket staged, and settled it as an error instead.
func (c *committer) insist(t *ticket, refusal *broker.Refusal) (gaveUp bool, err error) {
	retry := c.flow.Policy.Retries()
	defer func() {
		if err == nil && c.outage.Load() == nil {
			c.report(c.ctx, nil)
		}
	}()
	for attempt := 1; ; attempt++ {
		if refusal == nil {
			c.session.Resume()
			var refused bool
			result := c.await(c.send([]*ticket{t}))
			if refusal, refused = errors.AsType[*broker.Refusal](result.Err); !refused {
				return gaveUp, result.Err
			}
		}
		c.report(c.ctx, refusal)
		if refusal.Unroutable { // for the next message, if this one has no attempt left
			if err := c.engine.Broker.Declare(c.open, c.engine.queues); errors.Is(err, broker.ErrMismatch) {
				return gaveUp, err
			}
		}
		if t.parkedAs == nil && attempt >= retry.Attempts {
			if err := c.giveUp(t, refusal, attempt); err != nil {
				return gaveUp, err
			}
			gaveUp, attempt, refusal = true, 0, nil
			continue
		}
		wait := retry.Wait(attempt)
		if t.parkedAs != nil { // with nowhere to park it, it stays on its queue
			wait = min(max(wait, firstDelay), longestDelay)
		}
		if err := c.rest(wait); err != nil {
			return gaveUp, err
		}
		refusal = nil
	}
}

// giveUp makes a refusal the error of the ticket's message.
func (c *committer) giveUp(t *ticket, refusal *broker.Refusal, attempts int) error {
	failure := RefusalError(refusal).Locate(diag.At(c.flow.Range))
	failure.Attempts = attempts
	if t.outcome.Status == executor.Handled { // the policy's own reply was refused
		t.outcome = executor.Outcome{
			Status: executor.Failed, Identity: t.outcome.Identity,
			Error: t.outcome.Error.With("policy_error", value.Text(failure.Error())),
		}
	} else {
		t.outcome = executor.Fail(c.ctx, c.engine.Edges(), t.input(executor.Alone{Context: c.open}), failure)
	}
	if t.outcome.Status == executor.Interrupted {
		return fmt.Errorf("%w: %s", errDraining, t.outcome.Reason)
	}
	t.park()
	return nil
}

// RefusalError is the technical error of a message whose output the broker refused.
func RefusalError(refusal *broker.Refusal) *value.Error {
	code := "refused"
	if refusal.Unroutable {
		code = "unroutable"
	}
	failure := value.Error{Class: value.Technical, Code: code, Message: refusal.Error(), QuotesNothing: true}
	return failure.With("queue", value.Text(refusal.Queue))
}
