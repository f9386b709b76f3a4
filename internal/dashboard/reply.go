package dashboard

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
)

// Headers shared with static/live.js.
const (
	scriptHeader = "Ninesharp-Script" // why it asks: "poll", "show" or "post"
	fieldHeader  = "Ninesharp-Field"  // marks a refusal as ours, and names the input at fault
)

// action carries out a form.
type action func(*visit) (outcome, error)

// outcome is the page to show after an action, and what to say there.
type outcome struct{ next, notice string }

// elsewhere is a view that is another page.
type elsewhere string

func (d *dashboard) show(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := d.begin(r)
		v.Section, v.Every = p.section, p.every
		var view any
		if err == nil {
			view, err = p.load(v)
		}
		if err != nil {
			d.refuse(w, r, v, err)
			return
		}
		if address, moved := view.(elsewhere); moved {
			goTo(w, r, string(address))
			return
		}
		if v.Notice = readCookie(r, noticeCookie); v.Notice != "" && r.Header.Get(scriptHeader) != "poll" {
			setCookie(w, r, noticeCookie, "", -time.Second)
		}
		d.render(w, http.StatusOK, p.template, view)
	}
}

func (d *dashboard) act(do action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := d.begin(r)
		var done outcome
		if err == nil {
			done, err = do(v)
		}
		if err != nil {
			d.refuse(w, r, v, err)
			return
		}
		setCookie(w, r, noticeCookie, done.notice, noticeLife)
		goTo(w, r, ownPage(cmp.Or(v.Form.Get("back"), done.next)))
	}
}

// goTo leaves the way to the script, which stays on the page if it can.
func goTo(w http.ResponseWriter, r *http.Request, address string) {
	w.Header().Set("Location", address)
	if r.Header.Get(scriptHeader) == "post" {
		w.WriteHeader(http.StatusOK)
		return
	}
	w.WriteHeader(http.StatusSeeOther)
}

type problemView struct {
	*visit
	Title, Detail string
}

func (d *dashboard) refuse(w http.ResponseWriter, r *http.Request, v *visit, err error) {
	p := problemOf(err)
	detail := sentence(strings.ReplaceAll(p.Field, "_", " ") + ": " + p.Detail)
	if p.Field == "" {
		detail = sentence(p.Detail)
	}
	switch {
	case r.Header.Get(scriptHeader) != "":
		if p.Code == job.ErrUnauthorized {
			detail = "You are no longer signed in. Reload the page to sign in again."
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set(fieldHeader, cmp.Or(p.Field, "-"))
		w.WriteHeader(p.Status)
		_, _ = io.WriteString(w, detail) // the browser has gone
	case p.Code == job.ErrUnauthorized && r.Method == http.MethodGet:
		goTo(w, r, link("/ui/sign-in", "next", r.URL.RequestURI()))
	case p.Code == job.ErrUnauthorized:
		goTo(w, r, "/ui/sign-in")
	default:
		if p.Code != job.ErrUnavailable { // which passes, and the page then comes by itself
			v.Every = 0
		}
		d.render(w, p.Status, "problem", problemView{v, http.StatusText(p.Status), detail})
	}
}

// problemOf gives a status to the problems that were found here, which the API has not seen.
func problemOf(err error) job.Problem {
	found, known := errors.AsType[*job.Problem](err)
	if !known {
		return job.Problem{Status: http.StatusServiceUnavailable, Code: job.ErrUnavailable, Detail: err.Error()}
	}
	p := *found
	p.Status = cmp.Or(p.Status, map[job.Code]int{
		job.ErrUnauthorized: http.StatusUnauthorized, job.ErrForbidden: http.StatusForbidden,
		job.ErrNotFound: http.StatusNotFound, job.ErrTooLarge: http.StatusRequestEntityTooLarge,
	}[p.Code], http.StatusBadRequest)
	return p
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
