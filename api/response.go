package api

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

const jsonType = "application/json"

func writeJSON(c echo.Context, status int, v any) error {
	body, err := plainjson.Marshal(v)
	if err != nil {
		return err
	}
	writeBody(c, status, jsonType, body)
	return nil
}

// respond ends most handlers: it returns err, or if that is nil answers 200 with v.
func respond(c echo.Context, v any, err error) error {
	if err != nil {
		return err
	}
	return writeJSON(c, http.StatusOK, v)
}

// streamFrom is the size from which a batch's reply is sent as it is made.
const streamFrom = 1 << 20

// writeBatch answers 200 with {"name":[...]}. appendItem appends the JSON of each item, of about itemBytes.
func writeBatch(c echo.Context, name string, count, itemBytes int, appendItem func(b []byte, i int) ([]byte, error)) error {
	b := make([]byte, 0, len(name)+len(`{"":[]}`+"\n")+count*itemBytes)
	b = strconv.AppendQuote(append(b, '{'), name)
	b = append(b, ":["...)
	for i := range count {
		if i > 0 {
			b = append(b, ',')
		}
		var err error
		if b, err = appendItem(b, i); err != nil {
			return err
		}
		if len(b) >= streamFrom {
			setType(c, jsonType)
			if _, err := c.Response().Write(b); err != nil {
				return err
			}
			b = b[:0]
		}
	}
	if c.Response().Committed {
		_, err := c.Response().Write(append(b, "]}\n"...))
		return err
	}
	writeBody(c, http.StatusOK, jsonType, append(b, "]}"...))
	return nil
}

func createdIf(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

func writeBody(c echo.Context, status int, contentType string, body []byte) {
	body = append(body, '\n')
	w := c.Response()
	setType(c, contentType)
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a failure means that the caller has gone
}

func setType(c echo.Context, contentType string) {
	header := c.Response().Header()
	header["Content-Type"] = []string{contentType}
	header["X-Content-Type-Options"] = []string{"nosniff"}
}

// withErrorList returns a job whose errors are [] in JSON, and not null, when there are none.
func withErrorList(j job.Job) job.Job {
	if j.Errors == nil {
		j.Errors = []job.Failure{}
	}
	return j
}

func setLocation(c echo.Context, collection string, n int64) {
	c.Response().Header()["Location"] = []string{collection + strconv.FormatInt(n, 10)}
}
