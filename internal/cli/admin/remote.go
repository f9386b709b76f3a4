// Package admin has the commands that talk to a running node: job, schedule, tenant, queue, token, stats, export and import.
package admin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/input"
)

// remoteFlags are embedded in a command, or a group of them, that talks to a node. Its Run may then take a *remote.
type remoteFlags struct {
	Server string `group:"Node" default:"http://127.0.0.1:8900" placeholder:"URL" help:"The node. Default: ${default}"`
	Token  string `group:"Node" placeholder:"TOKEN" help:"Needed if the node has --admin-token."`
	CA     string `group:"Node" name:"ca" placeholder:"FILE" help:"The authorities that its certificate is checked against. Default: the system's"`
	JSON   bool   `group:"Node" name:"json" help:"Print the API's objects, one to a line."`
}

func (f *remoteFlags) remote() *remoteFlags { return f }

// remoteFlagsOf returns nil for a command that talks to no node.
func remoteFlagsOf(command *kong.Context) *remoteFlags {
	for node := command.Selected(); node != nil; node = node.Parent {
		if flags, ok := node.Target.Addr().Interface().(interface{ remote() *remoteFlags }); ok {
			return flags.remote()
		}
	}
	return nil
}

// remote is what a command needs to ask a node and to show the answer.
type remote struct {
	*output.Console
	node     *client.Client
	json     bool             // --json was given
	progress *output.Progress // cleared when the command ends
	command  *kong.Context
}

// run runs the selected command, and puts its error in the terms of the command line.
func (f *remoteFlags) run(ctx context.Context, command *kong.Context, out *output.Console) error {
	for _, arg := range command.Args {
		if !utf8.ValidString(arg) { // kong has replaced the bad bytes, which could make two names into one
			return output.UsageErrorf("an argument is not UTF-8; check the terminal's encoding")
		}
	}
	if strings.ContainsFunc(strings.TrimSpace(f.Token), unicode.IsControl) {
		return output.UsageErrorf("--token: it holds a line break or another control character")
	}
	if err := checkFlags(command, out); err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	httpClient, err := f.httpClient(giveUp)
	if err != nil {
		return err
	}
	node, err := client.New(f.Server, client.Token(f.Token), client.HTTPClient(httpClient))
	if err != nil {
		return output.UsageErrorf("--server: %w", err)
	}
	defer node.Close()

	r := &remote{Console: out, node: node, json: f.JSON, progress: output.NewProgress(out.Stderr), command: command}
	defer r.progress.Clear()
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(r); err != nil {
		return f.explain(ctx, command, err)
	}
	return nil
}

// httpClient gives up at once on a node that was never there. One that goes away gets the client's retries.
func (f *remoteFlags) httpClient(giveUp context.CancelCauseFunc) (*http.Client, error) {
	var reached atomic.Bool
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSHandshakeTimeout: 10 * time.Second,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, network, address)
			if err == nil {
				reached.Store(true)
			} else if !reached.Load() {
				giveUp(absentError{address, err})
			}
			return conn, err
		},
	}
	if f.CA != "" {
		authorities, err := readAuthorities(flags.ExpandHome(f.CA))
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	}
	// Following a redirect would turn a POST into a GET.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if text, err := input.Decode(data); err != nil || !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate; expected PEM, which starts with -----BEGIN CERTIFICATE-----", path)
	}
	return pool, nil
}

// done ends a command that changed something: with an object for --json, and otherwise with a sentence.
func (r *remote) done(object any, format string, args ...any) error {
	r.progress.Clear()
	if r.json {
		return r.PrintJSON(object)
	}
	return r.Printf(format, args...)
}

// timesTyped counts how often a flag is on the command line.
func timesTyped(command *kong.Context, name string) (count int) {
	for _, step := range command.Path {
		if step.Flag != nil && step.Flag.Name == name {
			count++
		}
	}
	return count
}

// checkFlags refuses a flag whose second use would drop its first, and tells of those that a variable set.
// The flags that find the node are exempt: an alias or a profile is the usual way to give them.
func checkFlags(command *kong.Context, out *output.Console) error {
	byID := slices.ContainsFunc(command.Path, func(step *kong.Path) bool { return step.Positional != nil })
	for _, flag := range command.Selected().Flags {
		group := optional(flag.Group, func(g kong.Group) string { return g.Key })
		switch times := timesTyped(command, flag.Name); {
		case group == "Node", group == "Filters" && byID:
		case times > 1 && !flag.IsCumulative():
			return output.UsageErrorf("--%s is given more than once, and takes one value", flag.Name)
		case times == 0 && len(flag.Envs) > 0 && os.Getenv(flag.Envs[0]) != "":
			out.Notef("Taking --%s from %s.", flag.Name, flag.Envs[0])
		}
	}
	return nil
}

// RunCommand runs a parsed command, with a client if it talks to a node.
func RunCommand(ctx context.Context, command *kong.Context, out *output.Console) error {
	if flags := remoteFlagsOf(command); flags != nil {
		return flags.run(ctx, command, out)
	}
	return command.Run()
}
