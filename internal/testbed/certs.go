package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certs are the PEM files of an authority and of two certificates that it signed. Each is good for
// localhost, 127.0.0.1 and ::1, and for either end of a connection, since servers dial their peers.
type Certs struct {
	CA                    string
	ServerCert, ServerKey string
	ClientCert, ClientKey string
}

// NewCerts makes a new authority, so the certificates of two calls do not trust each other.
func NewCerts(t testing.TB) Certs {
	t.Helper()
	dir := t.TempDir()
	certs := Certs{
		CA:         filepath.Join(dir, "ca.pem"),
		ServerCert: filepath.Join(dir, "server.pem"),
		ServerKey:  filepath.Join(dir, "server.key"),
		ClientCert: filepath.Join(dir, "client.pem"),
		ClientKey:  filepath.Join(dir, "client.key"),
	}

	authority := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "ninesharp test authority"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	signer := newKey(t, filepath.Join(dir, "ca.key"))
	sign(t, certs.CA, authority, signer, authority, signer)
	sign(t, certs.ServerCert, leaf("server"), newKey(t, certs.ServerKey), authority, signer)
	sign(t, certs.ClientCert, leaf("client"), newKey(t, certs.ClientKey), authority, signer)
	return certs
}

// Client trusts the authority and presents the client's certificate.
func (c Certs) Client(t testing.TB) *tls.Config {
	t.Helper()
	pair, pool := c.load(t, c.ClientCert, c.ClientKey)
	return &tls.Config{Certificates: pair, RootCAs: pool}
}

// Server presents the server's certificate and requires one from the client.
func (c Certs) Server(t testing.TB) *tls.Config {
	t.Helper()
	pair, pool := c.load(t, c.ServerCert, c.ServerKey)
	return &tls.Config{Certificates: pair, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}
}

func (c Certs) load(t testing.TB, cert, key string) ([]tls.Certificate, *x509.CertPool) {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(cert, key)
	must(t, err)
	authority, err := os.ReadFile(c.CA)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(authority)
	return []tls.Certificate{pair}, pool
}

func leaf(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
}

func newKey(t testing.TB, path string) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
	return key
}

func sign(t testing.TB, path string, cert *x509.Certificate, key *ecdsa.PrivateKey, authority *x509.Certificate, signer *ecdsa.PrivateKey) {
	t.Helper()
	cert.NotBefore = time.Now().Add(-time.Hour)
	cert.NotAfter = time.Now().Add(24 * time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, cert, authority, key.Public(), signer)
	must(t, err)
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
}
