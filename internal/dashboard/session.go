package dashboard

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// The cookie holds the token itself, so any node can serve any request, and revoking the token ends the session.
const (
	tokenCookie  = "ninesharp_token"
	noticeCookie = "ninesharp_notice"

	sessionLife = 7 * 24 * time.Hour
	noticeLife  = time.Minute
)

type signInView struct {
	*visit
	Next, Problem string
}

func (d *dashboard) askToken(w http.ResponseWriter, r *http.Request) {
	v, err := d.begin(r)
	if err == nil && v.Menu() != nil {
		goTo(w, r, ownPage(v.Form.Get("next")))
		return
	}
	d.render(w, http.StatusOK, "sign-in", signInView{visit: v, Next: v.Form.Get("next")})
}

func (d *dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	v, _ := d.begin(r) // any token that it had is being replaced
	token := pastedToken(r.PostForm.Get("token"))
	err := d.identify(v, token)
	switch {
	case errors.Is(err, job.ErrUnauthorized):
		err = job.ErrUnauthorized.Problem("", "that token is not known here; it may be mistyped, or have been revoked")
	case err == nil && v.Menu() == nil:
		err = job.ErrForbidden.Problem("", "a %s's token cannot open the dashboard; use a viewer's, a producer's or an admin's", v.Who.Role)
	}
	if err != nil {
		p := problemOf(err)
		d.render(w, p.Status, "sign-in", signInView{v, v.Form.Get("next"), sentence(p.Detail)})
		return
	}
	setCookie(w, r, tokenCookie, token, sessionLife)
	goTo(w, r, ownPage(v.Form.Get("next")))
}

// pastedToken drops what comes along when a token is copied from JSON or from a header.
func pastedToken(text string) string {
	text = trim(text)
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = text[1 : len(text)-1]
	}
	return strings.TrimSpace(strings.TrimPrefix(text, "Bearer "))
}

func signOut(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, tokenCookie, "", -time.Second)
	goTo(w, r, "/ui/sign-in")
}

// ownPage keeps a link from sending someone to another site by way of ours.
func ownPage(address string) string {
	if _, err := url.Parse(address); err == nil && (strings.HasPrefix(address, "/ui/") || strings.HasPrefix(address, "/?")) {
		return address
	}
	return "/"
}

// setCookie uses Lax, not Strict, so that a link in an alert opens signed in. No GET changes anything.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"), // behind a proxy, only the browser knows
	})
}

func readCookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}
