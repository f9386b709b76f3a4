package keyring

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

const secretLength = 26 // after the prefix

// NewSecret returns a secret of 130 random bits that is safe in a URL, and its hash.
func NewSecret() (secret, hash string) {
	secret = protocol.TokenPrefix + rand.Text()[:secretLength]
	return secret, hashOf(secret)
}

func looksLikeSecret(text string) bool {
	random, hasPrefix := strings.CutPrefix(text, protocol.TokenPrefix)
	return hasPrefix && len(random) == secretLength
}

// hashOf needs no salt or stretching, since a stored secret is random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
