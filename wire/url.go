package wire

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
)

const filesPath = "/api/files/"

// FileURL is the reference to the stored file with this SHA-256, in hex.
func FileURL(hash string) string { return filesPath + hash }

// FileHash undoes FileURL. It reports false for any other URL.
func FileHash(url string) (string, bool) {
	hash, ok := strings.CutPrefix(url, filesPath)
	return hash, ok && IsHash(hash)
}

// IsHash reports whether s is a SHA-256 in lower-case hex.
func IsHash(s string) bool {
	return len(s) == 64 && strings.Trim(s, "0123456789abcdef") == ""
}

// DataURL writes data as a data: URL.
func DataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// ReadDataURL returns the bytes of a data: URL, in base64 or percent-encoded.
func ReadDataURL(s string) ([]byte, error) {
	header, payload, ok := strings.Cut(s, ",")
	if !ok || !strings.HasPrefix(header, "data:") {
		return nil, errors.New("not a data: URL")
	}
	if strings.HasSuffix(header, ";base64") {
		return base64.StdEncoding.DecodeString(payload)
	}
	text, err := url.PathUnescape(payload)
	return []byte(text), err
}
