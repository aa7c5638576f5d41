package job_test

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

// shared is what every test's site declares.
const shared = `
variable "database" { default = "sqlite:data.db" }
connection "sql" "db" { url = var.database }
connection "dir" "files" { path = "files" }
queue "out" {}
state "s" {}
error_policy "brisk" {
  retry {
    attempts = 2
    backoff  = "1ms"
  }
}
`

// site is a site on disk, open in this process.
type site struct {
	*host.Host
	t    testing.TB
	dir  string
	url  string
	jobs *job.Runner
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %q", part, text)
		}
	}
}

func put(dir, name, content string) {
	name = filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(name), 0o700))
	must(0, os.WriteFile(name, []byte(content), 0o600))
}

func load(dir, text string, flags ...string) (*dsl.Plan, error) {
	put(dir, "main.hcl", text+shared)
	plan, diags := dsl.Load(must(block.OnDisk(dir, ".")), dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files, Inputs: dsl.Inputs{Flags: flags}})
	if diags.HasErrors() {
		return nil, diags
	}
	return plan, nil
}

// open keeps both the store and the site's data in the PostgreSQL at url, or in SQLite for "".
func open(t testing.TB, dir, url, text string) *site { return openApart(t, dir, url, url, text) }

func openApart(t testing.TB, dir, url, storeURL, text string) *site {
	t.Helper()
	var flags []string
	if url != "" {
		flags = []string{"database=" + url}
	}
	plan, err := load(dir, text, flags...)
	if err != nil {
		t.Fatal(err)
	}
	h := must(host.Open(t.Context(), plan, host.Config{StoreURL: storeURL, DataDir: filepath.Join(dir, ".weir")}))
	t.Cleanup(func() { h.Close() })
	must(0, h.Prepare(t.Context()))
	return &site{h, t, dir, url, h.Jobs()}
}

func newSite(t testing.TB, text string) *site { return open(t, t.TempDir(), "", text) }

// each runs a test on every kind of database.
func each(t *testing.T, text string, test func(*testing.T, *site)) {
	storetest.EachDatabase(t, func(t *testing.T, d storetest.Database) { test(t, open(t, t.TempDir(), d.URL, text)) })
}

func (s *site) request(flow string, params ...string) job.Request {
	f := must(s.Plan.Flow(flow))
	return job.Request{Flow: f, Params: must(job.ParseParams(f, params)), By: job.ByHand + "test"}
}

func (s *site) ends(run *store.Run, want store.RunStatus) *store.Run {
	s.t.Helper()
	if run.Status != want {
		s.t.Fatalf("the run is %s, not %s: %s", run.Status, want, run.Error)
	}
	return run
}

func (s *site) run(want store.RunStatus, flow string, params ...string) *store.Run {
	s.t.Helper()
	return s.ends(must(s.jobs.Start(s.t.Context(), s.request(flow, params...))), want)
}

func (s *site) resume(want store.RunStatus, flow string, params ...string) *store.Run {
	s.t.Helper()
	return s.ends(must(s.jobs.Resume(s.t.Context(), s.request(flow, params...))), want)
}

// message runs a flow as a trigger would.
func (s *site) message(flow, body string) executor.Outcome {
	return executor.Run(s.t.Context(), s.Edges(), executor.Input{Flow: must(s.Plan.Flow(flow)), Message: &broker.Message{ID: "m", Body: []byte(body)}})
}

func (s *site) db() *sqldb.DB {
	for _, database := range dsl.All[*connection.SQL](s.Plan) {
		if database.Path == "db" {
			return database.DB()
		}
	}
	return nil
}

func (s *site) exec(statements ...string) {
	for _, text := range statements {
		must(s.db().Exec(context.Background(), must(sqldb.Parse(text)), nil))
	}
}

// query gives rows apart by spaces, and cells by commas.
func (s *site) query(text string) string {
	var rows []string
	for row, err := range s.db().Query(context.Background(), must(sqldb.Parse(text)), nil) {
		var cells []string
		for _, cell := range must(row, err).Values {
			text, _ := value.AsText(cell)
			cells = append(cells, text)
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}

// numbers makes the table n, whose id runs from 1.
func (s *site) numbers(count string) {
	s.exec("create table n (id integer primary key)",
		"insert into n with recursive r(i) as (select 1 union all select i + 1 from r where i < "+count+") select i from r")
}

func filesIn(dir string) map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(dir, "files"))
	for _, entry := range entries {
		found[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, "files", entry.Name()))))
	}
	return found
}

func (s *site) files() map[string]string { return filesIn(s.dir) }

func (s *site) state(key ...string) string {
	return string(must(s.Store.GetState(s.t.Context(), "s", strings.Join(key, "\x00")+"\x00")))
}

func (s *site) published() (bodies []string) {
	must(0, s.Broker.Browse(s.t.Context(), "out", func(m *broker.Message) (broker.Verdict, error) {
		bodies = append(bodies, string(m.Body))
		return broker.Remove, nil
	}))
	return bodies
}

func (s *site) failures(run *store.Run) (texts []string) {
	for _, failed := range must(s.Store.RunFailures(s.t.Context(), run.ID, 100)) {
		texts = append(texts, failed.Text)
	}
	return texts
}
