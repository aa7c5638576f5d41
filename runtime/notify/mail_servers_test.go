//go:build servers

package notify

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
	"github.com/weirflow/weir/runtime/testserver"
)

func smtp(label string, port int) string {
	return fmt.Sprintf("connection \"smtp\" %q {\nhost = \"127.0.0.1\"\nport = %d\ntls = \"none\"\nfrom = \"weir@utility.example\"\n}\n", label, port)
}

func mailing(port int, attributes ...string) string {
	return ops(append(attributes, `connection = connection.mail`, `to = ["ops@utility.example"]`, `admin = ["admin@utility.example"]`)...) + smtp("mail", port)
}

func onMailpit(t *testing.T, flags []string, test func(*testing.T, storetest.Database, *testserver.MailpitServer)) {
	storetest.EachDatabase(t, func(t *testing.T, d storetest.Database) { test(t, d, testserver.Mailpit(t, flags...)) })
}

// wantMails checks every mail so far, as "recipient: subject".
func wantMails(t *testing.T, pit *testserver.MailpitServer, want ...string) []testserver.ReceivedMail {
	t.Helper()
	mails := pit.Mails(t)
	var got []string
	for _, m := range mails {
		got = append(got, strings.TrimSuffix(m.To[0].Address, "@utility.example")+": "+m.Subject)
	}
	same(t, got, want)
	return mails
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came to pass that " + what)
		}
	}
}

func TestWhatAMailHolds(t *testing.T) {
	onMailpit(t, nil, func(t *testing.T, d storetest.Database, pit *testserver.MailpitServer) {
		s := newSite(t, d, mailing(pit.Port, `count = 1`, `console_url = "https://weir.utility.example/"`))
		s.fail(1, func(e *store.Error) { e.BusinessID = "=SUM(A1)" })
		s.after(0)
		s.set("", map[string]string{"attach": "false", "attachment_dir": "lists"})
		s.fail(1)
		s.after(0)
		s.set("", map[string]string{"content": "generic", "attach": "true", "halt": "true", "assignee": "jo@utility.example"})
		s.fail(1)
		s.after(0)
		mails := wantMails(t, pit, "ops: "+misses(1), "ops: "+misses(1), "ops: weir: 1 error in Orders")

		attached, located, generic := mails[0], mails[1], mails[2]
		name := "Orders-" + stamp(s.clock) + ".csv"
		same(t, attached.Attachments[0].FileName, name)
		has(t, string(attached.Attachments[0].Content), `"e1"`, `"'=SUM(A1)"`, `"no row for XX"`)

		path := filepath.Join(s.dir, "lists", name)
		has(t, located.Text, path, "https://weir.utility.example/console/errors?flow=orders&status=all", "weir errors show e2")
		saved, err := os.ReadFile(path)
		must(t, err)
		has(t, string(saved), `"e2"`)

		same(t, len(located.Attachments)+len(generic.Attachments), 0)
		same(t, strings.Contains(string(generic.Raw), "dvm_miss"), false)
		same(t, generic.Cc[0].Address, "jo@utility.example")
	})
}

func TestAStormGivesAFewSmallDigests(t *testing.T) {
	onMailpit(t, nil, func(t *testing.T, d storetest.Database, pit *testserver.MailpitServer) {
		s := newSite(t, d, mailing(pit.Port, `count = 1`, `content = "multiple"`, `interval = "0s"`))
		for range 10 {
			s.fail(1000, func(e *store.Error) {
				e.At, e.Text = fmt.Sprint("main.hcl:", s.failures%50), strings.Repeat("long ", 120)
			})
			s.after(10 * time.Second)
		}
		s.after(5 * time.Minute)
		one := "ops: " + misses(1)
		last := wantMails(t, pit, one, one, one, one, "ops: "+misses(996), "ops: "+misses(9000))[5]
		has(t, last.Text, "180 × dvm_miss", "5400 × other causes", "The file lists only the first 1000.")
		if len(last.Raw) > 1<<20 {
			t.Errorf("the digest has %d bytes", len(last.Raw))
		}
	})
}

