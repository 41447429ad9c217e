package sandbox

import (
	"fmt"
	"strings"
)

const seatbeltProgram = "/usr/bin/sandbox-exec"

// seatbeltBase denies everything, then allows what any build needs. It leaves
// out the services that would act for a command: the keychain, DNS, launchd,
// Launch Services, Apple events and the pasteboard. "deny default" does not
// cover process-info, which shows other processes' variables.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(deny process-info*)
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm)
(allow pseudo-tty)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// seatbeltDevices comes after the file rules. The only terminals that a command
// can use are those that it opened itself.
const seatbeltDevices = `(allow file-read-metadata)
(deny file-read-data (regex #"^/dev/tty"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read-data file-write* file-ioctl
  (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

// seatbelt is the profile for l, in which later rules win. macOS has one
// loopback for all, so the ports that the host listens on are denied by number.
func (l *layout) seatbelt(hostPorts []int) string {
	var p strings.Builder
	p.WriteString(seatbeltBase)
	for _, port := range hostPorts {
		fmt.Fprintf(&p, "(deny network-outbound (remote ip \"localhost:%d\"))\n", port)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	for _, r := range l.rules {
		under := `(subpath "` + quote(r.path) + `")`
		switch r.view {
		case writable:
			fmt.Fprintf(&p, "(allow file-read-data file-read-xattr file-map-executable file-write* %s)\n", under)
		case readable:
			fmt.Fprintf(&p, "(allow file-read-data file-read-xattr file-map-executable %s)\n(deny file-write* %[1]s)\n", under)
		default:
			fmt.Fprintf(&p, "(deny file-read-data file-read-xattr file-map-executable file-write* %s)\n", under)
		}
	}
	for _, path := range l.absent {
		fmt.Fprintf(&p, "(deny file-write* (subpath \"%s\"))\n", quote(path))
	}
	for _, dir := range append([]string{l.project, l.temp}, l.pinned...) {
		fmt.Fprintf(&p, "(deny file-write-unlink (literal \"%s\"))\n", quote(dir))
	}
	fmt.Fprintf(&p, "(allow system-socket (socket-domain AF_UNIX))\n(allow network-bind network-inbound network-outbound (subpath \"%s\"))\n", quote(l.temp))
	return p.String() + seatbeltDevices
}
