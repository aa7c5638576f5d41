package sitetest

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/trigger"
)

// MaxFollowed bounds the runs of followed flows that one sent message may cause.
const MaxFollowed = 100_000

// Runner runs tests, one at a time.
type Runner struct {
	update bool
	// Coverage is what the tests run so far have reached.
	Coverage *Coverage
	compared map[string]bool
}

// NewRunner returns a Runner. With update, it writes the expected files that are
// missing or differ, instead of failing.
func NewRunner(update bool) *Runner {
	return &Runner{update: update, Coverage: newCoverage(), compared: map[string]bool{}}
}

// Result is how a test ended. It passed if it has no Failures.
type Result struct {
	Case
	Failures hcl.Diagnostics
	// Updated names the files that were written.
	Updated []string
	// Log is what the flows logged.
	Log     string
	Elapsed time.Duration
}

// event is something that came of a test, and that an expectation may claim.
type event struct {
	name    string // as a failure refers to it
	queue   string
	body    *executor.Body
	message value.Value
	failure *value.Error
	parked  bool
	// followed is set if it went on through another flow, and so need not be claimed.
	followed bool
	claimed  bool
}

// run is the work of one test.
type run struct {
	*Runner
	test   *Test
	box    *sandbox.Sandbox
	result Result

	published, raised, dropped, ended []*event
	perQueue                          map[string]int

	answering sync.Mutex
	calls     []int // of each mock
}

func (runner *Runner) newRun(c Case) *run {
	test := c.Test
	r := &run{
		Runner: runner, test: test, box: sandbox.New(c.Plan, test.start), result: Result{Case: c},
		perQueue: map[string]int{}, calls: make([]int, len(test.Mocks)),
	}
	r.box.Edges.StandIn, r.box.Holds = r.standIn, true
	for _, given := range test.Givens {
		given.write.Expires = given.State.Expiry(test.start)
		r.box.State.Write(given.write)
	}
	return r
}

// Sandbox has the test's clock, state and mocks, for any version of its site.
func (t *Test) Sandbox(plan *dsl.Plan) *sandbox.Sandbox {
	return NewRunner(false).newRun(Case{Plan: plan, Test: t}).box
}

// Run runs a test.
func (runner *Runner) Run(ctx context.Context, c Case) Result {
	started, test, r := time.Now(), c.Test, runner.newRun(c)
	defer r.box.Close()
	var log bytes.Buffer
	r.box.Edges.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: withoutTime}))
	runner.Coverage.watch(&r.box.Edges)
	if r.sendAll(ctx) {
		for i := range test.Expects {
			r.meet(&test.Expects[i], test.placeOf("expect", i))
		}
		r.refuseUnexpected()
		r.countCalls()
	}
	r.result.Log, r.result.Elapsed = log.String(), time.Since(started)
	return r.result
}

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}

// sendAll reports whether every run came to an end.
func (r *run) sendAll(ctx context.Context) bool {
	for _, send := range r.test.Sends {
		r.box.Clock.Advance(send.After)
		for _, flow := range append(collectFlows(r.test.Sends), r.test.Follow...) {
			for _, alarm := range r.box.Alarms(ctx, flow) {
				r.record(alarm, r.box.Run(ctx, alarm), false)
			}
		}
		waiting := []executor.Input{send.input}
		for runs := 0; len(waiting) > 0; runs++ {
			if runs > MaxFollowed {
				r.failf(r.test.Range, "Endless test", "The followed flows were still passing messages on after %d runs.", MaxFollowed)
				return false
			}
			result := r.box.Run(ctx, waiting[0])
			if result.Status == executor.Interrupted {
				r.failf(r.test.Range, "Call is not mocked", "%s", upper(result.Error.Message))
				return false
			}
			waiting = append(waiting[1:], r.record(waiting[0], result, runs == 0)...)
		}
	}
	return true
}

// record notes what came of a run, and returns what goes on through followed flows.
func (r *run) record(in executor.Input, result sandbox.Result, sent bool) (next []executor.Input) {
	input := func(name string) *event {
		return &event{name: name, body: executor.RawBody(in.Message.Body, sandbox.InputFormat(in)), message: executor.MessageValue(in.Message, result.BusinessID)}
	}
	for _, failure := range result.Handled {
		v := input("error " + ordinal(len(r.raised)))
		v.failure, r.raised = failure, append(r.raised, v)
	}
	switch {
	case result.Status == executor.Failed:
		for i, earlier := range result.Evicted {
			r.park(result.ParkedAhead[i], earlier.BusinessID, result.Error)
		}
		r.park(*result.Parked, result.BusinessID, result.Error)
	case result.Status == executor.Dropped:
		r.dropped = append(r.dropped, input("a message was dropped by "+result.Reason))
	case sent && result.Body != nil:
		v := input("the result of " + in.Flow.Name)
		v.body, r.ended = result.Body, append(r.ended, v)
	}
	for _, out := range result.Published {
		v := r.onQueue(out, result.BusinessID)
		r.published = append(r.published, v)
		if i := slices.IndexFunc(r.test.Follow, func(f *dsl.Flow) bool { return trigger.Of(f).Queue.Name == out.Queue }); i >= 0 {
			v.followed = true
			next = append(next, executor.Input{Flow: r.test.Follow[i], Message: &out.Message})
		}
	}
	return next
}

func (r *run) park(m sandbox.Message, businessID string, failure *value.Error) {
	v := r.onQueue(m, businessID)
	v.name, v.failure, v.parked = "error "+ordinal(len(r.raised)), failure, true
	r.raised = append(r.raised, v)
}

func (r *run) onQueue(m sandbox.Message, businessID string) *event {
	name := "message " + ordinal(r.perQueue[m.Queue]) + " on " + m.Queue
	r.perQueue[m.Queue]++
	return &event{name: name, queue: m.Queue, body: executor.RawBody(m.Body, m.Format), message: executor.MessageValue(&m.Message, businessID)}
}

func (r *run) failf(at hcl.Range, summary, detail string, args ...any) {
	r.result.Failures = append(r.result.Failures, diag.Errorf(at, summary, detail, args...))
}

// placeOf is where one of the test's nested blocks is written.
func (t *Test) placeOf(name string, position int) hcl.Range {
	for _, setting := range t.Settings {
		if setting.Name == name {
			if position--; position < 0 {
				return setting.Range
			}
		}
	}
	return t.Range
}

// ordinal counts a position from 1.
func ordinal(position int) string { return strconv.Itoa(position + 1) }

// count spells "2 messages on Target" from "message on Target".
func count(n int, noun string) string {
	thing, where, placed := strings.Cut(noun, " on ")
	if placed {
		return diag.Plural(n, thing) + " on " + where
	}
	return diag.Plural(n, thing)
}
