package console_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/console/access"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/store"
)

const (
	operatorToken = "the-token-of-an-operator"
	viewerToken   = "the-token-of-a-mere-viewer"
	patience      = time.Minute
)

// site is testdata/site, running, with a client that keeps its cookies.
type site struct {
	*testing.T
	*host.Host
	url    string
	client *http.Client
}

// startSite has the operator Olga and the viewer Victor. Its client is signed in as Olga.
func startSite(t *testing.T) *site {
	t.Parallel()
	tokens, err := access.ParseTokens("Olga:operator:" + operatorToken + "\nVictor:viewer:" + viewerToken)
	must(t, err)
	dir, err := block.OnDisk("testdata/site", ".")
	must(t, err)
	plan, diags := dsl.Load(dir, dsl.Options{Catalog: catalog.Kinds})
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	h, err := host.Open(t.Context(), plan, host.Config{DataDir: t.TempDir(), Tokens: tokens, History: store.HistoryOptions{Interval: 20 * time.Millisecond}})
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- h.Serve(ctx, listener, func() { close(started) }) }()
	select {
	case <-started:
	case err := <-ended:
		t.Fatal(err)
	}
	jar, _ := cookiejar.New(nil)
	s := &site{T: t, Host: h, url: "http://" + listener.Addr().String() + "/console/", client: &http.Client{Jar: jar, Transport: new(http.Transport)}}
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		cancel()
		must(t, <-ended)
		h.Close()
	})
	s.post("sign-in", "token", operatorToken).is(http.StatusOK)
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func order(id, account, country, quantity string) string {
	return fmt.Sprintf("<order><id>%s</id><account>%s</account><country>%s</country><quantity>%s</quantity></order>",
		html.EscapeString(id), account, html.EscapeString(country), quantity)
}

func (s *site) send(bodies ...string) {
	s.Helper()
	for _, body := range bodies {
		must(s, s.Broker.Publish(s.Context(), broker.Outgoing{Queue: "orders", Message: broker.Message{ID: store.NewID(), Body: []byte(body)}}))
	}
}

// waiting returns the parked and held errors, oldest first, once there are n.
func (s *site) waiting(n int) (list []store.Error) {
	s.Helper()
	s.await(fmt.Sprint(n, " waiting errors"), func() bool {
		list, _ = s.Store.OldestErrors(s.Context(), store.ErrorFilter{Statuses: store.Waiting}, 1000)
		return len(list) == n
	})
	return list
}

// printed takes exactly these bodies from the last queue.
func (s *site) printed(want ...string) {
	s.Helper()
	var got []string
	s.await(fmt.Sprint(want), func() bool {
		must(s, s.Broker.Browse(s.Context(), "printed", func(m *broker.Message) (broker.Verdict, error) {
			got = append(got, strings.TrimSpace(declaration.ReplaceAllString(string(m.Body), "")))
			return broker.Remove, nil
		}))
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		s.Fatalf("printed %q, want %q", got, want)
	}
}

var declaration = regexp.MustCompile(`^<\?xml.*?\?>`)

func bill(id, country, total string) string {
	return fmt.Sprintf("<bill><id>%s</id><country>%s</country><total>%s</total></bill>", id, country, total)
}

// reply is a page, after any redirects.
type reply struct {
	*testing.T
	*http.Response
	body string
}

func (s *site) read(response *http.Response, err error) reply {
	s.Helper()
	must(s, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s, err)
	return reply{s.T, response, string(body)}
}

func (s *site) get(path string) reply {
	s.Helper()
	return s.read(s.client.Get(s.url + path))
}

// post takes a form's names and values in turn.
func (s *site) post(path string, fields ...string) reply {
	s.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return s.read(s.client.PostForm(s.url+path, form))
}

// shows waits until a page has all these words.
func (s *site) shows(path string, words ...string) reply {
	s.Helper()
	page := s.get(path)
	for deadline := time.Now().Add(patience); page.lacks(words) != "" && time.Now().Before(deadline); page = s.get(path) {
		time.Sleep(50 * time.Millisecond)
	}
	return page.says(words...)
}

var tag = regexp.MustCompile(`<[^>]*>`)

func (r reply) text() string {
	return html.UnescapeString(strings.Join(strings.Fields(tag.ReplaceAllString(r.body, " ")), " "))
}

func (r reply) lacks(words []string) string {
	for _, word := range words {
		if !strings.Contains(r.text(), word) {
			return word
		}
	}
	return ""
}

func (r reply) says(words ...string) reply {
	r.Helper()
	if word := r.lacks(words); word != "" {
		r.Fatalf("%s does not say %q:\n%s", r.Request.URL, word, r.text())
	}
	return r
}

func (r reply) is(status int) reply {
	r.Helper()
	if r.StatusCode != status {
		r.Fatalf("%s answered %d, want %d:\n%s", r.Request.URL, r.StatusCode, status, r.text())
	}
	return r
}

// field is the value of a form's first input of that name.
func (r reply) field(name string) string {
	r.Helper()
	match := regexp.MustCompile(`name="` + regexp.QuoteMeta(name) + `" value="([^"]*)"`).FindStringSubmatch(r.body)
	if match == nil {
		r.Fatalf("%s has no field %s", r.Request.URL, name)
	}
	return html.UnescapeString(match[1])
}

// markup would add an element and an attribute to a page that took it for HTML.
const markup = `"'><i id=planted>`

// fill gives every page something to show, with markup wherever a message or an
// operator can put text. It returns an address of each kind of page.
func (s *site) fill() []string {
	s.Helper()
	s.send(order(markup, "a", markup, "1"), order("2", "a", "US", "1"), order("3", "b", "US", "many"), markup, order("5", "c", "US", "1"))
	list := s.waiting(4)
	s.post("dvms/country/row", "do", "save", "cell.code", "X"+markup, "cell.name", markup).is(http.StatusOK)
	s.post("jobs/statements", "do", "start", "param.last", markup).is(http.StatusOK)
	s.shows("jobs/statements/1", "Resume run 1")
	s.shows("dvms/country?tab=misses", markup)
	s.shows("notifications", "Resolve")
	s.shows("trips?id=5", "printing done")
	id := url.QueryEscape(markup)
	return []string{
		"", "flows/billing", "errors", "errors?q=" + id, "errors?status=all&like=" + list[0].ID,
		"errors/" + list[0].ID, "errors/" + list[1].ID, "errors/" + list[2].ID + "#edit", "errors/" + list[3].ID,
		"trips", "trips?id=5", "trips?id=" + id, "dvms", "dvms/country", "dvms/country?tab=misses", "dvms/country?tab=changes",
		"dvms/country?tab=history", "dvms/country/row?id=X" + id, "jobs", "jobs/statements", "jobs/statements/1",
		"notifications", "notifications/operations/billing", "changes",
	}
}
