package api

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

const jsonType = "application/json"

// reply answers with v as JSON.
func reply(c echo.Context, status int, v any) error {
	body, err := plainjson.Marshal(v)
	if err == nil {
		send(c, status, jsonType, body)
	}
	return err
}

// answer replies 200 with what a call of the store returned, unless it failed.
func answer(c echo.Context, v any, err error) error {
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, v)
}

func createdIf(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

func send(c echo.Context, status int, contentType string, body []byte) {
	body = append(body, '\n')
	w := c.Response()
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["X-Content-Type-Options"] = []string{"nosniff"}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a failure means that the caller has gone
}

// shown returns a job whose errors are a list in JSON even when there are none.
func shown(j job.Job) job.Job {
	if j.Errors == nil {
		j.Errors = []job.Failure{}
	}
	return j
}

func locate(c echo.Context, collection string, n int64) {
	c.Response().Header()["Location"] = []string{collection + strconv.FormatInt(n, 10)}
}
