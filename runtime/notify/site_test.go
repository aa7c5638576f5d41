package notify

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
	"github.com/weirflow/weir/runtime/testserver"
	"github.com/weirflow/weir/runtime/trigger"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	day   = 24 * time.Hour
	flows = `
queue "in" {}
flow "orders" {
  name = "Orders"
  consume { queue = queue.in }
  log { message = "an order" }
}
flow "bills" {
  log { message = "a bill" }
}
`
)

func load(t testing.TB, dir, source string) (*dsl.Plan, hcl.Diagnostics) {
	must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(source+flows), 0o600))
	folder, err := block.OnDisk(dir, ".")
	must(t, err)
	return dsl.Load(folder, dsl.Options{Catalog: slices.Concat(trigger.Kinds, step.Kinds, connection.Kinds, Kinds)})
}

// site is a service that the test moves round by round, on its own clock.
type site struct {
	*Service
	t        testing.TB
	database storetest.Database
	dir      string
	clock    time.Time
	logged   *recorder
	senders  []*sender
	purger   *purger
	failures int
}

func onEachStore(t *testing.T, source string, test func(*testing.T, *site)) {
	storetest.EachDatabase(t, func(t *testing.T, d storetest.Database) { test(t, newSite(t, d, source)) })
}

func newSite(t testing.TB, d storetest.Database, source string) *site {
	s := &site{t: t, database: d, dir: t.TempDir(), clock: time.Now().Truncate(time.Second), logged: &recorder{}}
	s.restart(source)
	return s
}

// restart forgets all that is not in the store.
func (s *site) restart(source string) {
	plan, diags := load(s.t, s.dir, source)
	if diags.HasErrors() {
		s.t.Fatal(diags.Errs())
	}
	s.Service = NewService(plan, s.database.Open(s.t), slog.New(s.logged))
	s.now, s.purger, s.senders = func() time.Time { return s.clock }, &purger{Service: s.Service}, nil
	for _, n := range s.notifications {
		s.senders = append(s.senders, s.newSender(n))
	}
}

// after lets time pass, and does every chore once.
func (s *site) after(d time.Duration) {
	s.t.Helper()
	s.clock = s.clock.Add(d)
	must(s.t, s.note(s.t.Context()))
	for _, sender := range s.senders {
		must(s.t, sender.round(s.t.Context()))
	}
	must(s.t, s.purger.round(s.t.Context()))
}

// fail records errors of the flow orders, whose business ids count from 1.
func (s *site) fail(n int, changes ...func(*store.Error)) {
	s.t.Helper()
	list := make([]store.Error, n)
	for i := range list {
		s.failures++
		list[i] = store.Error{
			ID: fmt.Sprint("e", s.failures), Flow: "orders", FlowName: "Orders", Queue: "in", BusinessID: fmt.Sprint(s.failures), Time: s.clock,
			Class: value.Business, Code: "dvm_miss", Text: "no row for XX", At: "main.hcl:7", Message: broker.Message{Body: []byte("<order/>")},
		}
		for _, change := range changes {
			change(&list[i])
		}
	}
	must(s.t, s.store.Apply(s.t.Context(), store.Effects{Errors: list}))
}

func (s *site) set(flow string, values map[string]string, reset ...string) {
	s.t.Helper()
	must(s.t, NewDesk(s.plan, s.database.Open(s.t)).Set(s.t.Context(), Scope{Flow: flow}, values, reset, "ada"))
}

func (s *site) watch(flow string) *Watch {
	s.t.Helper()
	watches, err := s.Select(s.t.Context(), Scope{Flow: flow})
	must(s.t, err)
	return watches[0]
}

// wantLogged checks the subjects of the mails logged since it was last called, and returns their texts.
func (s *site) wantLogged(subjects ...string) (texts []string) {
	s.t.Helper()
	var got []string
	for _, mail := range s.logged.take("mail not sent: no mail server is set") {
		got, texts = append(got, mail["subject"]), append(texts, mail["text"])
	}
	same(s.t, got, subjects)
	return texts
}

// recorder keeps a log's entries.
type recorder struct {
	mutex   sync.Mutex
	entries map[string][]map[string]string
}

func (r *recorder) Enabled(context.Context, slog.Level) bool { return true }
func (r *recorder) WithAttrs([]slog.Attr) slog.Handler       { return r }
func (r *recorder) WithGroup(string) slog.Handler            { return r }

func (r *recorder) Handle(_ context.Context, record slog.Record) error {
	entry := map[string]string{}
	record.Attrs(func(a slog.Attr) bool { entry[a.Key] = a.Value.String(); return true })
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.entries == nil {
		r.entries = map[string][]map[string]string{}
	}
	r.entries[record.Message] = append(r.entries[record.Message], entry)
	return nil
}

func (r *recorder) take(message string) []map[string]string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	defer delete(r.entries, message)
	return r.entries[message]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}
