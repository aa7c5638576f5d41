package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
)

// A transaction is the classes of its events, and the business event that they make.
type transaction struct {
	name    string
	classes []string
}

var (
	custCreate = transaction{"CustCreate", []string{
		"/event/notification/customer/pre_create", "/event/notification/service/create",
		"/event/billing/product/action/purchase", "/event/notification/customer/reg_complete",
	}}
	updateServices = transaction{"UpdateServices", []string{
		"/event/notification/service/pre_change", "/event/billing/product/action/cancel", "/event/notification/service/post_change",
	}}
	statusUpdate = transaction{"AccountStatusUpdate", []string{"/event/customer/status"}}
)

// brm is the bundle between a BRM and an ECE that the test plays.
type brm struct {
	*rig
	raised int
	want   map[string][]string // by account: each business event's name and the ids of its events

	mutex   sync.Mutex
	status  func(summary string) int // ECE's answer, or nil for success
	applied map[string][]string
	bodies  map[string]string // by message id
}

func onEachPlatform(t *testing.T, attributes string, test func(*brm)) {
	for _, platform := range platformNames() {
		t.Run(platform, func(t *testing.T) {
			b := &brm{rig: newRig(t, platform), want: map[string][]string{}, applied: map[string][]string{}, bodies: map[string]string{}}
			ece := httptest.NewServer(b)
			t.Cleanup(ece.Close)
			b.must(os.CopyFS(filepath.Join(b.dir, "dvms"), os.DirFS("../../dvms/brm-ece")))
			b.write("BRM_EVENTS", fmt.Sprintf(`
connection "http" "ece" { url = %q }
bundle "brm_ece" {
  source = "builtin:brm-ece"
  dvms   = "dvms"
  ece    = connection.ece
  retry  = { attempts = 2, backoff = "10ms" }
  %s
}`, ece.URL, attributes))
			test(b)
		})
	}
}

var (
	accountField = regexp.MustCompile(`(?m)^0 PIN_FLD_ACCOUNT_OBJ .* /account (\d+) `)
	eventField   = regexp.MustCompile(`(?m)^1 +PIN_FLD_POID .* /event\S+ (\d+) `)
)

// ServeHTTP is ECE. It applies a business event once, however often its id comes.
func (b *brm) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil { // weir was killed
		return
	}
	id, summary := request.Header.Get("Idempotency-Key"), strings.TrimPrefix(request.URL.Path, "/")
	for _, event := range eventField.FindAllSubmatch(body, -1) {
		summary += " " + string(event[1])
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.status != nil && b.status(summary) != http.StatusOK {
		w.WriteHeader(b.status(summary))
		return
	}
	switch before, repeated := b.bodies[id]; {
	case !repeated:
		account := string(accountField.FindSubmatch(body)[1])
		b.bodies[id], b.applied[account] = string(body), append(b.applied[account], summary)
	case before != string(body):
		b.t.Errorf("the id %s came with two bodies:\n%s\n%s", id, before, body)
	}
}

func (b *brm) answerWith(status func(summary string) int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.status = status
}

// raise makes the events of some transactions of an account.
func (b *brm) raise(account int, transactions ...transaction) (events []broker.Outgoing) {
	for _, tx := range transactions {
		summary, headers := tx.name, amqp091.Table{"account": strconv.Itoa(account), "transaction": int64(b.raised)}
		for _, class := range tx.classes {
			b.raised++
			summary += " " + strconv.Itoa(b.raised)
			body := fmt.Appendf(nil, "0 PIN_FLD_POID POID [0] 0.0.0.1 %s %d 0\n0 PIN_FLD_ACCOUNT_OBJ POID [0] 0.0.0.1 /account %d 0\n", class, b.raised, account)
			events = append(events, broker.Outgoing{Queue: "BRM_EVENTS", Message: broker.Message{ID: strconv.Itoa(b.raised), Headers: headers, Body: body}})
		}
		b.want[strconv.Itoa(account)] = append(b.want[strconv.Itoa(account)], summary)
	}
	return events
}

