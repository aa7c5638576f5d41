package notify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

func handled(e *store.Error) { e.Status = store.Handled }

func (s *site) wantKept(ids ...string) {
	s.t.Helper()
	list, err := s.store.OldestErrors(s.t.Context(), store.ErrorFilter{}, 0)
	must(s.t, err)
	var kept []string
	for _, e := range list {
		kept = append(kept, e.ID)
	}
	same(s.t, kept, ids)
}

func TestWithNoBlockOnlySettledErrorsGoAfter90Days(t *testing.T) {
	onEachStore(t, "", func(t *testing.T, s *site) {
		s.fail(1, handled)
		s.fail(1)
		s.fail(1, func(e *store.Error) { e.Status = store.Held })
		s.fail(2, func(e *store.Error) { e.Time = e.Time.Add(-1000 * day) })
		_, err := s.store.SetStatus(t.Context(), []string{"e4"}, store.Retrying, "ada")
		must(t, err)
		_, err = s.store.SetStatus(t.Context(), []string{"e5"}, store.Discarded, "ada") // its time runs from now
		must(t, err)
		s.after(89 * day)
		s.wantKept("e1", "e2", "e3", "e4", "e5")
		s.after(2 * day)
		s.wantKept("e2", "e3", "e4")
	})
}

func TestTheLongestRetentionWins(t *testing.T) {
	source := ops(`classes = []`, `purge_after = "1d"`) + `notification "audit" {
  flows       = [flow.bills]
  purge_after = "never"
}`
	onEachStore(t, source, func(t *testing.T, s *site) {
		s.fail(1, handled)
		s.fail(1, handled, func(e *store.Error) { e.Flow = "bills" })
		s.after(0)
		s.after(2 * day)
		s.wantKept("e2")
		s.after(5000 * day)
		s.wantKept("e2")
	})
}

func TestNothingIsPurgedUntilItIsArchived(t *testing.T) {
	onEachStore(t, ops(`count = 1`, `purge_after = "1d"`, `archive_dir = "old/errors"`), func(t *testing.T, s *site) {
		obstacle := filepath.Join(s.dir, "old")
		must(t, os.WriteFile(obstacle, nil, 0o600))
		s.fail(1, handled)
		s.fail(1, handled, func(e *store.Error) { e.Message.Body = []byte{0xff} })
		s.after(2 * day)
		s.after(time.Hour)
		s.wantKept("e1", "e2")
		same(t, len(s.logged.take("a purge failed")), 1)

		must(t, os.Remove(obstacle))
		s.after(time.Hour)
		s.wantKept()
		archive, err := os.ReadFile(filepath.Join(s.dir, "old", "errors", "Orders-"+stamp(s.clock)+".jsonl"))
		must(t, err)
		lines := strings.Split(string(archive), "\n")
		has(t, lines[0], `"id":"e1"`, `"code":"dvm_miss"`, `"body":"<order/>"`)
		has(t, lines[1], `"id":"e2"`, `"body_base64":"/w=="`)
	})
}

func TestTheBacklogOfARemovedNotificationIsLoggedAndFreed(t *testing.T) {
	onEachStore(t, plain, func(t *testing.T, s *site) {
		s.fail(2, handled)
		s.after(0)
		s.restart("")
		s.after(91 * day)
		same(t, s.logged.take("errors were never mailed, since their notification is gone")[0]["errors"], "2")
		s.wantKept()
	})
}
