package console

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/console/access"
	"github.com/weirflow/weir/runtime/store"
)

// templates are by page, each within the layout. They are parsed when first needed, since most commands need none.
var templates = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"link": link, "query": withQuery, "count": count, "number": number, "ago": ago, "when": when, "took": took,
		"clip": store.Clip, "sentence": sentence, "show": value.Show, "tone": toneOf, "excerpt": excerptOf, "cause": causeOf,
		"multiline": func(text string) bool { return strings.ContainsAny(text, "\r\n") },
	}).ParseFS(files, "pages/layout.html"))
	byName := map[string]*template.Template{}
	names, _ := fs.Glob(files, "pages/*.html") // the pattern is well formed
	for _, name := range names {
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return byName
})

// frame is what every template is given.
type frame struct {
	Data            any
	Section         string
	User            access.User
	SignedIn        bool
	Notice, Failure string
	// Here is the page's address, and Query its parameters.
	Here  string
	Query url.Values
	// Posted is the form of a change that failed.
	Posted url.Values
}

// Menu lists the sections, each with its path.
func (*frame) Menu() [][2]string {
	return [][2]string{
		{"Overview", root}, {"Errors", link("errors")}, {"Trips", link("trips")}, {"DVMs", link("dvms")},
		{"Jobs", link("jobs")}, {"Notifications", link("notifications")}, {"Changes", link("changes")},
	}
}

// ReadOnly reports whether forms are to be disabled.
func (f *frame) ReadOnly() bool { return f.User.Role != access.Operator }

// Typed is a field's value: what was posted, so that a refusal loses no typing, or else the given one.
func (f *frame) Typed(name, otherwise string) string {
	if f.Posted.Has(name) {
		return f.Posted.Get(name)
	}
	return otherwise
}

func (c *Console) render(w http.ResponseWriter, r *request, status int, p page, data any, failure error) {
	f := &frame{
		Data: data, Section: p.section, User: r.user, SignedIn: r.user.Name != "" && c.gate.HasTokens(),
		Notice: takeNotice(w, r.Request), Here: r.URL.RequestURI(), Query: r.URL.Query(), Posted: r.PostForm,
	}
	if r.URL.Path == "/" {
		f.Here = root
	}
	if failure != nil {
		f.Failure = sentence(failure.Error())
	}
	var html bytes.Buffer
	if err := templates()[p.template].Execute(&html, f); err != nil {
		c.Log.Error("a page of the console cannot be shown", "page", r.URL.Path, "cause", err)
		http.Error(w, "This page cannot be shown. That is a bug in weir, and its log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser has left
}

func (c *Console) renderProblem(w http.ResponseWriter, r *request, status int, err error) {
	titles := map[int]string{
		http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found",
		http.StatusBadRequest: "That form cannot be read", http.StatusServiceUnavailable: "This page cannot be shown now",
	}
	c.render(w, r, status, page{template: "problem"}, struct{ Title, Cause string }{titles[status], sentence(err.Error())}, nil)
}

// sentence leaves a first word that may be a name as it is.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first != "" && first != "weir" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return diag.Sentence(text)
}

// Templates count in both int and int64.
func number(n any) string             { return diag.Number(reflect.ValueOf(n).Int()) }
func count(n any, noun string) string { return diag.Plural(reflect.ValueOf(n).Int(), noun) }

const timeLayout = "2006-01-02 15:04:05 MST"

// when is a time in the server's zone.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(timeLayout)
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case t.IsZero():
		return "never"
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return strconv.Itoa(int(since.Minutes())) + " min ago"
	case since < 48*time.Hour:
		return diag.Plural(int(since.Hours()), "hour") + " ago"
	default:
		return diag.Plural(int(since.Hours()/24), "day") + " ago"
	}
}

func took(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// tone is how alarming something is, and the name of its CSS class.
type tone string

const (
	bad   tone = "bad"
	warn  tone = "warn"
	good  tone = "good"
	plain tone = "plain"
)

// toneOf takes any status, state, outcome or level.
func toneOf(status any) tone {
	switch fmt.Sprint(status) {
	case "parked", "failed", "waiting", "failing", "interrupted", "Error":
		return bad
	case "held", "handled", "paused", "stopped", "halted", "lapsed", "deleted", "Warning":
		return warn
	case "done", "resolved", "consuming", "complete", "alive", "added", "changed", "Normal":
		return good
	}
	return plain
}

// numberIn reads a parameter of the address that pages a list. It is 0 if there is none.
func (r *request) numberIn(name string) int64 {
	n, _ := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	return max(n, 0)
}

// firstPage cuts a list that was read with room for one more than a page. older
// is the address of the next page, or "".
func firstPage[T any](r *request, list []T, place func(T) int64) (shown []T, older string) {
	if len(list) <= pageSize {
		return list, ""
	}
	return list[:pageSize], withQuery(r.URL.RequestURI(), "before", strconv.FormatInt(place(list[pageSize-1]), 10))
}

// unixLines undoes what a browser does to the line ends in a form.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
