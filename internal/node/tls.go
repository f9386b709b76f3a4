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

// rereadAfter is how long a certificate is used before its files are looked at again.
const rereadAfter = time.Second

// TLSFiles are the paths of PEM files. Any may be empty, but Cert and Key go together.
type TLSFiles struct{ CA, Cert, Key string }

// checkPair names the flags by their common start, such as "--redis".
func (f TLSFiles) checkPair(flags string) error {
	if (f.Cert == "") != (f.Key == "") {
		return fmt.Errorf("%[1]s-cert and %[1]s-key go together; if one file holds both, give it twice", flags)
	}
	return nil
}

// client returns nil if no file is given.
func (f TLSFiles) client(flags string, log *slog.Logger) (config *tls.Config, err error) {
	if f != (TLSFiles{}) {
		config = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if f.CA != "" {
		authorities, err := readPEM(flags+"-ca", f.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s-ca: %s holds no certificate; expected PEM, which starts with -----BEGIN CERTIFICATE-----", flags, f.CA)
		}
	}
	if f.Cert != "" {
		pair, err := f.openPair(flags, log)
		if err != nil {
			return nil, err
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.current(), nil }
	}
	return config, nil
}

// server returns nil if no certificate is given.
func (f TLSFiles) server(log *slog.Logger) (*tls.Config, error) {
	if f.Cert == "" {
		return nil, nil
	}
	pair, err := f.openPair("--tls", log)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair.current(), nil },
	}, nil
}

// trustOnly returns a client's side of server. The certificate need not name the address that a node reaches itself by.
func trustOnly(server *tls.Config) *tls.Config {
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

// keyPair is a certificate that follows its files, so that renewing it needs no restart.
type keyPair struct {
	files  TLSFiles
	flags  string
	outage *outage.Log

	mu     sync.Mutex
	loaded *tls.Certificate
	readAt time.Time
}

func (f TLSFiles) openPair(flags string, log *slog.Logger) (*keyPair, error) {
	p := &keyPair{files: f, flags: flags, outage: outage.New(log, "read a renewed certificate")}
	return p, p.load()
}

// current keeps the old certificate while the files are unusable, as they are halfway through a renewal.
func (p *keyPair) current() *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) > rereadAfter {
		p.outage.Note(context.Background(), p.load())
	}
	return p.loaded
}

func (p *keyPair) load() error {
	p.readAt = time.Now()
	cert, err := readPEM(p.flags+"-cert", p.files.Cert)
	if err != nil {
		return err
	}
	key, err := readPEM(p.flags+"-key", p.files.Key)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%[1]s-cert and %[1]s-key: %[2]w", p.flags, err)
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
