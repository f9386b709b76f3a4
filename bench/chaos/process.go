package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

// process is a program that faults kill and start again. One that ends by itself aborts the run.
type process struct {
	host *host
	name string
	// dir is its working directory, which is removed when it is killed. Its log is beside that.
	dir  string
	args []string
	// config, if set, gives the text of configFile at each start.
	config func() string

	cmd     *exec.Cmd
	running *embedded.Process
	killed  *atomic.Bool // a new one for each start
}

const configFile = "server.conf"

func (h *host) newProcess(name string, args ...string) *process {
	p := &process{host: h, name: name, dir: filepath.Join(h.dir, name), args: args}
	h.processes = append(h.processes, p)
	return p
}

func (p *process) start() error {
	if err := p.spawn(); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	p.killed = new(atomic.Bool)
	cmd, running, killed := p.cmd, p.running, p.killed // the next start replaces these
	p.host.watchers.Go(func() {
		<-running.Exited()
		if !killed.Load() {
			p.host.abort(fmt.Errorf("%s ended by itself (%v); see %[1]s.log", p.name, cmd.ProcessState))
		}
	})
	return nil
}

func (p *process) spawn() error {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	if p.config != nil {
		if err := os.WriteFile(filepath.Join(p.dir, configFile), []byte(p.config()), 0o600); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(p.dir+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	p.cmd = exec.Command(p.args[0], p.args[1:]...)
	p.cmd.Dir = p.dir
	p.cmd.Stdout, p.cmd.Stderr = log, log
	// A shell that is set up for a real deployment must not point these processes at it.
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "NINESHARP_") })
	p.running, err = embedded.StartProcess(p.cmd)
	return err
}

// kill ends the process and any that it has forked, as the loss of its machine would.
func (p *process) kill() {
	if p.running == nil {
		return
	}
	p.killed.Store(true)
	select {
	case <-p.running.Exited(): // its PID may belong to another process by now
	default:
		killGroup(p.cmd.Process)
	}
	p.running.Kill()
	p.running = nil
	_ = os.RemoveAll(p.dir) // what is left goes with the run's directory
}
