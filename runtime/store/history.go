package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
)

// Trip is one message's way through one flow.
type Trip struct {
	Flow       string
	BusinessID string
	MessageID  string
	Event      string // a free label, by which trips are counted
	Outcome    string
	Code       string // of the error, if there was one
	Started    time.Time
	Took       time.Duration
	// In and Out are nil unless the flow is audited. Out has a body for each
	// message that was published.
	In  []byte
	Out [][]byte

	// Published and Failure are for those who hear of a trip as it ends. The history keeps neither.
	Published []broker.Outgoing
	Failure   *value.Error
}

func (t *Trip) audited() bool { return t.In != nil || len(t.Out) > 0 }

// HistoryOptions bound a history. Each has a default.
type HistoryOptions struct {
	// Retention is how long trips are kept: 7 days.
	Retention time.Duration
	// MaxTrips is how many are kept, of all flows together: 10 million.
	MaxTrips int
	// MaxBytes bounds what waits in memory, beyond which trips are dropped: 16 MB.
	MaxBytes int
	// Interval is the longest that a trip waits to be written: 1 second.
	Interval time.Duration
	// Logger hears when writing fails, and when it works again.
	Logger *slog.Logger
}

// A row for each trip would cost more than the trip did, so a flow's trips are
// packed into one row. A pack that is still small when written is written again
// as it grows: a quiet flow must not make a row for each trip either.
const (
	maxPackTrips   = 2048
	maxPackBytes   = 1 << 20
	smallPackBytes = 16 << 10
	maxPackAge     = time.Hour

	historyTimeout = 10 * time.Second
	pruneInterval  = time.Minute
)

type pack struct {
	id, flow         string
	opened           time.Time
	earliest, latest int64
	trips            int
	written          int // how many of the trips the store has
	audited          bool
	counts           map[tally]int
	hashes           []byte
	data             encoder
}

type tally struct{ event, outcome string }

// History writes trips in the background. It is safe for concurrent use.
type History struct {
	store   *Store
	options HistoryOptions
	dropped atomic.Int64
	wake    chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}

	flushing sync.Mutex

	mu      sync.Mutex
	open    map[string]*pack // by flow
	closed  []*pack
	waiting int // bytes not yet written
}

// History starts a writer of trips, which also deletes those past their retention.
func (s *Store) History(options HistoryOptions) *History {
	options.Retention = cmp.Or(options.Retention, 7*24*time.Hour)
	options.MaxTrips = cmp.Or(options.MaxTrips, 10_000_000)
	options.MaxBytes = cmp.Or(options.MaxBytes, 16<<20)
	options.Interval = cmp.Or(options.Interval, time.Second)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(context.Background())
	h := &History{
		store: s, options: options, open: map[string]*pack{},
		wake: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{}),
	}
	go h.run(ctx)
	return h
}

// Record copies a trip, and never waits for the store.
func (h *History) Record(t Trip) {
	t.Started = orNow(t.Started)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting >= h.options.MaxBytes {
		h.dropped.Add(1)
		return
	}
	p := h.open[t.Flow]
	if p == nil {
		started := t.Started.UnixMicro()
		p = &pack{id: NewID(), flow: t.Flow, opened: time.Now(), earliest: started, latest: started, counts: map[tally]int{}}
		h.open[t.Flow] = p
	}
	size := len(p.data)
	p.add(&t)
	h.waiting += len(p.data) - size
	if p.trips == maxPackTrips || len(p.data) >= maxPackBytes {
		h.closePack(p)
	}
	if h.waiting >= h.options.MaxBytes/4 {
		select {
		case h.wake <- struct{}{}:
		default:
		}
	}
}

func (h *History) closePack(p *pack) {
	delete(h.open, p.flow)
	h.closed = append(h.closed, p)
}

func (p *pack) add(t *Trip) {
	started := t.Started.UnixMicro()
	p.earliest, p.latest = min(p.earliest, started), max(p.latest, started)
	p.trips++
	p.audited = p.audited || t.audited()
	key := tally{t.Event, t.Outcome}
	if _, counted := p.counts[key]; !counted {
		key = tally{strings.Clone(t.Event), strings.Clone(t.Outcome)} // not to keep a whole message alive
	}
	p.counts[key]++
	p.hashes = appendHash(p.hashes, t.BusinessID)
	p.data.trip(t)
}

func appendHash(hashes []byte, businessID string) []byte {
	return binary.LittleEndian.AppendUint32(hashes, crc32.ChecksumIEEE([]byte(businessID)))
}

// row is the pack as it is now. Later trips only append, so it stays valid.
func (p *pack) row() []any {
	var counts encoder
	for key, n := range p.counts {
		counts.text(key.event, key.outcome)
		counts.count(n)
	}
	return []any{p.id, p.flow, p.earliest, p.latest, p.trips, p.audited, []byte(counts), p.hashes, []byte(p.data)}
}

// Dropped counts the trips that found no room while the store was down or slow.
func (h *History) Dropped() int64 { return h.dropped.Load() }

// Flush writes what has been recorded. What it cannot write waits for the next time.
func (h *History) Flush(ctx context.Context) error {
	h.flushing.Lock()
	defer h.flushing.Unlock()

	h.mu.Lock()
	var rows [][]any
	growing := map[*pack]int{}
	for _, p := range h.open {
		switch {
		case len(p.data) >= smallPackBytes || time.Since(p.opened) >= maxPackAge:
			h.closePack(p)
		case p.written < p.trips:
			growing[p] = p.trips
			rows = append(rows, p.row())
		}
	}
	for _, p := range h.closed {
		if p.written < p.trips {
			rows = append(rows, p.row())
		}
	}
	closed, waiting := len(h.closed), h.waiting
	h.mu.Unlock()

	if len(rows) > 0 {
		err := h.store.Write(ctx, func(tx *Tx) error {
			return tx.Insert(ctx, `INSERT INTO weir_trips (id, flow, earliest, latest, trips, audited, counts, hashes, data) VALUES {rows}
				ON CONFLICT (id) DO UPDATE SET earliest = excluded.earliest, latest = excluded.latest, trips = excluded.trips,
				audited = excluded.audited, counts = excluded.counts, hashes = excluded.hashes, data = excluded.data`, rows)
		})
		if err != nil {
			return err
		}
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	for p, trips := range growing {
		p.written = trips
	}
	h.closed = slices.Delete(h.closed, 0, closed)
	h.waiting -= waiting
	return nil
}

func (h *History) run(ctx context.Context) {
	defer close(h.stopped)
	ticker := time.NewTicker(h.options.Interval)
	defer ticker.Stop()
	var pruned time.Time
	wake := h.wake // nil while the store fails, so that a full buffer does not hammer it
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
		attempt, cancel := context.WithTimeout(ctx, historyTimeout)
		err := h.Flush(attempt)
		if err == nil && time.Since(pruned) >= pruneInterval {
			pruned = time.Now()
			err = h.store.PruneTrips(attempt, pruned.Add(-h.options.Retention), h.options.MaxTrips)
		}
		cancel()
		switch {
		case err != nil && wake != nil && ctx.Err() == nil:
			h.options.Logger.Warn("the history of trips cannot be written", "error", err)
			wake = nil
		case err == nil && wake == nil:
			h.options.Logger.Info("the history of trips is being written again", "dropped", h.Dropped())
			wake = h.wake
		}
	}
}

// Close writes what is left, and gives up on that after ten seconds.
func (h *History) Close() error {
	h.stop()
	<-h.stopped
	ctx, cancel := context.WithTimeout(context.Background(), historyTimeout)
	defer cancel()
	return h.Flush(ctx)
}
