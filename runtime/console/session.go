package console

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/console/access"
	"github.com/weirflow/weir/runtime/store"
)

const (
	maxSignInSize = 8 << 10
	noticeCookie  = "weir_notice"
	maxNotice     = 1000
)

// askToSignIn answers in place of the page at next, to which signing in then leads.
func (c *Console) askToSignIn(w http.ResponseWriter, r *http.Request, next string, failure error) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="weir"`)
	c.render(w, &request{Request: r}, http.StatusUnauthorized, page{template: "sign-in"}, next, failure)
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	if _, err := c.gate.Identify(r); err != nil && !errors.Is(err, access.ErrUnknown) {
		c.renderProblem(w, &request{Request: r}, http.StatusForbidden, err)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInSize)
	next := r.PostFormValue("next")
	if !strings.HasPrefix(next, root) || strings.Contains(next, `\`) {
		next = root
	}
	user, err := c.gate.SignIn(w, r, r.PostFormValue("token"))
	if err != nil {
		c.Log.Warn("console sign-in refused", "from", r.RemoteAddr)
		c.askToSignIn(w, r, next, errors.New("that token is not known"))
		return
	}
	c.Log.Info("console sign-in", "who", user.Name, "role", user.Role, "from", r.RemoteAddr)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (c *Console) signOut(w http.ResponseWriter, r *request, _ page) {
	c.gate.SignOut(w, r.Request)
	http.Redirect(w, r.Request, root, http.StatusSeeOther)
}

// leaveNotice keeps a sentence for the next page, which any replica may serve.
func leaveNotice(w http.ResponseWriter, r *http.Request, notice string) {
	access.SetCookie(w, r, noticeCookie, base64.RawURLEncoding.EncodeToString([]byte(store.Clip(notice, maxNotice))), time.Minute)
}

func takeNotice(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(noticeCookie)
	if err != nil || r.Header.Get("Weir-Refresh") != "" { // a refresh in another tab must not swallow it
		return ""
	}
	access.SetCookie(w, r, noticeCookie, "", -time.Second)
	notice, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	return string(notice)
}