// gate stands before a mail server, and hangs up on everyone until it is open.
func gate(t *testing.T, port int) (front int, open *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	open = new(atomic.Bool)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer client.Close()
				if !open.Load() {
					return
				}
				if server, err := net.Dial("tcp", testserver.Addr(port)); err == nil {
					defer server.Close()
					go io.Copy(client, server)
					io.Copy(server, client)
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, open
}

const toAdmin = "admin: weir: notifications for Orders failed"

func TestADeadMailServerLosesNoNotification(t *testing.T) {
	onMailpit(t, nil, func(t *testing.T, d storetest.Database, pit *testserver.MailpitServer) {
		port, open := gate(t, pit.Port)
		source := mailing(port, `count = 1`, `attachment_dir = "lists"`)
		s := newSite(t, d, source)
		for range 7 {
			s.fail(1)
			s.after(time.Minute)
		}
		same(t, len(s.logged.take("a notification failed")), 1)
		same(t, s.watch("Orders").Status(), Failing)

		s.restart(source)
		open.Store(true)
		s.after(time.Minute)
		s.after(time.Hour)
		has(t, wantMails(t, pit, "ops: "+misses(7), toAdmin)[1].Text, "It works again")
		same(t, s.watch("Orders").Status(), Alive)
		lists, err := os.ReadDir(filepath.Join(s.dir, "lists"))
		must(t, err)
		same(t, len(lists), 1)
	})
}

func TestTheAdministratorIsToldOnce(t *testing.T) {
	onMailpit(t, []string{"--smtp-allowed-recipients", "^(ops|admin)@"}, func(t *testing.T, d storetest.Database, pit *testserver.MailpitServer) {
		s := newSite(t, d, mailing(pit.Port, `count = 1`))
		s.set("", map[string]string{"to": "left@utility.example"})
		s.fail(1)
		s.after(0)
		s.after(time.Minute)
		has(t, wantMails(t, pit, toAdmin)[0].Text, "left@utility.example", "weir keeps trying", misses(1))

		s.set("", nil, "to")
		s.after(time.Minute)
		s.set("", map[string]string{"cc": "left@utility.example"})
		for range 2 {
			s.fail(1)
			s.after(time.Minute)
		}
		one := "ops: " + misses(1)
		has(t, wantMails(t, pit, toAdmin, one, one, toAdmin, one)[3].Text, "left@utility.example did not get the mail")
	})
}

func TestTheAdministratorHasAServerOfTheirOwn(t *testing.T) {
	onMailpit(t, nil, func(t *testing.T, d storetest.Database, pit *testserver.MailpitServer) {
		port, _ := gate(t, pit.Port)
		s := newSite(t, d, mailing(port, `count = 1`, `admin_connection = connection.spare`, `flows = [flow.orders]`)+smtp("spare", pit.Port))
		s.fail(1)
		s.after(0)
		wantMails(t, pit, toAdmin)
	})
}

func TestATemplatesAttachment(t *testing.T) {
	pit := testserver.Mailpit(t)
	s := newSite(t, storetest.Database{DataDir: t.TempDir()},
		mailing(pit.Port, `count = 1`, `attachment = [for e in digest.errors : { order = e.business_id, why = e.message }]`))
	s.fail(1)
	s.after(0)
	s.fail(200, func(e *store.Error) { e.Text = strings.Repeat("x", store.MaxErrorText) })
	s.after(0)
	mails := wantMails(t, pit, "ops: "+misses(1), "ops: "+misses(200))
	same(t, strings.Fields(string(mails[0].Attachments[0].Content)), strings.Fields("\uFEFF\"order\",\"why\" \"1\",\"no row for XX\""))
	large := mails[1].Attachments[0].Content
	has(t, string(large[maxAttachment-store.MaxErrorText:]), "73 more rows did not fit")
}

func TestReplicasSendEachNotificationOnce(t *testing.T) {
	onMailpit(t, nil, func(t *testing.T, d storetest.Database, pit *testserver.MailpitServer) {
		s := newSite(t, d, mailing(pit.Port, `count = 1`, `content = "multiple"`, `burst = 100`))
		start := func() (stop func()) {
			ctx, cancel := context.WithCancel(t.Context())
			var running sync.WaitGroup
			service := NewService(s.plan, d.Open(t), slog.New(s.logged))
			running.Go(func() { service.Run(ctx) })
			return func() { cancel(); running.Wait() }
		}
		stopFirst := start()
		eventually(t, "the first leads", func() bool { taken, _ := s.store.Leased(t.Context(), leaseName); return taken })
		stopSecond, stopThird := start(), start()
		s.fail(30)
		eventually(t, "a mail came", func() bool { return !s.watch("Orders").LastMail.IsZero() })
		stopFirst()
		s.fail(10)
		eventually(t, "all were told", func() bool {
			told, _ := s.store.CountErrors(t.Context(), store.ErrorFilter{Told: true})
			return told == 40
		})
		stopSecond()
		stopThird()
		mails := pit.Mails(t)
		same(t, len(mails), 40)
		for i, m := range mails {
			has(t, string(m.Attachments[0].Content), fmt.Sprintf(`"e%d"`, i+1))
		}
	})
}

func TestAMailThatIsTooLargeGoesWithoutItsAttachment(t *testing.T) {
	pit := testserver.Mailpit(t, "--max-message-size", "1")
	s := newSite(t, storetest.Database{DataDir: t.TempDir()}, mailing(pit.Port, `attachment = [for e in digest.errors : { why = e.message }]`))
	s.fail(100, func(e *store.Error) { e.Text = strings.Repeat("x", store.MaxErrorText) })
	s.after(0)
	mails := wantMails(t, pit, "ops: "+misses(100), toAdmin)
	has(t, mails[0].Text, "The attachment is left out")
	same(t, len(mails[0].Attachments), 0)
}
