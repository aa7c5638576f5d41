package job_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

type clock struct {
	eval.RealWorld
	now time.Time
}

func (c *clock) Now() time.Time { return c.now }

// fired moves a clock on by steps, and lists when a flow's schedule ran it.
func (s *site) fired(flow, from string, step time.Duration, steps int) (times []string) {
	c := &clock{now: must(time.Parse(time.RFC3339, from))}
	s.jobs.Edges.World = c
	for range steps {
		if must(s.jobs.Due(s.t.Context(), must(s.Plan.Flow(flow)))) != nil {
			times = append(times, c.now.Format("15:04"))
		}
		c.now = c.now.Add(step)
	}
	return times
}

const scheduled = `
flow "at" {
  for_each = { repeated = "30 1 * * *", skipped = "30 2 * * *", often = "*/30 * * * *", strict = "*/30 * * * *" }
  schedule {
    cron     = each.value
    zone     = "America/New_York"
    catch_up = each.key != "strict"
  }
  map { body = 1 }
}`

func TestSchedulesAcrossDaylightSavingAndDowntime(t *testing.T) {
	s := newSite(t, scheduled)
	equal(t, s.fired("at.repeated", "2026-11-01T04:00:00Z", 15*time.Minute, 20), []string{"05:30"})
	equal(t, s.fired("at.skipped", "2026-03-08T05:00:00Z", 15*time.Minute, 20), []string{"07:00"})
	equal(t, s.fired("at.often", "2026-11-01T05:15:00Z", 15*time.Minute, 8), []string{"05:30", "06:00", "06:30", "07:00"})

	equal(t, s.fired("at.often", "2026-11-05T12:10:00Z", 10*time.Minute, 3), []string{"12:10", "12:30"})
	s.fired("at.strict", "2026-11-01T00:00:00Z", 0, 1)
	equal(t, s.fired("at.strict", "2026-11-05T12:10:00Z", 10*time.Minute, 3), []string{"12:30"})
}

func TestAPausedScheduleWaitsAndThenCatchesUp(t *testing.T) {
	s := newSite(t, scheduled)
	s.fired("at.often", "2026-01-01T00:10:00Z", 0, 1)
	must(s.Store.Pause(t.Context(), "at.often", "test"))
	equal(t, s.fired("at.often", "2026-01-01T00:30:00Z", 30*time.Minute, 3), nil)
	must(s.Store.Resume(t.Context(), "at.often", "test"))
	equal(t, s.fired("at.often", "2026-01-01T01:40:00Z", 10*time.Minute, 3), []string{"01:40", "02:00"})
}

func TestReplicasMakeOneRunOfATime(t *testing.T) {
	each(t, scheduled, func(t *testing.T, s *site) {
		s.fired("at.often", "2026-01-01T00:10:00Z", 0, 1)
		var runs atomic.Int32
		var replicas sync.WaitGroup
		for range 4 {
			replica := open(t, s.dir, s.url, scheduled)
			replica.jobs.Edges.World = &clock{now: time.Date(2026, 1, 1, 0, 30, 0, 0, time.UTC)}
			replicas.Go(func() {
				run, err := replica.jobs.Due(t.Context(), must(replica.Plan.Flow("at.often")))
				if run != nil {
					runs.Add(1)
				} else if err != nil && !errors.Is(err, job.ErrRunning) {
					t.Error(err)
				}
			})
		}
		replicas.Wait()
		equal(t, runs.Load(), 1)
	})
}

func TestRunsNeverOverlapAndAStoppedOneIsResumed(t *testing.T) {
	each(t, "flow \"f\" {\n schedule { cron = \"@yearly\" }\n publish { queue = queue.out }\n}", func(t *testing.T, s *site) {
		ctx, stop := context.WithCancel(t.Context())
		request := s.request("f")
		request.By = "schedule"
		stuck := s.Jobs()
		stuck.Publish = func(ctx context.Context, _ ...broker.Outgoing) error {
			_, err := s.jobs.Start(ctx, request)
			equal(t, errors.Is(err, job.ErrRunning), true)
			equal(t, must(s.jobs.Runs(ctx, request.Flow, 0, 0))[0].Status, store.RunRunning)
			stop()
			return ctx.Err()
		}
		s.ends(must(stuck.Start(ctx, request)), store.RunInterrupted)
		equal(t, s.ends(must(s.jobs.Due(t.Context(), request.Flow)), store.RunComplete).Attempt, 2)
		equal(t, s.published(), []string{"null"})
	})
}

