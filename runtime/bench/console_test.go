//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	shipped "github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/testserver"
	"github.com/weirflow/weir/runtime/trigger"
)

const storedErrors, storedTrips = 100_000, 1_000_000

func TestConsolePages(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) { timePages(t, "SQLite", "") })
	t.Run("PostgreSQL", func(t *testing.T) { timePages(t, "PostgreSQL", testserver.Postgres(t).Database(t)) })
}

// timePages makes a change before each request, so that no page comes from the console's cache.
func timePages(t *testing.T, name, storeURL string) {
	site, err := block.OnDisk(testdata(t, "console"), ".")
	must(t, err)
	plan, diags := dsl.Load(site, dsl.Options{Catalog: catalog.Kinds, Builtin: shipped.Files})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	h, err := host.Open(t.Context(), plan, host.Config{StoreURL: storeURL, DataDir: t.TempDir()})
	must(t, err)
	defer h.Close()
	flows := slices.DeleteFunc(slices.Clone(plan.Flows), func(flow *dsl.Flow) bool { return trigger.Of(flow) == nil })
	common, rare, other := storeErrors(t, h.Store, flows)
	storeTrips(t, h.Store, flows)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- h.Serve(ctx, listener, nil) }()
	defer func() {
		stop()
		must(t, <-ended)
	}()
	awaitQuiet(t)
	console := "http://" + listener.Addr().String() + "/console/"
	unfollowing := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	post := func(path string, form url.Values) {
		_, err := readPage(unfollowing.PostForm(console+path, form))
		must(t, err)
	}
	post("jobs/nightly", url.Values{"do": {"start"}})

	table("The console on "+name+", with 100,000 errors and 1,000,000 trips", "Page", "Median, ms", "Slowest, ms", "weir's CPU, ms")
	for _, page := range []struct{ name, path, words string }{
		{"overview", "", "90,000"},
		{"a flow", "flows/" + flows[0].Path, "Latest trips"},
		{"errors, by cause", "errors", "Retry all 90,000"},
		{"all errors, by cause", "errors?status=all", "is not a number"},
		{"errors of a flow", "errors?flow=" + flows[0].Path, "is not a number"},
		{"errors of a queue", "errors?queue=" + trigger.Of(flows[0]).Queue.Name, "is not a number"},
		{"the 50,000 errors of a cause", "errors?like=" + common, "Retry all 50,000"},
		{"search, for a common text", "errors?q=actual", "Older"},
		{"search, for a rare text", fmt.Sprintf("errors?q=%010d", 54321*7919), "Retry all 1…"},
		{"search, for an absent text", "errors?q=estimated", "No such errors"},
		{"an error", "errors/" + other, "Retry this message"},
		{"a common DVM miss", "errors/" + common, "Add the row and retry"},
		{"a rare DVM miss", "errors/" + rare, "Add the row and retry 1 message"},
		{"trips", "trips", "sp-"},
		{"trips of an id", "trips?id=sp-1234", "Its errors"},
		{"trips of an outcome", "trips?outcome=parked", "sp-"},
		{"DVMs", "dvms", missedDVM},
		{"a DVM", "dvms/" + missedDVM, "Export the file"},
		{"jobs", "jobs", "nightly"},
		{"a run", "jobs/nightly/1", "Run 1"},
		{"notifications", "notifications", "Settings"},
		{"changes", "changes", "job run"},
	} {
		var times, costs []float64
		for range 3 * rounds() {
			post("", url.Values{"do": {"resume"}, "flow": {flows[0].Path}})
			began, used := time.Now(), ownCPU(t)
			text, err := readPage(http.Get(console + page.path))
			times, costs = append(times, time.Since(began).Seconds()*1000), append(costs, (ownCPU(t)-used).Seconds()*1000)
			if err != nil || !strings.Contains(text, page.words) {
				t.Errorf("%s lacks %q: %v", page.name, page.words, err)
				break
			}
		}
		fmt.Printf("| %s | %.0f | %.0f | %.0f |\n", page.name, percentile(times, 50), slices.Max(times), percentile(costs, 50))
	}
}

func readPage(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s: %s", response.Status, text)
	}
	return string(text), err
}

func ownCPU(t testing.TB) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// awaitQuiet lets the notifications work through the stored errors.
func awaitQuiet(t testing.TB) {
	for range 60 {
		used := ownCPU(t)
		if time.Sleep(3 * time.Second); ownCPU(t)-used < 100*time.Millisecond {
			return
		}
	}
}

