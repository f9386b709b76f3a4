package node_test

import (
	"crypto/tls"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestTLS_ServedAndReloadedAfterRenewal(t *testing.T) {
	t.Parallel()
	certs, renewed := testbed.NewCerts(t), testbed.NewCerts(t)
	cfg := configWithToken(t, testbed.AnyRedis(t))
	cfg.TLS = node.TLSFiles{Cert: certs.ServerCert, Key: certs.ServerKey}
	f := newFixture(t, cfg)
	stats := func(url, ca string) error {
		c, err := client.New(url, client.Token(adminToken), client.CAFile(ca))
		must(t, err)
		defer c.Close()
		_, err = c.Stats(t.Context())
		return err
	}
	must(t, stats(f.URL, certs.CA))
	if err := stats(f.URL, renewed.CA); !errors.As(err, new(*tls.CertificateVerificationError)) {
		t.Errorf("with another authority: got %v", err)
	}
	if stats(strings.Replace(f.URL, "https", "http", 1), "") == nil {
		t.Error("it answered plain HTTP")
	}

	url := withCredentials(f.newToken("w", job.RoleWorker), f.NATSURL)
	tlsConfig := connect(t, url, nats.RootCAs(certs.CA))
	f.runJobOver(tlsConfig)
	_, err := tlsConfig.TLSConnectionState()
	must(t, err)
	f.runJobOver(connect(t, url))

	must(t, os.Rename(renewed.ServerCert, certs.ServerCert))
	must(t, stats(f.URL, certs.CA)) // the halves do not match yet
	must(t, os.Rename(renewed.ServerKey, certs.ServerKey))
	testbed.Eventually(t, "the new certificate", func() bool { return stats(f.URL, renewed.CA) == nil })
}

func TestTLS_UnusableCertificatesFailTheStart(t *testing.T) {
	t.Parallel()
	certs := testbed.NewCerts(t)
	for want, files := range map[string]node.TLSFiles{
		"go together":    {Cert: certs.ServerCert},
		"--tls-key: ":    {Cert: certs.ServerCert, Key: certs.ServerKey + ".missing"},
		"does not match": {Cert: certs.ServerCert, Key: certs.ClientKey},
		"switched":       {Cert: certs.ServerKey, Key: certs.ServerCert},
	} {
		cfg := localConfig(t)
		cfg.TLS = files
		if got := startError(t, cfg); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
