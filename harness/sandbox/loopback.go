package sandbox

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/staple/staple/harness/internal/group"
)

// A loopback is the network of one conversation's commands. Each has its own
// until one runs in the background; from then on they share one, so that a
// test can reach a development server.
type loopback struct {
	mu     sync.Mutex
	shared bool

	// On Linux, an idle process holds the namespace until its input closes.
	holder *exec.Cmd
	input  io.Closer
	enter  []string

	// On macOS, the ports that were in use before any command listened on one.
	ports []int
}

// join is the command line that runs what follows it in the shared network, or
// nil if there is none, as where nsenter is missing or forbidden.
func (n *loopback) join(bwrap, project string, background bool) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if background && !n.shared {
		n.shared = true
		n.enter = n.hold(bwrap, project)
	}
	return n.enter
}

func (n *loopback) hold(bwrap, project string) []string {
	nsenter, err := Program("nsenter", project)
	if err != nil {
		return nil
	}
	holder := exec.Command(bwrap, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c", "echo $$; read _")
	holder.Env, holder.SysProcAttr = []string{}, group.Own()
	input, inErr := holder.StdinPipe()
	output, outErr := holder.StdoutPipe()
	if inErr != nil || outErr != nil || holder.Start() != nil {
		return nil
	}
	n.holder, n.input = holder, input
	pid, _ := bufio.NewReader(output).ReadString('\n')
	enter := []string{nsenter, "--target", strings.TrimSpace(pid), "--user", "--net", "--preserve-credentials", "--"}
	trial := slices.Concat(enter[1:], []string{bwrap}, isolation(), []string{"--ro-bind", "/", "/", "/bin/sh", "-c", ":"})
	if exec.Command(nsenter, trial...).Run() != nil {
		return nil
	}
	return enter
}

func (n *loopback) hostPorts(ctx context.Context, background bool) []int {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.shared {
		n.ports, n.shared = listening(ctx), background
	}
	return n.ports
}

func (n *loopback) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.holder != nil {
		n.input.Close()
		_ = n.holder.Wait() // read fails at the end of its input, as intended
	}
	n.shared, n.holder, n.enter = false, nil, nil
}

// listening lists the TCP ports that are open on the host.
func listening(ctx context.Context) []int {
	if runtime.GOOS == "darwin" {
		table, _ := exec.CommandContext(ctx, "/usr/sbin/netstat", "-an", "-p", "tcp").Output()
		return portsIn(string(table), netstatTable())
	}
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	return portsIn(string(v4)+string(v6), portTable{address: 1, state: 3, listen: "0A", base: 16})
}

// A portTable says which columns of a table of sockets hold what.
type portTable struct {
	address, state int
	listen         string
	base           int
}

func netstatTable() portTable { return portTable{address: 3, state: 5, listen: "LISTEN", base: 10} }

func portsIn(table string, t portTable) []int {
	var ports []int
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > t.state && fields[t.state] == t.listen {
			address := fields[t.address]
			if port, err := strconv.ParseUint(address[strings.LastIndexAny(address, ".:")+1:], t.base, 16); err == nil {
				ports = append(ports, int(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
