//go:build linux

package deploy_test

import (
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// programs returns a directory with ninesharp, built by the Dockerfile's own command, and with
// nats-server, built from the module that ninesharp embeds. go test removes it.
var programs = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	dockerfile, err := os.ReadFile("../Dockerfile")
	if err != nil {
		return "", err
	}
	build := regexp.MustCompile(`(?m)^RUN (.* go build .*)$`).FindSubmatch(dockerfile)
	if build == nil {
		return "", errors.New("the Dockerfile has no go build")
	}
	buildNinesharp := strings.ReplaceAll(string(build[1]), "/out/", `"$OUT"/`)
	const buildNATS = `CGO_ENABLED=0 go build -ldflags='-s -w' -o "$OUT"/nats-server github.com/nats-io/nats-server/v2`
	cmd := exec.Command("sh", "-ec", buildNinesharp+"\n"+buildNATS)
	cmd.Dir = ".."
	cmd.Env = append(os.Environ(), "OUT="+filepath.Dir(self))
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, out)
	}
	return filepath.Dir(self), nil
})

// instruction returns what follows the Dockerfile's last use of a keyword.
func instruction(t *testing.T, keyword string) string {
	t.Helper()
	uses := regexp.MustCompile(`(?m)^`+keyword+` (.*)$`).FindAllStringSubmatch(readFile(t, "../Dockerfile"), -1)
	if uses == nil {
		t.Fatalf("the Dockerfile has no %s", keyword)
	}
	return uses[len(uses)-1][1]
}

// withImage adds the Dockerfile's ENTRYPOINT and ENV to a service that uses ninesharp's image.
// Those are the services with no entry point of their own.
func withImage(t *testing.T, s service) service {
	t.Helper()
	if s.Entrypoint != nil {
		return s
	}
	must(t, json.Unmarshal([]byte(instruction(t, "ENTRYPOINT")), &s.Entrypoint))
	name, value, _ := strings.Cut(instruction(t, "ENV"), "=")
	if s.Environment[name] == "" {
		s.Environment[name] = value
	}
	return s
}

func TestDockerfile_BuildsAStaticProgram(t *testing.T) {
	t.Parallel()
	dir, err := programs()
	must(t, err)
	program, err := elf.Open(filepath.Join(dir, "ninesharp"))
	must(t, err)
	defer program.Close()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program needs a dynamic linker")
	}
}
