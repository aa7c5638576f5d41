package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/runtime/store"
)

func TestAnEmptySiteSaysSo(t *testing.T) {
	s := startSite(t)
	for path, words := range map[string]string{
		"": "Nothing needs attention", "errors": "No message is waiting for you", "trips": "no such trips", "trips?id=1": "no trip with exactly this id",
		"dvms/country?tab=misses": "Every look-up has found its row", "dvms/country?tab=changes": "just as its file has it",
		"jobs": "never run", "notifications": "No task is open", "changes": "Nobody has changed anything",
	} {
		s.get(path).is(http.StatusOK).says(words)
	}
	for path, words := range map[string]string{
		"nowhere": "no such page", "errors/1": "no such error", "errors?status=lost": `no status "lost"`, "dvms/county": `Did you mean "country"`,
		"dvms/country/row?id=FR": "no longer has that row", "jobs/billing": "not a job", "jobs/statements/7": "no such run", "flows/none": "none",
	} {
		s.get(path).is(http.StatusNotFound).says(words)
	}
	s.post("errors", "do", "dance").is(http.StatusBadRequest)
}

func TestTextStaysText(t *testing.T) {
	s := startSite(t)
	for _, path := range s.fill() {
		page := s.get(path).is(http.StatusOK)
		if strings.Contains(page.body, "<i id") {
			t.Errorf("%s has a message's markup", path)
		}
		if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	e := s.waiting(5)[0]
	s.get("errors/" + e.ID).says(markup)
	body := s.get("errors/" + e.ID + "/body")
	if body.body != order(markup, "a", markup, "1") || !strings.HasPrefix(body.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("downloaded %q as %v", body.body, body.Header)
	}
}

func TestASpreadsheetHasNoFormulaButAnExportIsExact(t *testing.T) {
	s := startSite(t)
	s.send(order("=1+1", "a", "FR", "1"))
	s.waiting(1)
	s.post("dvms/country/row", "do", "save", "cell.code", "007", "cell.name", "=SUM(A1)").says("Added a row to country")
	for path, want := range map[string]string{
		"errors.csv": `,"'=1+1",`, "dvms/country/sheet": `"007","'=SUM(A1)"`,
		"dvms/country/file": "code,name\nUS,United States\nCA,Canada\n007,=SUM(A1)\n",
	} {
		if got := s.get(path).body; !strings.Contains(got, want) {
			t.Errorf("%s is %q, want %q in it", path, got, want)
		}
	}
}

func TestPauseAndResume(t *testing.T) {
	s := startSite(t)
	s.post("", "do", "pause", "flow", "billing").says("billing is paused", "Paused by Olga")
	s.await("the pause", func() bool { return s.Flows()[0].State == "paused" })
	s.send(order("1", "a", "US", "1"))
	s.shows("", "orders 1 queued")
	s.post("flows/billing", "do", "resume", "flow", "billing").says("billing is resumed")
	s.printed(bill("1", "United States", "2"))
	s.shows("", "Nothing needs attention", "billing 1 a minute")
	s.post("", "do", "pause", "flow", "statements").is(http.StatusUnprocessableEntity).says("cannot be paused")
	s.get("changes").says("Olga flow pause billing", "Olga flow resume billing")
}

func TestAPausedScheduleNeedsAttention(t *testing.T) {
	s := startSite(t)
	s.post("jobs/reminders", "do", "pause", "flow", "reminders").says("Paused by Olga", "End the pause")
	s.get("").says("reminders is paused", "job, paused")
	s.get("jobs").says("reminders paused")
	s.post("jobs/reminders", "do", "resume", "flow", "reminders").says("reminders is resumed", "and next at")
	s.get("").says("Nothing needs attention")
}

func TestAGroupIsSettledAsItWasShown(t *testing.T) {
	s := startSite(t)
	s.send(order("1", "a", "US", "x"), order("2", "b", "US", "y"), "not XML")
	list := s.waiting(3)
	upTo := s.get("errors").says("Retry all 2", "Retry all 3").field("up-to")
	s.send(order("4", "c", "US", "z"))
	s.waiting(4)

	s.post("errors", "do", "discard-all", "like", list[0].ID, "up-to", upTo).says("Discarded 2 messages")
	left := s.waiting(2)
	if left[0].Code != "unparsable" || left[1].BusinessID != "4" {
		t.Fatalf("left %+v", left)
	}
	s.get("changes").says("Olga errors discard", "not_number", "2 messages")
	s.post("errors?status=all", "do", "discard-all", "up-to", upTo).is(http.StatusUnprocessableEntity)
	s.post("errors", "do", "retry").is(http.StatusUnprocessableEntity).says("Tick at least one")
	s.post("errors", "do", "retry", "id", left[1].ID).says("Sent 1 message back")
	s.shows("errors/"+left[1].ID, "failed again")
	s.get("errors?q=NOT+xml").says("Retry all 1")
}

func TestARepairRetriesOnlyWhatWaitedForTheRow(t *testing.T) {
	s := startSite(t)
	s.send(order("1", "a", "MX", "1"), order("2", "a", "US", "2"), order("3", "b", "FR", "3"), order("4", "c", "MXN", "4"))
	list := s.waiting(4)
	s.get("errors/" + list[1].ID).says("waits behind an earlier message")
	page := "errors/" + list[0].ID
	s.get(page).says("Add the row and retry 1 message", "country = dvm.country[body.order.country].name")
	s.post(page, "do", "repair", "cell.name", " ").is(http.StatusUnprocessableEntity).says("Fill in what the code stands for")
	s.post(page, "do", "repair", "cell.name", "Mexico").says("Added the row to country. Sent 1 message back")
	s.printed(bill("1", "Mexico", "2"), bill("2", "United States", "4"))
	if left := s.waiting(2); left[0].ID != list[2].ID || left[1].ID != list[3].ID {
		t.Errorf("left %+v", left)
	}
	s.post(page, "do", "repair", "cell.name", "Malta").says("country already had the row")
	s.shows("trips?id=1", "billing parked dvm_miss", "billing done", "printing done", "<country>Mexico</country>")
}

func TestACauseComesBeforeWhatItHolds(t *testing.T) {
	s := startSite(t)
	s.send(order("1", "a", "MX", "1"), order("2", "b", "FR", "1"), order("3", "a", "US", "1"), order("4", "a", "US", "1"), order("5", "a", "US", "1"))
	s.waiting(5)
	for _, path := range []string{"", "errors"} {
		const cause, held = `The latest: the DVM country has no row with code = "FR"`, "Held behind an earlier message"
		if text := s.shows(path, cause, held).text(); strings.Index(text, cause) > strings.Index(text, held) {
			t.Errorf("%q has the held messages first: %s", path, text)
		}
	}
}

func TestACodeThatHasARowIsNoLongerMissed(t *testing.T) {
	s := startSite(t)
	s.send(order("1", "a", "MX", "1"), order("2", "b", "FR", "1"))
	s.shows("dvms/country?tab=misses", "MX code 1", "FR code 1")
	table, problems := dvm.Read("country.csv", []byte("code,name\nMX,Mexico\n"), s.Plan.DVMs[0].Shape())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	s.Plan.DVMs[0].Live().SetFile(table)
	s.shows("dvms/country?tab=misses", "Missed codes 1", "FR code 1")
	s.post("dvms/country?tab=misses", "do", "forget").says("Cleared the missed codes of country", "Every look-up has found its row")
	s.get("changes").says("Olga dvm misses clear country")
}

func TestEditsOfADVM(t *testing.T) {
	s := startSite(t)
	s.post("dvms/country/row?id=US", "do", "save", "cell.name", "USA", "was.name", "United States").says("Changed a row", "United States USA changed Olga")
	s.send(order("1", "a", "US", "1"))
	s.printed(bill("1", "USA", "2"))
	s.post("dvms/country/row?id=US", "do", "save", "cell.name", "United States", "was.name", "United States").says("The row is as it was", "USA")
	refused := s.post("dvms/country/row", "do", "save", "cell.code", "CA", "cell.name", "California").is(http.StatusUnprocessableEntity).says("already has a row")
	if typed := refused.field("cell.name"); typed != "California" {
		t.Errorf("the refused form has %q", typed)
	}
	s.post("dvms/country/row?id=CA", "do", "delete").says("CA Canada deleted")
	s.get("dvms/country?q=can").says("No row has that text")
	s.post("dvms/country", "do", "reset", "id", "CA").says("Undid 1 edit", "CA Canada")
	s.get("dvms/country?tab=history").says("Olga CA Put back", "Olga CA Deleted", "Olga US Set")
}

func TestAJobStartsWithParameters(t *testing.T) {
	s := startSite(t)
	s.post("jobs/statements", "do", "start", "param.max_errors", "few").is(http.StatusUnprocessableEntity).says("max_errors", "It has never run")
	s.post("jobs/statements", "do", "start", "param.last", "FR", "param.max_errors", "1").says("Started run 1 of statements")
	s.shows("jobs/statements/1", "Run 1 complete", "Done 2", "Failed 1", "Failed records", `"FR"`, "Normal complete", "Olga")
	s.post("jobs/statements/1", "do", "resume").is(http.StatusUnprocessableEntity).says("nothing to resume")
	if form := s.get("jobs/statements").body; !strings.Contains(form, `placeholder="&#34;FR&#34;, as last time"`) {
		t.Errorf("the form does not show the kept value: %s", form)
	}
	s.get("changes").says("Olga job run statements run 1 last=FR max_errors=1")
}

func TestTasksAndNotificationSettings(t *testing.T) {
	s := startSite(t)
	s.send("a", "b", "c")
	task := s.shows("notifications", "Resolve").field("task")
	s.get("errors").says("1 open task")
	s.post("notifications", "do", "resolve", "task", task, "note", "told the sender").says("The task is resolved")

	const page = "notifications/operations/billing"
	s.post(page, "do", "save", "set.count", "often").is(http.StatusUnprocessableEntity).says("count")
	saved := s.post(page, "do", "save", "set.count", "7", "set.archive_dir", "elsewhere").says("Saved the settings for billing", "Undo the change that Olga made")
	if count, dir := saved.field("set.count"), saved.field("set.archive_dir"); count != "7" || dir != "" {
		t.Errorf("count is %q, and archive_dir %q", count, dir)
	}
	if count := s.post(page, "do", "save", "reset.count", "on").field("set.count"); count != "3" {
		t.Errorf("count is %q after the undo", count)
	}
	s.get("changes").says("told the sender")
}

func TestWhoMayDoWhat(t *testing.T) {
	s := startSite(t)
	paths := s.fill()
	logged := func() []store.Change {
		log, err := s.Store.AuditLog(s.Context(), 0, 100)
		must(t, err)
		return log
	}
	before := len(logged())

	s.post("sign-out").is(http.StatusUnauthorized)
	s.post("sign-in", "token", "a-token-that-nobody-was-given").is(http.StatusUnauthorized).says("not known")
	for _, path := range append(paths, "errors.csv", "dvms/country/file", "errors/"+s.waiting(5)[0].ID+"/body") {
		s.get(path).is(http.StatusUnauthorized).says("Sign in")
	}
	s.post("", "do", "pause", "flow", "billing").is(http.StatusUnauthorized)
	s.read(s.client.Get(strings.Replace(s.url, "console/", "healthz", 1))).is(http.StatusOK)

	s.post("sign-in", "token", viewerToken, "next", "/console/dvms").says("Victor", "Missed codes")
	for _, path := range paths {
		s.get(path).is(http.StatusOK)
		if status := s.post(path, "do", "retry").StatusCode; status != http.StatusForbidden && status != http.StatusMethodNotAllowed {
			t.Errorf("a viewer's post to %s got %d", path, status)
		}
	}
	if log := logged(); len(log) != before {
		t.Errorf("something was changed: %+v", log[0])
	}
}
