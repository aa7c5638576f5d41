//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func corner(t testing.TB, name, flow string, count int, input, expected string) workload {
	return workload{
		name: name, site: testdata(t, "corners"), environ: []string{"WEIR_VAR_corner=" + flow},
		count: count, routes: inToOut, input: []byte(input), expected: []byte(expected),
	}
}

func join(count int, separator string, item func(n int) string) string {
	items := make([]string, count)
	for n := range items {
		items[n] = item(n)
	}
	return strings.Join(items, separator)
}

func jsonOrders(t testing.TB) workload {
	const lines = 24
	in := join(lines, ",", func(n int) string {
		return fmt.Sprintf(`{"sku":"kwh-%03d","price":0.25,"quantity":%d,"note":"tier %d of the winter rate"}`, n, 4*n, n)
	})
	out := join(lines, ",", func(n int) string { return fmt.Sprintf(`{"sku":"KWH-%03d","amount":%d.00}`, n, n) })
	return corner(t, "JSON, 2 KB, with arithmetic", "json", 40_000, `{"id":"A1","lines":[`+in+`]}`, `{"order":"A1","lines":[`+out+`]}`)
}

// document is copied whole, with one field changed.
func document(t testing.TB, name string, count int, content string) workload {
	with := func(status string) string {
		return "<document>" + content + "<status>" + status + "</status></document>"
	}
	return corner(t, name, "set", count, with("new"), with("seen"))
}

func wide(t testing.TB) workload {
	return document(t, "Wide XML: 5,000 differently named fields", 2000, join(5000, "", func(n int) string { return fmt.Sprintf("<f%d>%d</f%[1]d>", n, n) }))
}

func deep(t testing.TB) workload {
	return document(t, "Deep XML: 200 levels", 30_000, strings.Repeat("<level>", 200)+"x"+strings.Repeat("</level>", 200))
}

func tenMegabytes(t testing.TB) workload {
	repeatWithin := func(document []byte, element string) []byte {
		from := bytes.Index(document, []byte("<"+element+">")) + len(element) + len("<>")
		to := bytes.Index(document, []byte("</"+element+">"))
		return bytes.Join([][]byte{document[:from], bytes.Repeat(document[from:to], 100), document[to:]}, nil)
	}
	w := usagePoints(t, "large")
	w.name, w.count = "XML, 10 MB", 40
	w.input, w.expected = repeatWithin(w.input, "readings"), repeatWithin(w.expected, "Intervals")
	return w
}

func fanOut(t testing.TB) workload {
	message := string(read(t, "small.xml"))
	w := corner(t, "Fan-out to three queues", "fan_out", 20_000, message, message)
	w.routes = []route{{from: "in", to: []string{"out", "copy.a", "copy.b"}}}
	return w
}

func calls(t testing.TB) workload {
	const reply = `{"accepted":true}`
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(5 * time.Millisecond)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(service.Close)
	w := corner(t, "An `http` call of 5 ms, with `order_by` over 1,000 keys", "http", 10_000, `{"id":"0"}`, reply)
	w.environ, w.unordered = append(w.environ, "WEIR_VAR_service="+service.URL), true
	w.routes = []route{{from: "in", to: []string{"out"}, input: func(n int) []byte { return fmt.Appendf(nil, `{"id":"%d"}`, n%1000) }}}
	return w
}

func TestCorners(t *testing.T) {
	table("Other work", "Work", "msg/s", "Bare relay of its inputs", "CPU, µs/msg", "Peak memory, MB")
	for _, c := range []struct {
		name string
		make func(testing.TB) workload
	}{{"json", jsonOrders}, {"10MB", tenMegabytes}, {"wide", wide}, {"deep", deep}, {"fan_out", fanOut}, {"http", calls}} {
		t.Run(c.name, func(t *testing.T) {
			w := c.make(t)
			relayed := w
			relayed.routes = inToOut
			own, limit := race(t, w, weir)[weir.name], race(t, relayed, bareRelay)[bareRelay.name]
			fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f |\n", w.name, own.rate, limit.rate, own.cpu, own.memory)
		})
	}
}
