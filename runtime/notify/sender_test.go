package notify

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

const plain = `notification "ops" {}`

func ops(attributes ...string) string {
	return "notification \"ops\" {\n" + strings.Join(attributes, "\n") + "\n}\n"
}

func misses(n int) string { return "weir: " + diag.Plural(n, "error") + " in Orders: dvm_miss" }

func TestAMailGoesAtTheCountOrAfterFiveMinutes(t *testing.T) {
	onEachStore(t, plain, func(t *testing.T, s *site) {
		s.fail(99)
		s.after(0)
		s.wantLogged()
		s.fail(1)
		s.after(0)
		s.wantLogged(misses(100))

		s.fail(1)
		s.after(time.Hour)
		s.restart(plain)
		s.fail(1)
		s.after(5*time.Minute - time.Second)
		s.wantLogged()
		s.after(time.Second)
		has(t, s.wantLogged(misses(2))[0], "2 × dvm_miss (business) at main.hcl:7", "no row for XX", "weir errors show e102", "weir errors list --all --flow orders")

		s.restart(plain)
		s.after(time.Hour)
		s.wantLogged()
	})
}

func TestMultipleGivesAMailForEveryCount(t *testing.T) {
	onEachStore(t, ops(`content = "multiple"`, `count = 2`), func(t *testing.T, s *site) {
		s.fail(5)
		s.after(0)
		texts := s.wantLogged(misses(2), misses(2))
		has(t, texts[0], "show e2")
		has(t, texts[1], "show e4")
		s.after(5 * time.Minute)
		has(t, s.wantLogged(misses(1))[0], "show e5")
	})
}

func TestHoweverErrorsComeEachIsToldOnceAndMailsAreFew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &Watch{Settings: Settings{
			Classes: []string{"business"}, Content: rapid.SampledFrom([]string{Single, Multiple}).Draw(t, "content"),
			Count: rapid.IntRange(1, 50).Draw(t, "count"), Burst: rapid.IntRange(1, 6).Draw(t, "burst"), Interval: 5 * time.Minute, Spacing: 5 * time.Minute,
		}}
		start := time.Unix(1e9, 0)
		now, mails := start, 0
		tick := func(errors int) {
			if now = now.Add(10 * time.Second); w.Backlog.Count == 0 {
				w.Backlog.Since = now
			}
			w.Backlog.Count += errors
			for size := w.due(now); size > 0; size = w.due(now) {
				w.Backlog.Count -= size
				w.Spent++
				mails++
			}
			if w.Backlog.Count < 0 || w.Backlog.Count > 0 && now.Sub(w.Backlog.Since) >= 5*time.Minute {
				t.Fatalf("%d errors have waited since %v", w.Backlog.Count, now.Sub(w.Backlog.Since))
			}
			if most := w.Settings.Burst + int(now.Sub(start)/w.Settings.Spacing); mails > most {
				t.Fatalf("%d mails, where %d are allowed", mails, most)
			}
		}
		for _, errors := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 0, 1, 3, 400}), 40, 200).Draw(t, "errors") {
			tick(errors)
		}
	})
}

func TestFlowsAndClassesChooseWhatIsTold(t *testing.T) {
	source := ops(`flows = [flow.orders]`, `classes = ["technical"]`, `count = 1`) + `notification "all" { count = 1 }`
	onEachStore(t, source, func(t *testing.T, s *site) {
		s.fail(1)
		s.after(0)
		s.wantLogged(misses(1))

		s.fail(1, func(e *store.Error) { e.Flow, e.Queue, e.Class, e.Code = "bills", "", value.Technical, "timeout" })
		s.after(0)
		s.wantLogged("weir: 1 error in bills: timeout")

		foreign := func(e *store.Error) { e.Flow, e.FlowName, e.Class, e.Code = "", "", value.Technical, "foreign" }
		s.fail(1, foreign)
		s.after(0)
		has(t, s.wantLogged("weir: 1 error in Orders: foreign", "weir: 1 error in Orders: foreign")[0], "weir errors list --all --queue in")

		s.fail(1, foreign, func(e *store.Error) { e.ID, e.Queue = "x; rm 'it'", "out" })
		s.after(0)
		has(t, s.wantLogged("weir: 1 error in (no flow): foreign")[0], `weir errors show 'x; rm '\''it'\'''`)
	})
}

