//go:build servers

package job_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func command(t testing.TB, dir, url string, args ...string) *exec.Cmd {
	if url != "" {
		args = append(args, "--var", "database="+url)
	}
	return exec.Command(testserver.Weir(t), append(args, "-C", dir)...)
}

// withData opens a site whose data is in the database at url, and whose store is embedded.
func withData(t testing.TB, url, text string) *site {
	return openApart(t, t.TempDir(), url, "", text)
}

// killAndResume runs a job, killing it at random moments after it has made
// progress, until it is complete. It returns how often it was killed.
func (s *site) killAndResume(random *rand.Rand, items int, args ...string) (kills int) {
	ctx := s.t.Context()
	progress := func() (done int, complete bool) {
		runs := must(s.Store.Runs(ctx, store.RunFilter{}))
		if len(runs) == 0 {
			return -1, false
		}
		return runs[0].Done, runs[0].Status == store.RunComplete
	}
	for args = append([]string{"job", "run"}, args...); ; args = []string{"job", "resume", args[2]} {
		before, _ := progress()
		// Each turn waits for more than the last, so the loop ends. The last item gets a kill of its own.
		enough := max(before+1, min(before+1+random.IntN(items/6), items))
		process := testserver.Start(s.t, command(s.t, s.dir, s.url, args...))
		for waiting := true; waiting; {
			select {
			case <-process.Exited():
				waiting = false
			case <-time.After(2 * time.Millisecond):
				now, _ := progress()
				waiting = now < enough
			}
		}
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		process.Kill()
		if _, complete := progress(); complete {
			return kills
		}
		if kills++; process.ExitCode() != -1 {
			s.t.Fatalf("after %d kills:\n%s", kills, process.Log())
		}
	}
}

// brokenAndUnbroken does the same work on two sites, and compares their files and a query's rows.
func brokenAndUnbroken(t *testing.T, text string, fill func(*site), query string, args ...string) {
	storetest.EachDatabase(t, func(t *testing.T, d storetest.Database) {
		seed := rand.Uint64()
		t.Log("seed", seed)
		other := ""
		if d.URL != "" {
			other = testserver.SharedPostgres(t).Database(t)
		}
		unbroken, broken := withData(t, other, text), withData(t, d.URL, text)
		fill(unbroken)
		fill(broken)
		if log, err := command(t, unbroken.dir, unbroken.url, append([]string{"job", "run"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
		a := must(unbroken.Store.Runs(t.Context(), store.RunFilter{}))[0]
		kills := broken.killAndResume(rand.New(rand.NewPCG(seed, 0)), a.Done, args...)
		if t.Log("kills", kills); kills < 3 {
			t.Fatalf("the job was killed only %d times", kills)
		}
		want, got := unbroken.files(), broken.files()
		for name := range got {
			if strings.HasPrefix(name, ".") { // a kill during a transfer may leave its unfinished, hidden file
				delete(got, name)
			}
		}
		equal(t, len(got), len(want))
		for name, content := range want {
			if got[name] != content {
				t.Errorf("%s has %d bytes, and differs from the unbroken run's %d", name, len(got[name]), len(content))
			}
		}
		equal(t, broken.query(query), unbroken.query(query))
		b := must(broken.Store.Runs(t.Context(), store.RunFilter{}))[0]
		equal(t, []int{b.Number, b.Done, b.Failed}, []int{1, a.Done, a.Failed})
		equal(t, a.Failed > 0 && len(want) > 3, true)
	})
}

func TestAnExtractOnFourThreadsSurvivesKills(t *testing.T) {
	const text = `
bundle "extract" {
  source      = "builtin:ouaf-batch"
  template    = "F1-PDBEX"
  database    = connection.db
  select      = "select id from n where id not in (select id from extracted)"
  key         = "id"
  folder      = connection.files
  extension   = "csv.gz"
  max_records = 700
  totals      = mapping.totals
  footer      = mapping.footer
}
mapping "totals" {
  params = ["record"]
  value  = { amount = record.amount }
}
mapping "footer" {
  params = ["file", "batch"]
  value  = [[file.records, file.totals.amount]]
}
extension "row" {
  point = bundle.extract.extension_point.process_record
  sql {
    connection = connection.db
    statement  = "insert into extracted values (:id)"
    params     = item
  }
  fail { when = item.id % 500 == 0 }
  map { body = { id = item.id, amount = item.id * 0.07, first = body.isFirst, last = body.isLast } }
}`
	brokenAndUnbroken(t, text, func(s *site) {
		s.numbers("6000")
		s.exec("create table extracted (id integer)")
	}, "select count(*) as n, count(distinct id), sum(id) from extracted",
		"F1-PDBEX", "--param", "threads=4", "--param", "commit_every=25", "--param", "max_errors=12", "--param", "business_date=2026-01-02")
}

func TestAnUploadSurvivesKills(t *testing.T) {
	brokenAndUnbroken(t, uploadFiles, func(s *site) {
		s.exec("create table loaded (id integer)")
		for file := range 80 {
			content := "id\nbad\n"
			for line := range 60 {
				content += fmt.Sprintln(file*100 + line)
			}
			put(s.dir, fmt.Sprintf("files/%02d.csv", file), content)
		}
	}, "select count(*) as n, count(distinct id), sum(id) from loaded", "F1-PDUPL", "--param", "threads=2", "--param", "max_errors=1")
}

func TestALoopGoesOnFromItsCheckpointWhenTheDatabaseCutsIt(t *testing.T) {
	s := withData(t, testserver.SharedPostgres(t).Database(t), copyRows)
	s.numbers("9")
	s.exec("create sequence calls", "create table copied (id integer)",
		`create function cut() returns trigger language plpgsql as $$ begin
			if nextval('calls') = 6 then perform pg_terminate_backend(pg_backend_pid()); end if; return new; end $$`,
		"create trigger cut before insert on copied for each row execute function cut()")
	equal(t, s.run(store.RunComplete, "copy").Done, 9)
	equal(t, s.files()["1.csv"], "id\n1\n2\n3\n4\n5\n6\n7\n8\n9\ntotal,9,45\n")
	equal(t, s.query("select count(*), sum(id), nextval('calls') > 10 from copied"), "9,45,true")
}
