package console

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/notify"
	"github.com/weirflow/weir/runtime/store"
)

// A pulse is kept for pulseShare times as long as it took, within these bounds, so
// that any number of open consoles cost the flows a fiftieth of one core.
const (
	pulseShare                  = 50
	shortestPulse, longestPulse = 2 * time.Second, 30 * time.Second
	pulseTimeout                = 5 * time.Second

	maxGroups = 1000
	// recently is how long a handled error stays on the overview.
	recently = 24 * time.Hour
)

// pulse is all that the overview needs of the broker and the store. It is not changed once taken.
type pulse struct {
	taken time.Time
	// depths lacks the queues that could not be counted.
	depths           map[*dsl.Queue]int
	waiting, handled []store.ErrorGroup
	pauses           map[string]store.Pause
	watches          []*notify.Watch
	lastRuns         map[*dsl.Flow]store.Run
	brokerErr        error
	storeErr         error
}

type pulseCache struct {
	mu      sync.Mutex
	last    *pulse
	until   time.Time
	expired atomic.Bool
}

// expire makes the next page show the effect of a change.
func (p *pulseCache) expire() { p.expired.Store(true) }

// currentPulse is shared by all viewers, and taken only while someone looks.
func (c *Console) currentPulse(ctx context.Context) *pulse {
	cache := &c.pulse
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.expired.Swap(false) || time.Now().After(cache.until) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pulseTimeout)
		defer cancel()
		cache.last = c.takePulse(ctx)
		cache.until = time.Now().Add(min(max(time.Since(cache.last.taken)*pulseShare, shortestPulse), longestPulse))
	}
	return cache.last
}

func (c *Console) takePulse(ctx context.Context) *pulse {
	p := &pulse{taken: time.Now(), lastRuns: map[*dsl.Flow]store.Run{}}
	var counting sync.WaitGroup
	counting.Go(func() { p.depths, p.brokerErr = c.depths(ctx) })
	p.storeErr = c.readStore(ctx, p)
	counting.Wait()
	return p
}

// depths leaves out the error queues that are not drawn: the store counts what waits in them.
func (c *Console) depths(ctx context.Context) (map[*dsl.Queue]int, error) {
	const atOnce = 4
	var mu sync.Mutex
	depths := map[*dsl.Queue]int{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, d := range c.diagrams {
		for _, box := range d.boxes {
			if box.queue == nil {
				continue
			}
			group.Go(func() error {
				depth, err := c.Broker.Depth(ctx, box.queue.Name)
				if errors.Is(err, broker.ErrNoQueue) {
					return nil
				}
				mu.Lock()
				defer mu.Unlock()
				if err == nil {
					depths[box.queue] = depth
				}
				return err
			})
		}
	}
	return depths, group.Wait()
}

func (c *Console) readStore(ctx context.Context, p *pulse) (err error) {
	if p.pauses, err = c.Store.Pauses(ctx); err != nil {
		return err
	}
	if p.waiting, err = c.Store.ErrorGroups(ctx, store.ErrorFilter{Statuses: store.Waiting}, maxGroups); err != nil {
		return err
	}
	causesFirst(p.waiting)
	handled := store.ErrorFilter{Statuses: []store.Status{store.Handled}, Since: p.taken.Add(-recently)}
	if p.handled, err = c.Store.ErrorGroups(ctx, handled, maxGroups); err != nil {
		return err
	}
	for _, flow := range job.Jobs(c.Plan) {
		runs, err := c.jobs.Runs(ctx, flow, 0, 1)
		if err != nil {
			return err
		}
		for _, run := range runs {
			p.lastRuns[flow] = run
		}
	}
	p.watches, err = c.notify.Watches(ctx)
	return err
}

// rates counts each flow's trips in this process, for each of the last 60 seconds.
type rates map[*dsl.Flow]*meter

type meter struct {
	mu      sync.Mutex
	seconds [60]struct {
		unix  int64
		trips int
	}
}

func newRates(plan *dsl.Plan) rates {
	r := rates{}
	for _, flow := range plan.Flows {
		r[flow] = new(meter)
	}
	return r
}

// CountTrip must hear of every settled message, for the rates.
func (c *Console) CountTrip(flow *dsl.Flow, trip *store.Trip) {
	m, ended := c.rates[flow], trip.Started.Add(trip.Took).Unix()
	if m == nil || ended < 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	second := &m.seconds[ended%int64(len(m.seconds))]
	if second.unix != ended {
		second.unix, second.trips = ended, 0
	}
	second.trips++
}

func (m *meter) lastMinute() (trips int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	since := time.Now().Unix() - int64(len(m.seconds))
	for _, second := range m.seconds {
		if second.unix > since {
			trips += second.trips
		}
	}
	return trips
}
