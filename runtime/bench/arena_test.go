//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/connect"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/testserver"
)

// workload is count copies of one message, for a site.
type workload struct {
	name    string
	site    string
	environ []string
	count   int
	routes  []route
	// input and expected are those of the first route.
	input, expected []byte
	// unordered is set where the site lets messages overtake each other.
	unordered bool
}

// route is a queue that is filled, and those that must each get as many messages.
type route struct {
	from  string
	to    []string
	input func(n int) []byte // by default, the workload's input
}

func (w workload) expects(output []byte) bool {
	return w.expected == nil || bytes.Equal(output, w.expected)
}
func (w workload) sent(output []byte) bool { return bytes.Equal(output, w.input) }

var leafElement = regexp.MustCompile(`<\w+>[^<]+</`)

// expectsInAnyOrder compares the leaves, for a peer that sorts an object's keys.
func (w workload) expectsInAnyOrder(output []byte) bool {
	leaves := func(document []byte) [][]byte {
		return slices.SortedFunc(slices.Values(leafElement.FindAll(document, -1)), bytes.Compare)
	}
	return slices.EqualFunc(leaves(output), leaves(w.expected), bytes.Equal)
}

// arena is a new broker with a workload's queues.
type arena struct {
	broker.Broker
	t                    testing.TB
	url, dataDir, listen string
	close                func()
}

func newArena(t testing.TB, w workload, c contender) *arena {
	a := &arena{t: t, dataDir: t.TempDir(), listen: testserver.Addr(testserver.FreePort())}
	if !c.embedded {
		a.url = testserver.SharedRabbitMQ(t).VHost(t)
	}
	var err error
	a.Broker, err = connect.Open(a.url, a.dataDir, nil, nil)
	must(t, err)
	must(t, a.Declare(t.Context(), engine.Queues(loadSite(t, w.site))))
	a.close = func() {
		must(t, a.Close())
		must(t, os.RemoveAll(a.dataDir))
		if address, _ := url.Parse(a.url); !c.embedded {
			testserver.SharedRabbitMQ(t).API(t, http.MethodDelete, "vhosts"+address.Path, "")
		}
	}
	return a
}

func (a *arena) fill(w workload, r route) {
	var batch []broker.Outgoing
	for n, size := 0, 0; n < w.count; n++ {
		body := w.input
		if r.input != nil {
			body = r.input(n)
		}
		id := strconv.Itoa(n)
		batch = append(batch, broker.Outgoing{Queue: r.from, Message: broker.Message{ID: id, CorrelationID: id, Body: body}})
		if size += len(body); size > 4<<20 || n == w.count-1 {
			must(a.t, a.Publish(a.t.Context(), batch...))
			batch, size = nil, 0
		}
	}
}

func (a *arena) delivered(w workload) (total, wanted int) {
	for _, r := range w.routes {
		for _, queue := range r.to {
			depth, err := a.Depth(a.t.Context(), queue)
			must(a.t, err)
			total, wanted = total+depth, wanted+w.count
		}
	}
	return total, wanted
}

// figures are the result of one run.
type figures struct {
	rate   float64 // inputs a second
	cpu    float64 // the contender's microseconds for each
	memory float64 // its peak, in MB
	mapped float64 // how much of that is its program's file, which the kernel can drop
}

// drain times a contender through pre-filled queues, from its first output to its last.
func drain(t testing.TB, w workload, c contender) figures {
	a := newArena(t, w, c)
	defer a.close()
	for _, r := range w.routes {
		a.fill(w, r)
	}
	syscall.Sync() // so that the filling's writes are not charged to the contender
	time.Sleep(time.Second)
	process := testserver.Start(t, c.command(t, w, a))
	var began time.Time
	var first, total, wanted int
	for deadline := time.Now().Add(10 * time.Minute); total == 0 || total < wanted; {
		time.Sleep(25 * time.Millisecond)
		if total, wanted = a.delivered(w); first == 0 {
			began, first = time.Now(), total
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s delivered %d of %d:\n%s", c.name, total, wanted, process.Log())
		}
	}
	elapsed, memory, mapped := time.Since(began), process.PeakMemory(), process.MappedMemory()
	process.Stop(syscall.SIGTERM)
	a.audit(w, c)
	inputs := float64(w.count * len(w.routes))
	return figures{
		rate:   inputs * float64(wanted-first) / float64(wanted) / elapsed.Seconds(),
		cpu:    float64(process.CPU().Microseconds()) / inputs,
		memory: float64(memory) / (1 << 20),
		mapped: float64(mapped) / (1 << 20),
	}
}

// audit fails unless every input gave one right output.
func (a *arena) audit(w workload, c contender) {
	for _, queue := range w.routes[0].to {
		n, lastRight := 0, []byte(nil)
		must(a.t, a.Browse(a.t.Context(), queue, func(m *broker.Message) (broker.Verdict, error) {
			if c.ordered && !w.unordered && m.CorrelationID != strconv.Itoa(n) {
				return broker.Stop, fmt.Errorf("%s: output %d is of input %s", c.name, n, m.CorrelationID)
			}
			if !bytes.Equal(m.Body, lastRight) && !c.right(w, m.Body) {
				return broker.Stop, fmt.Errorf("%s: output %d is wrong: %.300s", c.name, n, m.Body)
			}
			n, lastRight = n+1, m.Body
			return broker.Remove, nil
		}))
		if n != w.count {
			a.t.Fatalf("%s: %d outputs for %d inputs", c.name, n, w.count)
		}
	}
}

// latencies sends one message at a time to a queue, and times each until it is on another.
func (a *arena) latencies(from, to string, count int, body func(n int) []byte) []time.Duration {
	session, err := a.Consume(a.t.Context(), to, broker.ConsumeOptions{MaxCount: 16, MaxBytes: 1 << 20})
	must(a.t, err)
	defer session.Close()
	const warmUp = 20
	var times []time.Duration
	for n := range warmUp + count {
		began := time.Now()
		must(a.t, a.Publish(a.t.Context(), broker.Outgoing{Queue: from, Message: broker.Message{ID: strconv.Itoa(n), Body: body(n)}}))
		delivery := <-session.Deliveries()
		times = append(times, time.Since(began))
		must(a.t, (<-session.Commit([]broker.Work{{Input: delivery}})).Err)
		time.Sleep(3 * time.Millisecond) // until all is idle again
	}
	return times[warmUp:]
}
