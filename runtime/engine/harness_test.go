package engine_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/connect"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/testserver"
	"github.com/weirflow/weir/runtime/trigger"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// platforms give the URLs of a broker and a store. The build tag "servers" adds the real ones.
var platforms = map[string]func(testing.TB) (brokerURL, storeURL string){
	"embedded": func(testing.TB) (string, string) { return "", "" },
}

// site is a running engine whose `outside` step calls the test.
type site struct {
	*engine.Engine
	t                            *testing.T
	brokerURL, storeURL, dataDir string
	source                       string
	stop                         func()

	mutex  sync.Mutex
	answer func(request string) error
	calls  []string
}

type outsideStep struct {
	Request *eval.Expr `weir:"request,required"`
	site    *site
}

func (o *outsideStep) Run(f *executor.Frame) (*executor.Body, error) {
	request, err := o.Request.Text(f.Scope())
	if err != nil {
		return nil, err
	}
	o.site.mutex.Lock()
	o.site.calls = append(o.site.calls, request)
	answer := o.site.answer
	o.site.mutex.Unlock()
	if answer == nil {
		return nil, nil
	}
	return nil, answer(request)
}

// onEachPlatform runs a test on a site that has the queues in and out, and has not started.
func onEachPlatform(t *testing.T, source string, test func(*site)) {
	t.Parallel()
	for name, platform := range platforms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &site{t: t, dataDir: t.TempDir(), source: "queue \"in\" {}\nqueue \"out\" {}\n" + source}
			s.brokerURL, s.storeURL = platform(t)
			s.open()
			test(s)
		})
	}
}

// open makes a new engine on the same broker and store, as a restart or a replica does.
func (s *site) open() {
	outside := &block.Kind{Keyword: "outside", Role: block.StepRole, Effects: block.Reaches, New: func() any { return &outsideStep{site: s} }}
	plan, diags := dsl.Load(block.File{FS: fstest.MapFS{"main.hcl": {Data: []byte(s.source)}}, Path: ".", Name: "."},
		dsl.Options{Catalog: slices.Concat(trigger.Kinds, step.Kinds, block.Catalog{outside})})
	if diags.HasErrors() {
		s.t.Fatal(diags.Errs())
	}
	log := slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	b, err := connect.Open(s.brokerURL, s.dataDir, nil, log)
	s.must(err)
	st, err := store.Open(s.t.Context(), s.storeURL, s.dataDir)
	s.must(err)
	e := engine.New(plan, b, st, engine.Options{Log: log})
	s.Engine = e
	s.t.Cleanup(func() {
		s.must(e.Close())
		s.must(b.Close())
		s.must(st.Close())
	})
	s.must(e.Prepare(s.t.Context()))
}

func (s *site) start() {
	ctx, cancel := context.WithCancel(context.Background())
	e, ended := s.Engine, make(chan error, 1)
	go func() { ended <- e.Run(ctx, func() {}) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		s.must(<-ended)
	})
	s.t.Cleanup(s.stop)
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) answerWith(answer func(request string) error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.answer = answer
}

func (s *site) called() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.calls)
}

func (s *site) send(bodies ...string) {
	s.t.Helper()
	messages := make([]broker.Outgoing, len(bodies))
	for i, body := range bodies {
		messages[i] = broker.Outgoing{Queue: "in", Message: broker.Message{Body: []byte(body)}}
	}
	s.must(s.Broker.Publish(s.t.Context(), messages...))
}

func (s *site) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never true: %s; calls %q; problems %v", what, s.called(), s.Problems())
		}
	}
}

func (s *site) depth(queue string) int {
	s.t.Helper()
	depth, err := s.Broker.Depth(s.t.Context(), queue)
	s.must(err)
	return depth
}

// messages waits for a queue to hold at least count, and returns all it holds.
func (s *site) messages(queue string, count int) (found []broker.Message) {
	s.t.Helper()
	s.eventually(fmt.Sprintf("%s holds %d", queue, count), func() bool {
		found = nil
		if s.depth(queue) < count {
			return false
		}
		s.must(s.Broker.Browse(s.t.Context(), queue, func(m *broker.Message) (broker.Verdict, error) {
			found = append(found, *m)
			return broker.Keep, nil
		}))
		return len(found) >= count
	})
	return found
}

func (s *site) bodies(queue string, count int) (bodies []string) {
	s.t.Helper()
	for _, m := range s.messages(queue, count) {
		bodies = append(bodies, string(m.Body))
	}
	return bodies
}

func (s *site) expect(queue string, want ...string) {
	s.t.Helper()
	same(s.t, queue, s.bodies(queue, len(want)), want)
}

// expectMany is expect for more messages than a broker shows without giving them up.
func (s *site) expectMany(queue string, want []string) {
	s.t.Helper()
	s.eventually(fmt.Sprintf("%s holds %d", queue, len(want)), func() bool { return s.depth(queue) >= len(want) })
	var got []string
	s.must(s.Broker.Browse(s.t.Context(), queue, func(m *broker.Message) (broker.Verdict, error) {
		got = append(got, string(m.Body))
		return broker.Remove, nil
	}))
	same(s.t, queue, got, want)
}

// recorded waits for count errors of a status, and returns them oldest first.
func (s *site) recorded(status store.Status, count int) (found []store.Error) {
	s.t.Helper()
	s.eventually(fmt.Sprintf("%d errors are %s", count, status), func() bool {
		var err error
		found, err = s.Store.OldestErrors(s.t.Context(), store.ErrorFilter{Statuses: []store.Status{status}}, 1000)
		s.must(err)
		return len(found) == count
	})
	return found
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %.600s\nwant %.600s", what, strings.Join(got, " | "), strings.Join(want, " | "))
	}
}

func numbered(pattern string, count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf(pattern, i)
	}
	return texts
}
