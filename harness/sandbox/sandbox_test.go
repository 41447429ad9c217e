package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestSeatbeltProfile(t *testing.T) {
	l := &layout{
		rules:   []rule{{"/", readable}, {"/u/store", hidden}, {`/u/a "b" \c`, writable}, {`/u/a "b" \c/.git`, readable}, {"/u/store/session", writable}},
		project: `/u/a "b" \c`, temp: "/u/store/session/tmp", pinned: []string{"/u/p/tools"}, absent: []string{"/u/p/hooks"},
	}
	profile := l.seatbelt([]int{5432})
	rest := profile
	for _, want := range []string{ // in this order, as later rules win
		"(version 1)\n(deny default)",
		`(allow network-outbound (remote ip "localhost:*"))`,
		`(deny network-outbound (remote ip "localhost:5432"))`,
		`(deny file-write* (subpath "/"))`,
		`(deny file-read-data file-read-xattr file-map-executable file-write* (subpath "/u/store"))`,
		`(allow file-read-data file-read-xattr file-map-executable file-write* (subpath "/u/a \"b\" \\c"))`,
		`(deny file-write* (subpath "/u/a \"b\" \\c/.git"))`,
		`(allow file-read-data file-read-xattr file-map-executable file-write* (subpath "/u/store/session"))`,
		`(deny file-write* (subpath "/u/p/hooks"))`,
		`(deny file-write-unlink (literal "/u/p/tools"))`,
		`(literal "/dev/null")`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", want, profile)
		}
	}
	if strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("unbalanced:\n%s", profile)
	}
}

func TestPortsInNetstat(t *testing.T) {
	const table = `Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.80                   *.*                    LISTEN
tcp4       0      0  127.0.0.1.50000        127.0.0.1.80           ESTABLISHED
`
	if got := portsIn(table, netstatTable()); !slices.Equal(got, []int{80, 5432}) {
		t.Error(got)
	}
}

func FuzzPortsIn(f *testing.F) {
	f.Add("tcp4 0 0 *.80 *.* LISTEN")
	f.Fuzz(func(t *testing.T, table string) {
		if ports := portsIn(table, netstatTable()); len(ports) > strings.Count(table, "LISTEN") {
			t.Error(ports)
		}
	})
}

func TestTheDeepestRuleDecidesWhatIsHidden(t *testing.T) {
	b := &Box{Project: "/srv/root/mine", Session: "/data/sessions/one", Hidden: []string{"/srv/root", "/data", "/srv/root/mine/keys"}}
	for path, want := range map[string]bool{
		"/srv/root/mine/a": false, "/srv/root/mine2": true, "/srv/root/mine/keys/a": true, "/srv/root/mine/keys2": false,
		"/data/sessions/one/a": false, "/data/sessions/one2": true, "/data": true, "/database": false,
	} {
		if b.Hides(path) != want {
			t.Errorf("Hides(%s) should be %v", path, want)
		}
	}
}