func (b *brm) appliedTo(account string) []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Clone(b.applied[account])
}

// expectAll waits until ECE has exactly what was raised, in order for each account.
func (b *brm) expectAll() {
	b.t.Helper()
	for account, want := range b.want {
		b.eventually("ECE has the events of "+account, func() bool { return len(b.appliedTo(account)) >= len(want) })
	}
	for _, queue := range []string{"BRM_EVENTS", "BRM_BUSINESS_EVENTS", "IFW_SYNC_QUEUE", "ECE_ACK_QUEUE"} {
		b.awaitDepth(queue, 0)
	}
	b.awaitErrors(0, "--status", "parked,held")
	for account, want := range b.want {
		if got := b.appliedTo(account); !slices.Equal(got, want) {
			b.t.Errorf("the account %s:\n got %q\nwant %q", account, got, want)
		}
	}
}

func TestInterleavedTransactionsSurviveKills(t *testing.T) {
	onEachPlatform(t, "", func(b *brm) {
		const accounts, kills = 1000, 5
		var waiting [][]broker.Outgoing
		for account := range accounts {
			waiting = append(waiting, b.raise(account, custCreate, statusUpdate, updateServices))
		}
		var events []broker.Outgoing
		for random := rand.New(rand.NewPCG(1, 2)); len(waiting) > 0; {
			i := random.IntN(len(waiting))
			if events, waiting[i] = append(events, waiting[i][0]), waiting[i][1:]; len(waiting[i]) == 0 {
				waiting = slices.Delete(waiting, i, i+1)
			}
		}
		active := b.start()
		for wave := range slices.Chunk(events, len(events)/kills) {
			standby := b.start()
			b.send(wave...)
			b.eventually("the wave is under way", func() bool { return b.depth("BRM_EVENTS") < len(wave)/4 })
			active.Kill()
			active = standby
		}
		b.expectAll()
	})
}

func TestEitherSideCanBeDown(t *testing.T) {
	onEachPlatform(t, `reprocess = "* * * * * *"`, func(b *brm) {
		const accounts = 20
		raise := func(tx transaction) {
			for account := range accounts {
				b.send(b.raise(account, tx)...)
			}
		}
		b.weir("flow", "pause", "update")
		running := b.start()
		raise(custCreate)
		b.awaitDepth("IFW_SYNC_QUEUE", accounts)

		b.weir("flow", "pause", "publish")
		running.Stop(os.Interrupt)
		b.weir("flow", "resume", "update")
		b.start()
		b.expectAll()
		raise(updateServices)
		b.awaitDepth("BRM_BUSINESS_EVENTS", accounts)

		b.answerWith(func(string) int { return http.StatusServiceUnavailable })
		b.weir("flow", "resume", "publish")
		raise(statusUpdate)
		b.eventually("an event is suspended", func() bool { return strings.Contains(b.weir("errors", "list", "--json"), `"update"`) })
		b.answerWith(nil)
		b.expectAll()
	})
}

func TestATransactionThatTimesOutIsParkedWholeAndCanBeRetried(t *testing.T) {
	onEachPlatform(t, `transaction_timeout = "2s"`, func(b *brm) {
		events := b.raise(1, custCreate, statusUpdate)
		b.send(events[:3]...)
		running := b.start()
		b.awaitErrors(3, "--code", "group_timeout")
		b.eventually("the report has each as failed", func() bool {
			return strings.Count(b.weir("queue", "report", "BRM_EVENTS", "--state", "failed"), "/event/") == 3
		})
		running.Kill()
		b.start()
		b.send(events[3:]...)
		b.awaitErrors(2, "--status", "held")
		b.weir("queue", "retry", "BRM_EVENTS")
		b.expectAll()
	})
}

