package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/outage"
)

// reloadAfter is how long a certificate is used before its files are read again.
const reloadAfter = time.Second

// TLSFiles are the paths of PEM files. Any may be empty, but Cert and Key go together.
type TLSFiles struct{ CA, Cert, Key string }

// checkPair requires both Cert and Key, or neither. flagPrefix, such as "--redis", is for errors.
func (f TLSFiles) checkPair(flagPrefix string) error {
	if (f.Cert == "") != (f.Key == "") {
		return fmt.Errorf("%[1]s-cert and %[1]s-key go together; if one file holds both, give it twice", flagPrefix)
	}
	return nil
}

// clientConfig returns nil if no file is given.
func (f TLSFiles) clientConfig(flagPrefix string, log *slog.Logger) (*tls.Config, error) {
	if f == (TLSFiles{}) {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CA != "" {
		authorities, err := readPEM(flagPrefix+"-ca", f.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s-ca: %s holds no certificate; expected PEM, which starts with -----BEGIN CERTIFICATE-----", flagPrefix, f.CA)
		}
	}
	if f.Cert != "" {
		pair, err := f.loadKeyPair(flagPrefix, log)
		if err != nil {
			return nil, err
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.current(), nil }
	}
	return config, nil
}

// serverConfig returns nil if no certificate is given.
func (f TLSFiles) serverConfig(log *slog.Logger) (*tls.Config, error) {
	if f.Cert == "" {
		return nil, nil
	}
	pair, err := f.loadKeyPair("--tls", log)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil },
	}, nil
}

// pinCertificate returns a client configuration that accepts only the server's current certificate.
// That need not name the address by which a node reaches itself.
func pinCertificate(server *tls.Config) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection is stricter
		VerifyConnection: func(state tls.ConnectionState) error {
			own, err := server.GetCertificate(nil)
			if err != nil || !bytes.Equal(own.Certificate[0], state.PeerCertificates[0].Raw) {
				return errors.New("the certificate is not this node's")
			}
			return nil
		},
	}
}

// keyPair is a certificate that is reloaded from its files, so that renewing it needs no restart.
type keyPair struct {
	files      TLSFiles
	flagPrefix string
	outage     *outage.Log

	mu     sync.Mutex
	loaded *tls.Certificate
	readAt time.Time
}

func (f TLSFiles) loadKeyPair(flagPrefix string, log *slog.Logger) (*keyPair, error) {
	p := &keyPair{files: f, flagPrefix: flagPrefix, outage: outage.New(log, "read a renewed certificate")}
	return p, p.load()
}

// current keeps the old certificate while the files are unusable, as they are halfway through a renewal.
func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) > reloadAfter {
		p.outage.Note(context.Background(), p.load())
	}
	return p.loaded
}

func (p *keyPair) load() error {
	p.readAt = time.Now()
	cert, err := readPEM(p.flagPrefix+"-cert", p.files.Cert)
	if err != nil {
		return err
	}
	key, err := readPEM(p.flagPrefix+"-key", p.files.Key)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%[1]s-cert and %[1]s-key: %[2]w", p.flagPrefix, err)
	}
	p.loaded = &pair
	return nil
}

// readPEM drops the byte-order mark that some editors add, which would hide the first block.
func readPEM(flag, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}
