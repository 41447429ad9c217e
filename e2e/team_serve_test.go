package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

func onBothDatabases(t *testing.T, test func(*team)) {
	t.Run("SQLite", func(t *testing.T) { test(newTeam(t, storetest.Place{})) })
	t.Run("Postgres", func(t *testing.T) { test(newTeam(t, storetest.Hosted(t))) })
}

func TestNoLogOrMetricHoldsContentOrKeys(t *testing.T) {
	onBothDatabases(t, func(m *team) {
		const marker = "zebrafinch"
		if m.place.Postgres != "" {
			m.env = append(m.env, "STAPLE_DB="+strings.Replace(m.place.Postgres, "@", ":"+marker+"@", 1))
		}
		m.env = append(m.env, "STAPLE_TOKEN=owner-"+marker, "STAPLE_COMPAT_URL="+m.model.URL+"/"+marker, "STAPLE_COMPAT_KEY="+marker)
		n := m.join(marker).node()
		m.model.Reply(modeltest.Think(marker), modeltest.Say(marker), modeltest.Call("write", `{"path":"`+marker+`","content":"`+marker+`"}`), modeltest.Call(marker, `{}`))
		m.model.Reply(modeltest.Fail(http.StatusUnauthorized, marker))
		upload, err := n.Upload(m.ctx, strings.NewReader(marker))
		m.check(err)
		id, _ := n.begin("", marker, wire.Attachment{Name: marker, MediaType: wire.Text, Data: []byte(marker)}, wire.Attachment{Name: marker, MediaType: marker, Upload: upload.ID})
		n.follow(id, "")
		_, err = n.Project(m.ctx, "/"+marker)
		m.check(err)
		_, err = n.Patch(m.ctx, id, wire.AgentPatch{Title: new(marker)})
		m.check(err)
		found, err := n.Search(m.ctx, client.Query{Words: marker})
		if m.check(err); len(found) != 1 {
			m.t.Fatalf("found %d", len(found))
		}

		// Every route, with the marker wherever a caller can put it.
		var doc struct {
			Paths map[string]map[string]struct{} `json:"paths"`
		}
		_, text := n.request(http.MethodGet, "/api/openapi.json", m.token, "")
		m.check(wire.Unmarshal([]byte(text), &doc))
		fill := strings.NewReplacer("{id}", id, "{hash}", marker, "{chat}", marker, "{approval}", marker)
		for path, methods := range doc.Paths {
			for method := range methods {
				for _, token := range []string{m.token, "owner-" + marker} {
					if method != "delete" {
						n.request(strings.ToUpper(method), fill.Replace(path)+"?q="+marker+"&from="+marker, token, `{"`+marker+`":"`+marker+`"}`)
					}
				}
			}
		}
		n.request(http.MethodGet, "/api/plans", marker, "")
		n.request(strings.ToUpper(marker), "/"+marker, marker, marker)
		_, err = n.Delete(m.ctx, id)
		m.check(err)

		_, metrics := n.request(http.MethodGet, "/metrics", "owner-"+marker, "")
		for name, text := range map[string]string{"log": n.log(), "metrics": metrics} {
			if !strings.Contains(text, "GET /api/search") || !strings.Contains(text, "failed") {
				m.t.Errorf("the %s is missing what happened:\n%s", name, text)
			}
			for _, secret := range []string{marker, m.token, modeltest.Key, os.Getenv("AWS_SECRET_ACCESS_KEY")} {
				if secret != "" && strings.Contains(strings.ToLower(text), strings.ToLower(secret)) {
					m.t.Errorf("the %s holds %s:\n%s", name, secret, text)
				}
			}
		}
	})
}

func TestTokensAreShownOnceStoredHashedAndRevoked(t *testing.T) {
	onBothDatabases(t, func(m *team) {
		m.fails(1, "needs a bearer token", "serve", "--listen", "127.0.0.1:0", "--root", m.root)
		m.fails(1, "cannot name an account", "token", "create", "../ada")
		n := m.join("ada").node()
		_, err := n.Projects(m.ctx)
		m.check(err)
		row := strings.Fields(strings.Split(m.output("token", "list"), "\n")[1])
		if row[1] != "ada" || strings.Contains(m.token, row[0]) || m.holds("", m.token) {
			m.t.Errorf("the list has %q, or the token is on disk", row)
		}
		m.output("token", "revoke", row[0])
		m.fails(1, "no working token", "token", "revoke", "ada")
		if _, err := n.Projects(m.ctx); !wire.Is(err, wire.InvalidToken) {
			m.t.Errorf("got %v", err)
		}
	})
}

func TestCommandsInheritNoneOfTheServersSecrets(t *testing.T) {
	m := newTeam(t, storetest.Hosted(t)).join("owner")
	n := m.node()
	id, _ := n.begin("", "")
	_, err := n.Shell(m.ctx, id, wire.Shell{Command: "env", ClientKey: "k"})
	m.check(err)
	env := string(wire.Marshal(n.follow(id, "")))
	if !strings.Contains(env, "PATH=") || strings.Contains(env, "postgres://") || strings.Contains(env, "AWS_") {
		t.Errorf("got %s", env)
	}
}

// Both refusals come from the flags alone, before anything is opened or dialled.
func TestATokenNeverCrossesANetworkInTheClear(t *testing.T) {
	w := newWorld(t)
	w.fails(2, "in the clear", "serve", "--listen", "staple.invalid:7878")
	w.fails(1, "--cleartext", "history", "--server", "http://staple.invalid")
	w.fails(1, "--cleartext", "push", "--server", "http://staple.invalid")
}

// certificate writes the key pair that net/http keeps for tests on loopback.
func (m *team) certificate() (cert, key string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	pair := server.TLS.Certificates[0]
	private, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	m.check(err)
	return m.write("../cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})),
		m.write("../key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

func TestHistoryIsPushedOverTLSAndCarriesOn(t *testing.T) {
	onBothDatabases(t, func(m *team) {
		cert, key := m.certificate()
		address, err := url.Parse(m.join("ada").node("--tls-cert", cert, "--tls-key", key).url)
		m.check(err)
		address.Scheme = "https"

		m.env = append(m.env, "STAPLE_HOME="+m.t.TempDir(), "STAPLE_TOKEN="+m.token) // the laptop's
		m.output("run", "an older one")
		m.output("run", "look", "-a", m.write("a.png", sample.PNG(30, 30)), "-a", m.write("big.log", []byte(strings.Repeat("line\n", 500_000))))
		local := m.output("show", "--json")
		m.env = append(m.env, "STAPLE_SERVER="+address.String())
		m.fails(1, "certificate as --ca", "push")
		m.env = append(m.env, "STAPLE_CA="+cert)
		for _, want := range []string{"2 moved and checked, 0 already there\n", "0 moved and checked, 2 already there\n"} {
			if got := m.output("push"); got != want {
				m.t.Errorf("got %q, want %q", got, want)
			}
		}
		if remote := m.output("show", "--json"); remote != local {
			m.t.Errorf("the server shows\n%s\nwant\n%s", remote, local)
		}
		if m.output("run", "-c", "go on"); len(m.model.Last().Files()) != 1 || !strings.Contains(m.model.Last().Text(), "big.log") {
			m.t.Errorf("the model read %q", m.model.Last().Text())
		}
	})
}
