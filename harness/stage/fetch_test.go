package stage

import (
	"net/url"
	"testing"
)

func TestASignatureCrossesANetworkOnlyOverHTTPS(t *testing.T) {
	rules := SignedURLs{Hosts: []string{"files.example", "localhost", "127.0.0.1"}}
	for address, allowed := range map[url.URL]bool{
		{Scheme: "https", Host: "files.example"}: true,
		{Scheme: "http", Host: "files.example"}:  false,
		{Scheme: "http", Host: "localhost"}:      true,
		{Scheme: "http", Host: "127.0.0.1"}:      true,
	} {
		if err := rules.allow(&address); (err == nil) != allowed {
			t.Errorf("%s: got %v", &address, err)
		}
	}
}
