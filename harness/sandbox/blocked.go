package sandbox

import (
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Blocked says what the sandbox kept from a command that failed with this
// output, or "" if it seems to have failed of itself. The kernel does not
// report refusals, so this goes by how programs word them.
func (p *Process) Blocked(output string) string {
	if p.layout == nil {
		return ""
	}
	lower := strings.ToLower(output)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	switch {
	case strings.HasPrefix(output, "bwrap: "), strings.HasPrefix(output, "sandbox-exec: "):
		return "the sandbox could not start"
	case says("read-only file system", "device or resource busy"), strings.Contains(output, "EROFS:"),
		runtime.GOOS == "darwin" && says("operation not permitted"):
		return "it writes outside the project, or to git's own files"
	case says("network is unreachable", "enetunreach", "could not resolve host", "temporary failure in name resolution",
		"temporary failure resolving", "eai_again", "getaddrinfo enotfound", "name or service not known",
		"nodename nor servname", "dial tcp: lookup ", "failed to lookup address", "unknownhostexception", "unable to resolve host"):
		return "it uses the network"
	case says("refused", "failed to connect", "couldn't connect", "could not connect") && namesPort(lower, listening(p.ctx)):
		return "it connects to a service on this machine"
	case says("no new privileges", "must be owned by uid 0", "/etc/sudo.conf is owned by"):
		return "it needs administrator rights"
	}
	for line := range strings.Lines(output) {
		if lower = strings.ToLower(line); !says("no such file", "enoent", "refused", "denied", "connect") {
			continue
		}
		for _, path := range p.layout.denied {
			if names(line, path) {
				return "it uses " + path
			}
		}
	}
	return ""
}

// names reports whether line holds a path that starts with path.
func names(line, path string) bool {
	return regexp.MustCompile(`(^|[\s'"=(:‘]|://)(/var)?` + regexp.QuoteMeta(strings.ToValidUTF8(path, ""))).MatchString(line)
}

func namesPort(output string, ports []int) bool {
	for _, match := range regexp.MustCompile(`(?:(?:localhost|127\.0\.0\.\d+|::1\]?):|port[ =])(\d+)`).FindAllStringSubmatch(output, -1) {
		if port, _ := strconv.Atoi(match[1]); slices.Contains(ports, port) {
			return true
		}
	}
	return false
}