func TestHeldMessagesAreCountedButMakeNoMail(t *testing.T) {
	onEachStore(t, ops(`count = 1`), func(t *testing.T, s *site) {
		held := func(e *store.Error) { e.Status, e.Code, e.At = store.Held, store.HeldCode, "" }
		s.fail(1)
		s.fail(3, held)
		s.after(0)
		has(t, s.wantLogged(misses(1))[0], "Held behind an error of the same key: 3 messages.")
		s.fail(3, held)
		s.after(time.Hour)
		s.wantLogged()

		s.fail(1, func(e *store.Error) { e.Code = store.HeldCode }) // a fail step's own code
		s.after(0)
		s.wantLogged("weir: 1 error in Orders: held")
	})
}

func TestHaltStopsOneFlowsMailsUntilItsTaskIsResolved(t *testing.T) {
	source := ops(`count = 1`, `halt = true`, `assignee = "night shift"`)
	onEachStore(t, source, func(t *testing.T, s *site) {
		s.fail(1)
		s.after(0)
		task := s.watch("Orders").Task
		has(t, s.wantLogged(misses(1))[0], "until night shift resolves", "weir notify resolve "+task.ID)
		same(t, []string{task.Assignee, task.Subject}, []string{"night shift", misses(1)})

		s.restart(source)
		s.fail(2, func(e *store.Error) { e.Status = store.Handled })
		s.fail(1, func(e *store.Error) { e.Flow = "bills" })
		s.after(200 * day)
		s.wantLogged("weir: 1 error in bills: dvm_miss")
		same(t, s.watch("Orders").Status(), Halted)

		_, err := s.Resolve(t.Context(), task.ID, "added the row", "ada")
		must(t, err)
		_, err = s.Resolve(t.Context(), task.ID, "", "ada")
		has(t, fmt.Sprint(err), "neither an open task")
		log, err := s.store.AuditLog(t.Context(), 0, 1)
		must(t, err)
		has(t, fmt.Sprint(log), "ada notify resolve ops for orders", "added the row")
		s.after(0)
		s.wantLogged(misses(2)) // old as they are, they were not purged untold
	})
}

func TestOverridesReachARunningService(t *testing.T) {
	onEachStore(t, ops(`classes = []`), func(t *testing.T, s *site) {
		s.fail(1)
		s.after(0)
		same(t, s.watch("Orders").Status(), Off)

		s.set("Orders", map[string]string{"count": "2"})
		s.set("", map[string]string{"count": "1", "classes": "business", "to": `"Doe, Jo" <jo@utility.example>, b@utility.example`})
		same(t, len(s.watch("bills").Settings.To), 2)
		s.fail(1)
		s.after(0)
		s.wantLogged()
		s.set("Orders", nil, "count")
		s.after(0)
		s.wantLogged(misses(1))
	})
}

func TestATemplateReplacesTheMailAndNeverLosesIt(t *testing.T) {
	source := ops(`count = 2`,
		`subject = mapping::subject(digest)`,
		`text = join(",", [for e in digest.errors : "${e.code}:${e.business_id + 1}"])`,
	) + `mapping "subject" {
  params = ["d"]
  value  = d.flow == "Orders" ? "${d.count} to fix: ${d.causes[0].message}" : null
}`
	onEachStore(t, source, func(t *testing.T, s *site) {
		s.fail(2)
		s.after(0)
		same(t, s.wantLogged("2 to fix: no row for XX")[0], "dvm_miss:2,dvm_miss:3")

		s.fail(2, func(e *store.Error) { e.Flow, e.BusinessID = "bills", "no number" })
		s.after(0)
		has(t, s.wantLogged("weir: 2 errors in bills: dvm_miss")[0], "bills had 2 errors")
		has(t, s.watch("bills").Trouble, "the template's text failed", "not_number", "main.hcl:4")
	})
}

func TestErrorsPurgedByHandLeaveTheBacklog(t *testing.T) {
	onEachStore(t, plain, func(t *testing.T, s *site) {
		s.fail(3, func(e *store.Error) { e.Status = store.Handled })
		s.after(0)
		_, err := s.store.PurgeErrors(t.Context(), store.ErrorFilter{}, nil)
		must(t, err)
		s.after(time.Hour)
		s.wantLogged()
		same(t, s.watch("Orders").Backlog.Count, 0)
	})
}

func BenchmarkStormOf10000(b *testing.B) {
	storetest.EachDatabase(b, func(b *testing.B, d storetest.Database) {
		s := newSite(b, d, plain)
		for b.Loop() {
			b.StopTimer()
			s.fail(10_000)
			b.StartTimer()
			s.after(5 * time.Minute)
			s.wantLogged(misses(10_000))
		}
	})
}
