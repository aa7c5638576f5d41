package notify

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/store"
)

const (
	leaseName = "notify"
	// leaseTime is the longest that mails wait for a replica that has died.
	leaseTime    = 15 * time.Second
	pollInterval = time.Second
	// finishTime is how long a stop waits for a mail under way. It is well within the lease.
	finishTime = 5 * time.Second
	notePage   = 500
)

// Service sends a site's notifications and purges its errors. Of all the replicas
// that run one, only one works at a time.
type Service struct {
	*Desk
	log *slog.Logger
	now func() time.Time
}

// NewService returns the service of a site.
func NewService(plan *dsl.Plan, s *store.Store, log *slog.Logger) *Service {
	return &Service{Desk: NewDesk(plan, s), log: log, now: time.Now}
}

// Run works until ctx ends. It outlasts a store or a mail server that is away.
func (s *Service) Run(ctx context.Context) {
	s.repeat(ctx, "take over notifications", func(ctx context.Context) error {
		if taken, err := s.store.Leased(ctx, leaseName); taken || err != nil {
			return err
		}
		return s.store.WithLease(ctx, leaseName, leaseTime, func(ctx context.Context) error {
			s.lead(ctx)
			return nil
		})
	})
}

// lead gives each notification a goroutine, so that one mail server that hangs holds up no other.
func (s *Service) lead(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { s.repeat(ctx, "read new errors", s.note) })
	chores.Go(func() { s.repeat(ctx, "purge errors", (&purger{Service: s}).round) })
	for _, n := range s.notifications {
		chores.Go(func() { s.repeat(ctx, "notify for "+n.Path, s.newSender(n).round) })
	}
	chores.Wait()
}

// repeat does a chore until ctx ends, and logs a run of failures once.
func (s *Service) repeat(ctx context.Context, what string, chore func(context.Context) error) {
	for failing := false; ctx.Err() == nil; pause(ctx) {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Warn("cannot "+what+" for now", "cause", err.Error())
		}
		failing = err != nil
	}
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(pollInterval):
	}
}

// finishing outlives a stop for a moment, though not the loss of the lease.
func finishing(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), store.ErrLeaseLost) {
			cancel()
		} else {
			time.AfterFunc(finishTime, cancel)
		}
	})
	return longer, func() { stop(); cancel() }
}

// note adds each new error to the backlog of every watch that covers it.
func (s *Service) note(ctx context.Context) error {
	for {
		from, err := s.store.NotedSeq(ctx)
		if err != nil {
			return err
		}
		page, err := s.store.OldestErrors(ctx, store.ErrorFilter{After: from}, notePage)
		if len(page) == 0 || err != nil {
			return err
		}
		watches, err := s.configured(ctx)
		if err != nil {
			return err
		}
		var untold []store.Untold
		for i := range page {
			e := &page[i]
			flow := s.flowOf(store.ErrorSource{Flow: e.Flow, Queue: e.Queue})
			for _, w := range watches {
				if w.Flow == flow && !e.WasHeld() && slices.Contains(w.Settings.Classes, string(e.Class)) {
					untold = append(untold, store.Untold{Watch: w.Watch, Seq: e.Seq})
				}
			}
		}
		if err := s.store.NoteUntold(ctx, from, page[len(page)-1].Seq, untold, s.now()); err != nil {
			return err
		}
	}
}
