package sqlite

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/brokertest"
)

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "odd #name?", "queues.db") }

func open(t testing.TB, path string) *Broker {
	t.Helper()
	b, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func fresh(t testing.TB) broker.Broker { return open(t, newPath(t)) }

func TestConformance(t *testing.T) { brokertest.Run(t, fresh) }

func BenchmarkRelay(b *testing.B) { brokertest.MeasureRelay(b, fresh) }

func TestAnotherOpenerWakesASession(t *testing.T) {
	path := newPath(t)
	running, command := brokertest.NewFixture(t, open(t, path)), brokertest.NewFixture(t, open(t, path))
	s := running.Consume("in", broker.ConsumeOptions{MaxCount: 2})
	running.Quiet(s)
	command.Fill("in", 5, 1)
	running.Receive(s, 2)
	command.Holds("in", brokertest.IDs(2, 5))
}

const victimPath = "WEIR_TEST_VICTIM"

// TestMain doubles as a process that relays until it is killed, and prints its notes.
func TestMain(m *testing.M) {
	path := os.Getenv(victimPath)
	if path == "" {
		m.Run()
		return
	}
	b, err := Open(path)
	if err != nil {
		panic(err)
	}
	s, err := b.Consume(context.Background(), "in", broker.ConsumeOptions{MaxCount: 8, Apply: func(notes [][]byte) error {
		for _, note := range notes {
			fmt.Printf("%s\n", note)
		}
		return nil
	}})
	if err != nil {
		panic(err)
	}
	for d := range s.Deliveries() {
		s.Commit(brokertest.Forward("out", d))
	}
}

func TestKillsMakeNoDuplicateAndLoseNoNote(t *testing.T) {
	const count = 3000
	path := newPath(t)
	f := brokertest.NewFixture(t, open(t, path))
	f.Fill("in", count, 100)
	noted := map[string]bool{}
	for len(noted) < count {
		victim := exec.Command(os.Args[0])
		victim.Env = append(os.Environ(), victimPath+"="+path)
		out, err := victim.StdoutPipe()
		f.Must(err)
		f.Must(victim.Start())
		stuck := time.AfterFunc(brokertest.Patience, func() { _ = victim.Process.Kill() })
		before := len(noted)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if noted[lines.Text()] = true; len(noted) == min(before+150, count) {
				_ = victim.Process.Kill()
			}
		}
		_ = victim.Wait()
		if !stuck.Stop() || len(noted) == before {
			t.Fatalf("only %d notes were applied", len(noted))
		}
	}
	f.Holds("out", brokertest.IDs(0, count))
	f.Holds("in", nil)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	b := open(t, newPath(t))
	f := brokertest.NewFixture(t, b)
	limit := func(pages int) {
		f.Must(b.writer.do(t.Context(), func(tx *tx) error {
			tx.number(fmt.Sprint(`PRAGMA max_page_count = `, pages))
			return nil
		}))
	}
	f.Fill("in", 3, 100<<10)
	s := f.Consume("in", broker.ConsumeOptions{})
	work := brokertest.Forward("out", f.Receive(s, 3)...)
	limit(1) // the file cannot grow
	if r := f.Result(s.Commit(work)); r.Settled != 0 || r.Err == nil || !strings.Contains(r.Err.Error(), "disk is full") {
		t.Fatalf("got %+v", r)
	}
	f.Ends(s)
	if b.Publish(t.Context(), brokertest.Numbered("in", 3, 4, 1<<20)...) == nil || b.Health() == nil {
		t.Fatal("a full disk went unnoticed")
	}
	limit(1 << 20)
	f.Relay(f.Consume("in", broker.ConsumeOptions{}), "out", 3)
	f.Holds("out", brokertest.IDs(0, 3))
	f.Must(b.Health())
}

func TestSpaceIsReused(t *testing.T) {
	b := open(t, newPath(t))
	f := brokertest.NewFixture(t, b)
	var pages [5]int
	for i := range pages {
		f.Fill("in", 100, 20<<10)
		f.Browse("in", func(int) broker.Verdict { return broker.Remove })
		f.Must(b.db.QueryRow(`PRAGMA page_count`).Scan(&pages[i]))
	}
	if pages[4] > pages[0]+2 {
		t.Errorf("the file grew: %v pages", pages)
	}
}

func TestLosingALockEndsTheSessionWithoutDuplicates(t *testing.T) {
	path := newPath(t)
	f := brokertest.NewFixture(t, open(t, path))
	f.Fill("in", 1, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	work := brokertest.Forward("out", f.Receive(s, 1)...)
	f.Must(os.Remove(s.(*session).holder.lock.Name()))
	f.Relay(f.Consume("in", broker.ConsumeOptions{}), "out", 1)
	if r := f.Result(s.Commit(work)); r.Err == nil {
		t.Error("two sessions settled one message")
	}
	f.Holds("out", brokertest.IDs(0, 1))
}

func TestOtherFilesAreRefused(t *testing.T) {
	for change, words := range map[string]string{
		`PRAGMA user_version = 99`:  "schema version 99",
		`PRAGMA application_id = 0`: "another kind",
	} {
		path := filepath.Join(t.TempDir(), "queues.db")
		f := brokertest.NewFixture(t, open(t, path))
		f.Must(f.Broker.Close())
		db, err := sql.Open("sqlite", path)
		f.Must(err)
		_, err = db.Exec(change)
		f.Must(err)
		f.Must(db.Close())
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