func TestWithoutCheckpointsADoubtfulCommitStopsTheResume(t *testing.T) {
	s := newSite(t, `
connection "sql" "bare" {
  url         = var.database
  checkpoints = false
}
flow "f" {
  sql {
    connection = connection.bare
    statement  = "insert into t values (1)"
  }
  publish { queue = queue.out }
}`)
	s.exec("create table t (id integer)")
	cut := s.Jobs()
	cut.Publish = func(context.Context, ...broker.Outgoing) error { return broker.ErrMismatch }
	request := s.request("f")
	s.ends(must(cut.Start(t.Context(), request)), store.RunInterrupted)
	_, err := s.jobs.Resume(t.Context(), request)
	contains(t, err.Error(), "cannot tell whether it did", "--committed")
	request.Committed = []int{0}
	s.ends(must(s.jobs.Resume(t.Context(), request)), store.RunComplete)
	equal(t, s.query("select name from sqlite_schema")+s.query("select id from t"), "t1")
	equal(t, len(s.published()), 1)
}

func TestBadRecordsAreInTheStoreBeforeTheirCheckpointCommits(t *testing.T) {
	s := newSite(t, copyRows)
	s.numbers("2")
	s.exec("create table copied (id integer)")
	var afterCommit []string
	cut := s.Jobs()
	cut.Publish = func(ctx context.Context, _ ...broker.Outgoing) error {
		afterCommit = s.failures(&must(s.Store.Runs(ctx, store.RunFilter{}))[0])
		return broker.ErrMismatch
	}
	s.ends(must(cut.Start(t.Context(), s.request("copy", "bad=1", "max_errors=1"))), store.RunInterrupted)
	equal(t, s.query("select id from copied"), "2")
	contains(t, strings.Join(afterCommit, ""), "id=1: ")
}

func TestParamsAreKeptAndJobsStartOthers(t *testing.T) {
	s := newSite(t, `
flow "first" {
  param "size" {
    type    = number
    default = 1
    keep    = true
    validation {
      condition     = param.size < 10
      error_message = "too big"
    }
  }
  param "once" { default = "-" }
  start {
    flow   = flow.second
    params = { text = "${param.size}${param.once}" }
  }
  fail { when = param.once == "fail" }
}
flow "second" {
  param "text" {}
  publish {
    queue  = queue.out
    format = "text"
    body   = param.text
  }
}`)
	_, err := s.jobs.Start(t.Context(), s.request("first", "size=10"))
	contains(t, err.Error(), "for the param size: too big")
	s.run(store.RunFailed, "first", "once=fail")
	for _, params := range [][]string{{"size=5", "once=x"}, nil, {"size="}} {
		must(0, s.jobs.Followers(t.Context(), s.run(store.RunComplete, "first", params...), func(_ *dsl.Flow, run *store.Run) {
			equal(t, run.StartedBy, "flow first")
		}))
	}
	equal(t, s.published(), []string{"5x", "5-", "1-"})
	equal(t, must(s.jobs.Due(t.Context(), must(s.Plan.Flow("second")))), nil)
}

func TestAWatchTakesEachCompleteFileOnce(t *testing.T) {
	s := newSite(t, `
flow "w" {
  watch {
    connection = connection.files
    glob       = "*.txt"
    marker     = ".ok"
    every      = "1ms"
    settle     = "0s"
    done       = file.name == "a.txt" ? "a.done" : null
  }
  for_each {
    records {
      connection = connection.files
      file       = file.name
      format     = "text"
    }
    fail { when = item == "bad" }
    publish { queue = queue.out }
  }
}`)
	for name, content := range map[string]string{"a.txt": "a", "b.txt": "bad", "c.txt": "c", "d.txt": "half"} {
		if put(s.dir, "files/"+name, content); name != "d.txt" {
			put(s.dir, "files/"+name+".ok", "")
		}
	}
	put(s.dir, "files/d.txt.ok", "") // left by an earlier file of that name
	must(0, os.Chtimes(filepath.Join(s.dir, "files", "d.txt.ok"), time.Time{}, time.Now().Add(-time.Hour)))
	serveUntil := func(runs int) {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		var serving sync.WaitGroup
		serving.Go(func() { must(0, s.jobs.Serve(ctx)) })
		must(0, store.Poll(ctx, func() (bool, error) {
			complete, err := s.Store.Runs(ctx, store.RunFilter{Status: store.RunComplete})
			return len(complete) == runs, err
		}))
		stop()
		serving.Wait()
	}
	serveUntil(2)
	put(s.dir, "files/d.txt", "d")
	put(s.dir, "files/d.txt.ok", "")
	serveUntil(3)
	put(s.dir, "files/b.txt", "b")
	request := s.request("w")
	request.Number = 2
	s.ends(must(s.jobs.Resume(t.Context(), request)), store.RunComplete)
	equal(t, s.published(), []string{"a", "c", "d", "b"})
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.files())), func(name string) bool { return strings.HasSuffix(name, ".ok") })
	equal(t, names, []string{"a.done", "b.txt", "c.txt", "d.txt"})
}
