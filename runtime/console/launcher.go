package console

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

// beginning starts or resumes a run, and returns when it has ended.
type beginning func(context.Context, job.Request) (*store.Run, error)

// launcher runs jobs beyond the requests that start them, for as long as weir runs.
type launcher struct {
	work     chan func(context.Context)
	progress sync.Map // of each *dsl.Flow that is running, its *job.Progress
}

func newLauncher() *launcher { return &launcher{work: make(chan func(context.Context))} }

func (l *launcher) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case work := <-l.work:
			running.Go(func() { work(ctx) })
		case <-ctx.Done():
			return
		}
	}
}

// launch returns the run's number once it has begun, or the reason why it did not.
func (l *launcher) launch(ctx context.Context, log *slog.Logger, begin beginning, request job.Request) (int, error) {
	const patience, poll = 2 * time.Second, 10 * time.Millisecond
	request.Progress = new(job.Progress)
	ended := make(chan error, 1)
	work := func(ctx context.Context) {
		if _, running := l.progress.LoadOrStore(request.Flow, request.Progress); !running {
			defer l.progress.Delete(request.Flow)
		}
		run, err := begin(ctx, request)
		if ended <- err; err == nil {
			log.Info("the run has ended", "flow", request.Flow.Name, "run", run.Number, "status", run.Status, "done", run.Done, "failed", run.Failed)
		} else if request.Progress.Run.Load() != 0 {
			log.Error("the end of the run was not recorded", "flow", request.Flow.Name, "error", err)
		}
	}
	select {
	case l.work <- work:
	case <-time.After(patience):
		return 0, errors.New("weir is starting or stopping, and cannot run a job now")
	}
	for request.Progress.Run.Load() == 0 {
		select {
		case err := <-ended:
			return int(request.Progress.Run.Load()), err
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(poll):
		}
	}
	return int(request.Progress.Run.Load()), nil
}

func (l *launcher) progressOf(flow *dsl.Flow) *job.Progress {
	stored, _ := l.progress.Load(flow)
	progress, _ := stored.(*job.Progress)
	return progress
}
