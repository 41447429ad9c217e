package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/staple/staple/wire"
)

const (
	defaultTimeout = time.Minute // 100 MB on a slow link within a data centre
	maxRedirects   = 3
)

// SignedURLs says which URLs in file parts may be fetched. The zero value
// allows none: a URL is the client's word, and the server fetches it from
// inside its own network.
type SignedURLs struct {
	// Hosts are matched whole, as "files.example.com", or with a port where the
	// URL has one. Redirects must stay among them. Only a loopback address may
	// be reached without TLS.
	Hosts    []string
	MaxBytes int64         // of one file; 0 means wire.MaxUploadBytes
	Timeout  time.Duration // for one file, body included; 0 means a minute
}

// Open fetches a URL. Its errors never hold the URL, whose query is a secret.
func (s SignedURLs) Open(ctx context.Context, rawURL string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, rawURL, nil)
	if err != nil {
		return nil, errors.New("its URL is malformed")
	}
	if err := s.allow(req.URL); err != nil {
		return nil, err
	}
	client := http.Client{Timeout: cmp.Or(s.Timeout, defaultTimeout), CheckRedirect: s.redirect}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("fetch from %s: %w", req.URL.Host, withoutURL(err))
	}
	limit := cmp.Or(s.MaxBytes, wire.MaxUploadBytes)
	switch {
	case resp.StatusCode != http.StatusOK:
		err = fmt.Errorf("%s answered %d; the link may have expired", req.URL.Host, resp.StatusCode)
	case resp.ContentLength > limit:
		err = &http.MaxBytesError{Limit: limit}
	default:
		return http.MaxBytesReader(nil, resp.Body, limit), nil
	}
	resp.Body.Close()
	return nil, err
}

func (s SignedURLs) allow(u *url.URL) error {
	if !slices.ContainsFunc(s.Hosts, func(host string) bool { return strings.EqualFold(host, u.Host) }) {
		return fmt.Errorf("files are not fetched from %q; send the file itself, or have the app allow that host", u.Host)
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme != "https" && !addr.IsLoopback() && u.Hostname() != "localhost" {
		return fmt.Errorf("files are fetched from %s over https only", u.Host)
	}
	return nil
}

func (s SignedURLs) redirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	req.Header.Del("Referer") // it would carry the signature
	return s.allow(req.URL)
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
