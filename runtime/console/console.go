// Package console is the operator's web console. Pages are rendered on the server
// from embedded templates, and every change is a form that is posted to its page.
package console

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/console/access"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/notify"
)

const (
	root = "/console/"

	// MaxFormSize bounds what an operator can post, such as an edited message.
	MaxFormSize = 32 << 20
	pageTimeout = 20 * time.Second
	// changeTimeout lets a large retry finish, even after its browser has left.
	changeTimeout = 15 * time.Minute
	pageSize      = 50

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed pages static
var files embed.FS

// Console serves one site.
type Console struct {
	*engine.Engine
	gate     *access.Gate
	jobs     *job.Runner
	notify   *notify.Desk
	launcher *launcher
	levels   levelCache
	rates    rates
	pulse    pulseCache
	diagrams []*diagram
}

// New makes the console of a running site.
func New(e *engine.Engine, jobs *job.Runner, gate *access.Gate) *Console {
	return &Console{
		Engine: e, gate: gate, jobs: jobs, notify: notify.NewDesk(e.Plan, e.Store),
		launcher: newLauncher(), rates: newRates(e.Plan), diagrams: drawSite(e.Plan),
	}
}

// Run carries out the jobs that operators start, until ctx ends and they have stopped.
func (c *Console) Run(ctx context.Context) error {
	c.launcher.run(ctx)
	return nil
}

// page is one address of the console.
type page struct {
	path     string // a pattern, below root
	section  string // the item of the menu that it belongs to
	template string
	// show returns the template's data, or a *download.
	show func(*Console, *request) (any, error)
	// changes are chosen by the form's field "do". Each returns a sentence on what it did.
	changes changes
}

type changes map[string]func(*Console, *request) (string, error)

var pages []page

func addPages(more ...page) bool {
	pages = append(pages, more...)
	return true
}

// request is a request that the gate has let in.
type request struct {
	*http.Request
	user access.User
	// next is where the browser goes after a change. By default, that is the same page.
	next string
}

// Mount adds the console to mux, at / and under /console/.
func (c *Console) Mount(mux *http.ServeMux) {
	inner := http.NewServeMux()
	for _, p := range pages {
		inner.HandleFunc("GET "+root+p.path, c.guard(p, c.serveShow))
		if p.changes != nil {
			inner.HandleFunc("POST "+root+p.path, c.guard(p, c.serveChange))
		}
	}
	inner.HandleFunc("GET /{$}", c.guard(overviewPage, c.serveShow))
	inner.HandleFunc("GET "+root, c.guard(page{show: func(*Console, *request) (any, error) {
		return nil, notFound{errors.New("the console has no such page")}
	}}, c.serveShow))
	inner.HandleFunc("POST "+root+"sign-in", c.signIn)
	inner.HandleFunc("POST "+root+"sign-out", c.guard(page{}, c.signOut))
	static, _ := fs.Sub(files, "static") // the name is valid
	inner.Handle("GET "+root+"static/{file}", http.StripPrefix(root+"static", http.FileServerFS(static)))

	outer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		inner.ServeHTTP(w, r)
	})
	mux.Handle("/{$}", outer)
	mux.Handle(root, outer)
}

func (c *Console) guard(p page, serve func(http.ResponseWriter, *request, page)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, err := c.gate.Identify(r)
		switch {
		case errors.Is(err, access.ErrUnknown):
			c.askToSignIn(w, r, r.URL.RequestURI(), nil)
		case err != nil:
			c.renderProblem(w, &request{Request: r}, http.StatusForbidden, err)
		default:
			serve(w, &request{Request: r, user: user, next: r.URL.RequestURI()}, p)
		}
	}
}

func (c *Console) serveShow(w http.ResponseWriter, r *request, p page) { c.show(w, r, p, nil) }

// show renders a page, with the reason why a change to it failed, if one did.
func (c *Console) show(w http.ResponseWriter, r *request, p page, failure error) {
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	data, err := p.show(c, &request{Request: r.WithContext(ctx), user: r.user})
	if file, ok := data.(*download); ok && err == nil {
		file.serve(w)
		return
	}
	switch _, missing := errors.AsType[notFound](err); {
	case missing:
		c.renderProblem(w, r, http.StatusNotFound, err)
	case err != nil:
		c.renderProblem(w, r, http.StatusServiceUnavailable, errors.Join(failure, err))
	case failure != nil:
		c.render(w, r, http.StatusUnprocessableEntity, p, data, failure)
	default:
		c.render(w, r, http.StatusOK, p, data, nil)
	}
}

// notFound marks an error as the address's fault.
type notFound struct{ error }

// found passes on the result of looking a name up in the plan.
func found[T any](thing T, err error) (T, error) {
	if err != nil {
		err = notFound{err}
	}
	return thing, err
}

func (c *Console) serveChange(w http.ResponseWriter, r *request, p page) {
	log := c.Log.With("who", r.user.Name, "page", r.URL.Path)
	if r.user.Role != access.Operator {
		log.Warn("console change refused to a viewer")
		c.renderProblem(w, r, http.StatusForbidden, errors.New("you are signed in as a viewer, who can look but not change. Nothing was changed. Ask an operator"))
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, MaxFormSize)
	err := r.ParseForm()
	if err == nil && strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		err = r.ParseMultipartForm(MaxFormSize)
	}
	do := r.PostForm.Get("do")
	if err == nil && p.changes[do] == nil {
		err = errors.New("the form does not say what to do")
	}
	if err != nil {
		c.renderProblem(w, r, http.StatusBadRequest, err)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), changeTimeout)
	defer cancel()
	r.Request = r.WithContext(ctx)
	notice, err := p.changes[do](c, r)
	c.pulse.expire()
	if err != nil {
		log.Warn("console change failed", "action", do) // the cause may quote what was typed
		c.show(w, r, p, err)
		return
	}
	log.Info("console change", "action", do, "result", notice)
	leaveNotice(w, r.Request, notice)
	http.Redirect(w, r.Request, r.next, http.StatusSeeOther)
}

// link is the address of a page. Each segment is escaped.
func link(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return root + strings.Join(escaped, "/")
}

// withQuery sets parameters of an address, given as names and values in turn. An empty value removes one.
func withQuery(address string, pairs ...string) string {
	path, rest, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rest) // what cannot be read is left out
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
