package node_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func configOn(t *testing.T, redisURL, natsURL string) node.Config {
	cfg := localConfig(t)
	cfg.Redis = redisURL
	cfg.NATS = natsURL
	return cfg
}

func (f *fixture) fetch(path string) (status int, body string) {
	f.t.Helper()
	reply, err := http.Get(f.URL + path)
	must(f.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	must(f.t, err)
	return reply.StatusCode, string(text)
}

func (f *fixture) awaitReadiness(status int) {
	f.t.Helper()
	testbed.Eventually(f.t, "/readyz to change", func() bool {
		got, _ := f.fetch("/readyz")
		return got == status
	})
}

func TestAlarms_NodesOnSeparateNATSServersSaySoEverywhere(t *testing.T) {
	t.Parallel()
	redis := testbed.Redis(t)
	cfg := configOn(t, redis, "")
	log := captureLog(t, &cfg)
	f := newFixture(t, cfg)
	newFixture(t, configOn(t, redis, ""))
	f.awaitAlarm(job.AlarmSeparateNATS, "the same --nats")
	testbed.Eventually(t, "the log to have it", func() bool { return strings.Contains(log(), "the same --nats") })
	for path, want := range map[string]string{"/metrics": `ninesharp_alarm{code="separate_nats"} 1`, "/": "the same --nats"} {
		if _, body := f.fetch(path); !strings.Contains(body, want) {
			t.Errorf("%s lacks %q:\n%s", path, want, body)
		}
	}
}

func TestAlarms_ASecondDeploymentOnANamespaceIsRefused(t *testing.T) {
	t.Parallel()
	redis, natsURL := testbed.AnyRedis(t), testbed.NATS(t)
	newFixture(t, configOn(t, redis, natsURL))
	newFixture(t, configOn(t, redis, natsURL))
	other := configOn(t, testbed.AnyRedis(t), natsURL)
	if got := startError(t, other); !strings.Contains(got, "another --namespace") {
		t.Errorf("got %q, want it to name the remedy", got)
	}
	other.Namespace = "staging"
	newFixture(t, other)
}

func TestAlarms_AReplicaThatIsGoneNamesTheCommandThatForgetsIt(t *testing.T) {
	t.Parallel()
	primary := testbed.StartRedis(t)
	replica := testbed.StartRedis(t, "replicaof 127.0.0.1 "+primary.Port)
	primary.AwaitReplicas(1)
	f := newFixture(t, configOn(t, primary.URL, ""))
	replica.Kill()
	f.awaitAlarm(job.AlarmTooFewReplicas, "ninesharp replicas reset")
	must(t, f.admin().Do(t.Context(), client.Request{Method: http.MethodPost, Path: "/v1/replicas/reset"}, nil))
	f.runJob()
}

func TestAlarms_AFailoverBehindOneAddressIsFollowed(t *testing.T) {
	t.Parallel()
	old := testbed.StartRedis(t)
	successor := testbed.StartRedis(t, "replicaof 127.0.0.1 "+old.Port)
	old.AwaitReplicas(1)
	address := testbed.Proxy(t, old.URL)
	f := newFixture(t, configOn(t, address.URL, ""))
	f.runJob()

	successor.Do("replicaof", "no", "one")
	old.Do("replicaof", "127.0.0.1", successor.Port)
	f.awaitAlarm(job.AlarmRedisReadOnly, "point --redis at the primary")
	f.awaitReadiness(http.StatusServiceUnavailable)

	address.Retarget(successor.Address)
	f.awaitReadiness(http.StatusOK)
	f.runJob()
}

func TestAlarms_ARedisThatCannotSaveNamesItsDisk(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t, "save 3600 1000000")
	f := newFixture(t, configOn(t, redis.URL, ""))
	settings, err := redis.Do("config", "get", "dir").StringSlice()
	must(t, err)
	must(t, os.Mkdir(filepath.Join(settings[1], "dump.rdb"), 0o700)) // no snapshot can take its place
	redis.Do("bgsave")
	testbed.Eventually(t, "the snapshot to fail", func() bool { return redis.Info("rdb_last_bgsave_status") == "err" })

	f.awaitAlarm(job.AlarmRedisDisk, "free some space")
	f.awaitReadiness(http.StatusServiceUnavailable)
	err = f.admin().Do(t.Context(), client.Request{Method: http.MethodPost, Path: "/v1/jobs", Body: []byte(`{"kind":"k"}`)}, nil)
	if !errors.Is(err, job.ErrUnavailable) || !strings.Contains(err.Error(), "disk") {
		t.Errorf("a submit gave %v, want a refusal that names the disk", err)
	}
}

func TestCredentials_ABareSeedSigns(t *testing.T) {
	t.Parallel()
	user, err := nkeys.CreateUser()
	must(t, err)
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	natsURL := startNATS(t, &server.Options{JetStream: true, Nkeys: []*server.NkeyUser{{Nkey: public}}}).ClientURL()
	for _, text := range []string{string(seed) + "\r\n", "-----BEGIN USER NKEY SEED-----\n" + string(seed) + "\n------END USER NKEY SEED------\n"} {
		cfg := configOn(t, testbed.AnyRedis(t), natsURL)
		cfg.NATSCreds = filepath.Join(t.TempDir(), "user.nk")
		must(t, os.WriteFile(cfg.NATSCreds, []byte(text), 0o600))
		must(t, newFixture(t, cfg).Close())
	}
}

func TestTLS_ANATSServerThatWantsTheHandshakeFirst(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	natsURL := startNATS(t, &server.Options{JetStream: true, TLSConfig: certs.Server(t), TLSHandshakeFirst: true}).ClientURL()
	cfg := configOn(t, testbed.AnyRedis(t), natsURL)
	cfg.NATSTLS = node.TLSFiles{CA: certs.CA, Cert: certs.ClientCert, Key: certs.ClientKey}
	cfg.NATSTLSFirst = true
	newFixture(t, cfg)
}

func TestTLS_RedisIsCheckedAgainstAGivenName(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	url := testbed.Security{Certs: &certs}.StartRedis(t).URL
	cfg := configOn(t, strings.Replace(url, "rediss", "valkeys", 1), "")
	cfg.RedisTLS = node.TLSFiles{CA: certs.CA, Cert: certs.ClientCert, Key: certs.ClientKey}
	cfg.RedisServerName = "other.example"
	if got := startError(t, cfg); !strings.Contains(got, "not other.example") {
		t.Errorf("got %q, want the certificate refused for that name", got)
	}
	cfg.RedisServerName = "localhost"
	if _, body := newFixture(t, cfg).fetch("/metrics"); !strings.Contains(body, "\ngo_goroutines ") {
		t.Errorf("/metrics lacks the Go runtime's:\n%s", body)
	}
}
