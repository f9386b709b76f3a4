package bench

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	contentLength  = "\r\nContent-Length: "
	// staleAfter is well within the time for which servers and proxies keep an idle connection.
	staleAfter = 4 * time.Second
)

// caller submits jobs over one kept-alive connection. It shares the processors with the
// node that it measures, so it writes HTTP/1.1 by hand and allocates nothing per request.
// It never repeats a request, and so needs no idempotency keys.
type caller struct {
	node    *url.URL
	headers string // from the end of the path to the value of Content-Length

	conn   net.Conn
	reader *bufio.Reader
	used   time.Time

	body, request, reply []byte
}

func newCaller(node *url.URL, token string) *caller {
	headers := " HTTP/1.1\r\nHost: " + node.Host + "\r\nContent-Type: application/json\r\n"
	if token != "" {
		headers += "Authorization: Bearer " + token + "\r\n"
	} else if node.User != nil {
		password, _ := node.User.Password()
		headers += "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(node.User.Username()+":"+password)) + "\r\n"
	}
	return &caller{node: node, headers: headers + "Content-Length: "}
}

func (c *caller) close() {
	if c.conn != nil {
		_ = c.conn.Close() // every answer has been read
		c.conn = nil
	}
}

// An appendFunc appends the JSON of the job with this index.
type appendFunc func(b []byte, index int) []byte

func (c *caller) submit(ctx context.Context, index int, appendJob appendFunc) error {
	c.body = appendJob(c.body[:0], index)
	return c.post(ctx, "/v1/jobs", 1)
}

func (c *caller) submitBatch(ctx context.Context, first, count int, appendJob appendFunc) error {
	c.body = append(c.body[:0], `{"jobs":[`...)
	for index := first; index < first+count; index++ {
		c.body = append(appendJob(c.body, index), ',')
	}
	c.body = append(c.body[:len(c.body)-1], "]}"...)
	return c.post(ctx, "/v1/jobs/batch", count)
}

// post sends the body and checks that the node took all its jobs. A request that is under way when ctx
// ends is still finished, so that none reaches a deployment after the run has cleaned up.
func (c *caller) post(ctx context.Context, path string, jobs int) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	status, err := c.exchange(ctx, path)
	if err != nil {
		c.close()
		return fmt.Errorf("submitting jobs: %w", err)
	}
	if status/100 != 2 || bytes.Count(c.reply, []byte(`{"id":`)) != jobs {
		problem := c.reply[max(0, bytes.Index(c.reply, []byte(`{"error":`))):]
		return fmt.Errorf("submitting jobs: refused, with status %d: %.300q", status, problem)
	}
	return nil
}

func (c *caller) exchange(ctx context.Context, path string) (status int, err error) {
	now := time.Now()
	if c.conn == nil || now.Sub(c.used) > staleAfter {
		if err := c.dial(ctx); err != nil {
			return 0, err
		}
	}
	c.used = now
	b := c.request[:0]
	b = append(b, "POST "...)
	b = append(b, c.node.EscapedPath()...)
	b = append(b, path...)
	b = append(b, c.headers...)
	b = strconv.AppendInt(b, int64(len(c.body)), 10)
	b = append(b, "\r\n\r\n"...)
	b = append(b, c.body...)
	c.request = b
	if err := c.conn.SetDeadline(now.Add(requestTimeout)); err != nil {
		return 0, err
	}
	if _, err := c.conn.Write(c.request); err != nil {
		return 0, err
	}
	return c.readReply()
}

func (c *caller) dial(ctx context.Context) (err error) {
	c.close()
	plain := &net.Dialer{Timeout: 10 * time.Second}
	dial, port := plain.DialContext, c.node.Port()
	if c.node.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: plain}).DialContext
	}
	if port == "" {
		port = c.node.Scheme
	}
	c.conn, err = dial(ctx, "tcp", net.JoinHostPort(c.node.Hostname(), port))
	if err != nil {
		return err
	}
	c.reader = bufio.NewReader(c.conn)
	return nil
}

// wholeCreatedBody returns the body, if the bytes are exactly one 201 reply that keeps the connection open.
func wholeCreatedBody(reply []byte) (body []byte, ok bool) {
	header, body, found := bytes.Cut(reply, []byte("\r\n\r\n"))
	if !found || !bytes.HasPrefix(header, []byte("HTTP/1.1 201 ")) || bytes.Contains(header, []byte("close")) {
		return nil, false
	}
	at := bytes.Index(header, []byte(contentLength))
	if at < 0 {
		return nil, false
	}
	length, _, ok := scanNumber(header[at:], contentLength)
	return body, ok && length == int64(len(body))
}

// readReply reads the usual answer to a single submit itself, and leaves any other to net/http.
func (c *caller) readReply() (status int, err error) {
	if _, err := c.reader.Peek(1); err != nil {
		return 0, err
	}
	arrived, _ := c.reader.Peek(c.reader.Buffered())
	if body, ok := wholeCreatedBody(arrived); ok {
		c.reply = append(c.reply[:0], body...)
		_, err := c.reader.Discard(len(arrived))
		return http.StatusCreated, err
	}

	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	reply := bytes.NewBuffer(c.reply[:0])
	_, err = reply.ReadFrom(io.LimitReader(response.Body, 16<<20))
	c.reply = reply.Bytes()
	if response.Close {
		c.close()
	}
	return response.StatusCode, err
}
