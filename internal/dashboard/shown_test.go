package dashboard_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// shown is where a request ended, after any redirects.
type shown struct {
	v       *visitor
	address string
	status  int
	header  http.Header
	html    string
}

var (
	tag       = regexp.MustCompile(`<[^>]*>`)
	anchor    = regexp.MustCompile(`(?s)<a [^>]*href="(/[^"]*)"[^>]*>(.*?)</a>`)
	formTag   = regexp.MustCompile(`(?s)<form id="([^"]*)"[^>]* action="([^"]*)"(.*?)</form>`)
	formInput = regexp.MustCompile(`(?s)<(?:input|button)[^>]* name="([^"]*)" value="([^"]*)"|<textarea name="([^"]*)"[^>]*>(.*?)<`)
)

func textOf(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(markup, ""))), " ")
}

// is checks the status, and that the page's text has each phrase, or lacks one that starts with "!".
func (s shown) is(status int, phrases ...string) shown {
	s.v.Helper()
	text := textOf(s.html)
	if s.status != status {
		s.v.Fatalf("%s: got status %d, want %d: %.1500s", s.address, s.status, status, text)
	}
	for _, phrase := range phrases {
		if wanted, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, wanted) == unwanted {
			s.v.Errorf("%s: want %q in: %.2500s", s.address, phrase, text)
		}
	}
	return s
}

// follow opens the first link whose text starts with label.
func (s shown) follow(label string) shown {
	s.v.Helper()
	for _, m := range anchor.FindAllStringSubmatch(s.html, -1) {
		if strings.HasPrefix(textOf(m[2]), label) {
			return s.v.get(html.UnescapeString(m[1]))
		}
	}
	s.v.Fatalf("%s has no link %q: %.1500s", s.address, label, textOf(s.html))
	return s
}

// send posts the form with an id as the page filled it in, but for the given names and values.
func (s shown) send(id string, pairs ...any) shown {
	s.v.Helper()
	for _, form := range formTag.FindAllStringSubmatch(s.html, -1) {
		if form[1] == id {
			values := url.Values{}
			for _, input := range formInput.FindAllStringSubmatch(form[3], -1) {
				values.Set(input[1]+input[3], html.UnescapeString(input[2]+input[4]))
			}
			return s.v.do(http.MethodPost, form[2], withValues(values, pairs))
		}
	}
	s.v.Fatalf("%s has no form %q: %.1500s", s.address, id, textOf(s.html))
	return s
}

// crawl opens what can be reached from the first page, and returns it by path. Lists of jobs, whose
// links multiply with every filter, are followed only so far.
func (v *visitor) crawl() map[string][]shown {
	v.Helper()
	pages, seen := map[string][]shown{}, map[string]bool{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path, _, _ := strings.Cut(queue[0], "?")
		if seen[queue[0]] || len(pages[path]) >= 20 {
			continue
		}
		page := v.get(queue[0]).is(http.StatusOK)
		seen[queue[0]], pages[path] = true, append(pages[path], page)
		for _, m := range anchor.FindAllStringSubmatch(page.html, -1) {
			address, _, _ := strings.Cut(html.UnescapeString(m[1]), "#")
			queue = append(queue, address)
		}
	}
	return pages
}
