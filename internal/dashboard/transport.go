package dashboard

import (
	"bytes"
	"io"
	"net/http"
)

// inProcess hands a client's requests straight to a handler, so they need no port and no certificate.
type inProcess struct{ http.Handler }

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context()) // a handler may change its request
	if r.Body == nil {
		r.Body = http.NoBody
	}
	w := &recording{status: http.StatusOK, header: http.Header{}}
	served := make(chan struct{})
	go func() { // as over a network, a handler may go on when its caller has given up
		defer close(served)
		defer r.Body.Close()
		t.ServeHTTP(w, r)
	}()
	select {
	case <-served:
	case <-r.Context().Done():
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: w.status, Header: w.header, ContentLength: int64(w.Len()), Body: io.NopCloser(w)}, nil
}

type recording struct {
	bytes.Buffer
	status int
	header http.Header
}

func (r *recording) Header() http.Header    { return r.header }
func (r *recording) WriteHeader(status int) { r.status = status }
