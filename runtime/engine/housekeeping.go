package engine

import (
	"context"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
)

// How often the engine looks for what operators and other replicas have done.
const (
	pollInterval       = time.Second
	errorQueueInterval = 5 * time.Second
	expiryInterval     = 10 * time.Minute
)

// keepHouse does the chores beside the flows until ctx ends.
func (e *Engine) keepHouse(ctx context.Context) {
	var chores sync.WaitGroup
	every := func(interval time.Duration, chore func()) {
		chores.Go(func() {
			for sleep(ctx, interval) {
				chore()
			}
		})
	}
	every(pollInterval, func() { e.troubles.report(ctx, storeSubject, e.pollStore(ctx)) })
	every(pollInterval, func() { e.troubles.report(ctx, brokerSubject, e.Broker.Health()) })
	every(pollInterval, e.tables.reloadFiles)
	every(pollInterval, func() { _ = e.tables.forgetMended(ctx) }) // the next round goes on
	every(errorQueueInterval, func() { e.tidyErrorQueues(ctx) })
	every(expiryInterval, func() { _, _ = e.Store.SweepState(ctx) }) // expired keys read as absent meanwhile
	var lapsed lapses
	every(expiryInterval, func() { lapsed, _ = e.withdrawLapsed(ctx, lapsed, time.Now()) })
	chores.Wait()
}

func (e *Engine) pollStore(ctx context.Context) error {
	const patience = 10 * time.Second // a store that hangs is away too
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := e.readPauses(ctx); err != nil {
		return err
	}
	if err := e.SyncDVMs(ctx); err != nil {
		return err
	}
	return e.tables.flushMisses(ctx)
}

func (e *Engine) readPauses(ctx context.Context) error {
	pauses, err := e.Store.Pauses(ctx)
	if err != nil {
		return err
	}
	for _, c := range e.consumers {
		_, paused := pauses[c.flow.Path]
		c.setPaused(ctx, paused)
	}
	return nil
}

// isTended is true of an error queue, unless the site declares it: that may be consumed like any other.
func isTended(queue *dsl.Queue) bool { return queue.ErrorsOf != nil && queue.Errors == nil }

// tidyErrorQueues removes the messages that were retried or discarded, and records
// those that others put there. A failure is mended by the next round.
func (e *Engine) tidyErrorQueues(ctx context.Context) {
	for _, queue := range e.Plan.Queues {
		if !isTended(queue) {
			continue
		}
		err := e.Desk.Sweep(ctx, queue.Name)
		if err == nil {
			_, err = e.Desk.Adopt(ctx, queue.Name)
		}
		if err != nil {
			e.Log.Debug("could not tidy an error queue", "queue", queue.Name, "cause", err)
			return
		}
	}
}
