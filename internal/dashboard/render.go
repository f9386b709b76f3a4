package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

//go:embed static templates
var files embed.FS

// parseTemplates returns each page by its name, joined with the files that all pages share.
func parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"link": link, "count": count, "plural": plural, "length": length, "percent": percent, "number": number,
		"gist": gist, "highlight": highlight, "indent": indent, "given": given, "pair": pairOf, "only": only, "last": lastFailure,
	}).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html") // the pattern is sound
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
}

func (d *dashboard) render(w http.ResponseWriter, status int, name string, view any) {
	var html bytes.Buffer
	if err := d.templates[name].ExecuteTemplate(&html, "layout", view); err != nil {
		http.Error(w, "the page cannot be drawn: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the browser has gone
}

// static serves files that a browser may keep, but must check, since they change with the binary.
func static() http.HandlerFunc {
	types := map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"} // a system's own table may be wrong
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		content, err := files.ReadFile("static/" + name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}

// link returns a path with a query of names and values. An empty value removes its name.
func link(path string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		name, value := fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1])
		if query.Set(name, value); value == "" {
			query.Del(name)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// pair is the argument of a shared template that needs the view as well as its subject.
type pair struct{ View, It any }

func pairOf(view, it any) pair { return pair{view, it} }