func TestEachSchemaHasItsOwnQueueForAnotherUpdaterToRead(t *testing.T) {
	onEachPlatform(t, "updater = false\nschemas = { primary = \"\", second = \"_2\" }", func(b *brm) {
		second := b.raise(1, updateServices, statusUpdate, statusUpdate)
		for i := range second {
			second[i].Queue += "_2"
		}
		b.send(append(b.raise(1, custCreate), second...)...)
		b.start()
		b.awaitDepth("IFW_SYNC_QUEUE", 1)
		b.awaitDepth("IFW_SYNC_QUEUE_2", 3)
		const want = "QUEUE EVENT READY PROCESSED FAILED IFW_SYNC_QUEUE CustCreate 1 0 0 " +
			"IFW_SYNC_QUEUE_2 AccountStatusUpdate 2 0 0 IFW_SYNC_QUEUE_2 UpdateServices 1 0 0"
		if got := b.weir("queue", "report", "IFW_SYNC_QUEUE", "IFW_SYNC_QUEUE_2"); strings.Join(strings.Fields(got), " ") != want {
			b.t.Errorf("the report is\n%s", got)
		}
	})
}

func TestAReportCountsALongBacklog(t *testing.T) {
	onEachPlatform(t, "", func(b *brm) {
		const backlog = broker.Window + 100
		b.send(b.raise(1, slices.Repeat([]transaction{statusUpdate}, backlog)...)...)
		ready := 0
		for line := range strings.Lines(b.weir("queue", "report", "BRM_EVENTS", "--json")) {
			var count struct{ Ready int }
			b.must(json.Unmarshal([]byte(line), &count))
			ready += count.Ready
		}
		if ready != backlog {
			b.t.Errorf("the report has %d ready, want %d", ready, backlog)
		}
	})
}

func TestAMalformedEventIsParkedWithItsLineAndHoldsItsTransaction(t *testing.T) {
	onEachPlatform(t, "", func(b *brm) {
		events := b.raise(1, custCreate, statusUpdate)
		mended := filepath.Join(b.t.TempDir(), "mended.flist")
		b.must(os.WriteFile(mended, events[1].Body, 0o600))
		events[1].Body = append(events[1].Body, "0 PIN_FLD_LOGIN STR [0] unquoted\n"...)
		b.send(append(events, b.raise(2, statusUpdate)...)...)
		b.start()
		b.eventually("the other account is through", func() bool { return len(b.appliedTo("2")) == 1 })
		b.awaitErrors(1, "--code", "unparsable", "--id", "1") // it is recorded after its batch is published
		parked := b.weir("errors", "list", "--json", "--code", "unparsable", "--id", "1")
		if !strings.Contains(parked, "line 3") || len(b.appliedTo("1")) > 0 {
			b.t.Fatalf("ECE has %q, and parked is %s", b.appliedTo("1"), parked)
		}
		b.weir("errors", "retry", regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(parked)[1], "--body", mended)
		b.expectAll()
	})
}

func TestALaterEventNeverPassesASuspendedOne(t *testing.T) {
	onEachPlatform(t, "", func(b *brm) {
		b.answerWith(func(summary string) int {
			if strings.HasPrefix(summary, updateServices.name) {
				return http.StatusUnprocessableEntity
			}
			return http.StatusOK
		})
		running := b.start()
		b.send(b.raise(1, custCreate, updateServices, statusUpdate)...)
		b.awaitDepth("ECE_SUSPENSE_QUEUE", 2)
		running.Stop(os.Interrupt) // a kill might repeat them, and the count below is exact
		b.start()
		b.send(b.raise(1, statusUpdate)...)
		b.awaitErrors(3, "--status", "parked,held")
		b.weir("queue", "retry", "ECE_SUSPENSE_QUEUE") // too soon
		b.send(b.raise(2, statusUpdate)...)
		b.eventually("the other account is through", func() bool { return len(b.appliedTo("2")) == 1 })
		b.awaitErrors(0, "--status", "retrying")
		if got := b.appliedTo("1"); !slices.Equal(got, b.want["1"][:1]) {
			b.t.Fatalf("ECE has %q", got)
		}
		b.answerWith(nil)
		b.weir("queue", "retry", "ECE_SUSPENSE_QUEUE")
		b.send(b.raise(1, statusUpdate)...)
		b.expectAll()
	})
}