const missedDVM = "OUCCB_OUMDM_Country"

// storeErrors records errors with 2 KB bodies. Half miss the same row, a tenth were
// handled, and the rest are spread over every flow. It returns the ids of three.
func storeErrors(t testing.TB, s *store.Store, flows []*dsl.Flow) (commonMiss, rareMiss, other string) {
	random := rand.New(rand.NewPCG(1, 2))
	var batch []store.Effects
	for i := range storedErrors {
		flow := flows[i/10%len(flows)]
		e := store.Error{
			ID: store.NewID(), BusinessID: fmt.Sprint("sp-", i), Class: value.Business,
			Code: value.NotNumber, Text: `"lots" is not a number`, At: fmt.Sprint("main.hcl:", i%7),
		}
		miss := func(code, at string) {
			flow, e.Code, e.At = flows[0], value.DVMMiss, at
			e.Text = fmt.Sprintf("the DVM %s has no row with OUCCB_CountryCode = %q", missedDVM, code)
			e.Details = map[string]string{"dvm": missedDVM, "column": "OUCCB_CountryCode", "value": code}
		}
		switch {
		case i%2 == 0:
			miss("XA", "main.hcl:10")
			commonMiss = e.ID
		case i == 1:
			miss("XB", "main.hcl:11")
			rareMiss = e.ID
		case i%10 == 9:
			e.Status = store.Handled
		default:
			other = e.ID
		}
		e.Flow, e.FlowName, e.Queue = flow.Path, flow.Name, trigger.Of(flow).Queue.Name
		e.Message.Body = fmt.Appendf(nil, "<sync><servicePoint>%010d</servicePoint>", i*7919)
		for len(e.Message.Body) < 2000 {
			e.Message.Body = fmt.Appendf(e.Message.Body, "<read><meter>M%07d</meter><status>ACTUAL</status></read>", random.IntN(1e7))
		}
		if batch = append(batch, store.Effects{Errors: []store.Error{e}}); len(batch) == 1000 {
			must(t, s.Apply(t.Context(), batch...))
			batch = nil
		}
	}
	return commonMiss, rareMiss, other
}

func storeTrips(t testing.TB, s *store.Store, flows []*dsl.Flow) {
	history, start := s.History(store.HistoryOptions{}), time.Now().Add(-24*time.Hour)
	for i := range storedTrips {
		trip := store.Trip{
			Flow: flows[i%len(flows)].Path, BusinessID: fmt.Sprint("sp-", i/2), MessageID: store.NewID(), Outcome: "done",
			Started: start.Add(time.Duration(i) * 80 * time.Millisecond), Took: time.Millisecond,
		}
		if i%1001 == 0 {
			trip.Outcome = "parked"
		}
		if history.Record(trip); i%5000 == 0 {
			must(t, history.Flush(t.Context()))
		}
	}
	must(t, history.Close())
	if history.Dropped() > 0 {
		t.Fatal("the history dropped trips")
	}
}

func TestEndToEndWithTheConsoleOpen(t *testing.T) {
	var pages atomic.Int64
	watched := weir
	watched.name = "weir, with the overview, errors and a flow's page open"
	watched.command = func(t testing.TB, w workload, a *arena) *exec.Cmd {
		for _, path := range []string{"", "errors", "flows/" + loadSite(t, w.site).Flows[0].Path} {
			go keepOpen(t.Context(), "http://"+a.listen+"/console/"+path, &pages)
		}
		return weirCommand(t, w, a)
	}
	results := race(t, usagePoints(t, "small"), weir, watched)
	table("End to end, with the console open", "Contender", "msg/s", "As a share", "CPU, µs/msg")
	for _, name := range []string{weir.name, watched.name} {
		fmt.Printf("| %s | %.0f | %.3f | %.1f |\n", name, results[name].rate, results[name].rate/results[weir.name].rate, results[name].cpu)
	}
	if pages.Load() < int64(3*rounds()) {
		t.Errorf("only %d pages were served", pages.Load())
	}
}

// keepOpen refreshes a page three times as often as its script does, from when weir starts until it stops.
func keepOpen(ctx context.Context, address string, pages *atomic.Int64) {
	for opened := false; ctx.Err() == nil; time.Sleep(time.Second) {
		if _, err := readPage(http.Get(address)); err == nil {
			opened = true
			pages.Add(1)
		} else if opened {
			return
		}
	}
}
