package dashboard

import (
	"bytes"
	"io"
	"net/http"
)

// inProcessTransport hands a client's requests straight to a handler, so they need no port and no certificate.
type inProcessTransport struct{ http.Handler }

func (t inProcessTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context()) // a handler may change its request
	if r.Body == nil {
		r.Body = http.NoBody
	}
	w := &responseRecorder{status: http.StatusOK, header: http.Header{}}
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

type responseRecorder struct {
	bytes.Buffer
	status int
	header http.Header
}

func (r *responseRecorder) Header() http.Header    { return r.header }
func (r *responseRecorder) WriteHeader(status int) { r.status = status }
