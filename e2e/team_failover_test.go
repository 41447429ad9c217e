//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

// takeoverWithin is the promise. A lease and its rescue take about half of it.
const takeoverWithin = 20 * time.Second

func shellCall(command string) modeltest.Step {
	return modeltest.Call("shell", fmt.Sprintf(`{"command":%q}`, command))
}

func hostedTeam(t *testing.T) *team {
	t.Parallel()
	if err := sandbox.Available(); err != nil {
		t.Skip("there is no sandbox:", err)
	}
	return newTeam(t, storetest.Hosted(t)).join("ada")
}

func TestAnotherNodeTakesOverFromOneThatDiesOrFreezes(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			m := hostedTeam(t)
			m.model.Reply(modeltest.Say("Deploying."), shellCall("echo once >>runs; echo $((6*7))s; sleep 100"))
			m.model.Reply(shellCall("cat /dev/null; echo after >>runs"))
			first := m.node() // alone, so that the turn is its own
			id, directory := first.begin(wire.ApproveAuto, "deploy", wire.Attachment{Name: "a.txt", MediaType: wire.Text, Data: []byte("heliotrope")})
			second := m.node()
			second.follow(id, "42s")
			steer := wire.Send{Text: "and report", ClientKey: "k"}
			_, err := first.Send(m.ctx, id, steer)
			m.check(err)

			m.check(first.cmd.Process.Signal(signal))
			lost := time.Now()
			_, err = second.Send(m.ctx, id, steer) // as a client would that had missed the answer
			m.check(err)
			m.eventually("the model is asked again", func() bool { return len(m.model.Requests()) > 1 })
			took := time.Since(lost)
			t.Logf("taken over after %v", took)
			messages := second.follow(id, "")
			runs, _ := os.ReadFile(filepath.Join(directory, "runs"))
			calls := slices.DeleteFunc(slices.Clone(messages[1].Parts), func(p wire.Part) bool { return !p.IsTool() })
			if took > takeoverWithin || string(runs) != "once\nafter\n" || !strings.Contains(strings.ToLower(calls[0].ErrorText), "interrupted") {
				t.Errorf("after %v the commands wrote %q: %s", took, runs, wire.Marshal(calls))
			}
			asked := m.model.Last().Text()
			if wordsOf(wire.User, messages) != "deploy|and report" || messages[1].Ending != "" || strings.Count(asked, "and report") != 1 || !strings.Contains(asked, "heliotrope") {
				t.Errorf("got %s, and the model read %q", wire.Marshal(messages), asked)
			}
			if signal == syscall.SIGSTOP {
				m.check(first.cmd.Process.Signal(syscall.SIGCONT))
				m.eventually("the thawed node lets go", func() bool { return strings.Contains(first.log(), "ending=fenced") })
				if now := first.follow(id, ""); !bytes.Equal(wire.Marshal(now), wire.Marshal(messages)) || len(m.model.Requests()) != 3 {
					t.Errorf("the thawed node wrote: %s", wire.Marshal(now))
				}
			}
		})
	}
}

// A node that streams is often inside a transaction, and so is frozen with the row locked.
func TestANodeFrozenMidAnswerWritesNothingWhenItThaws(t *testing.T) {
	m := hostedTeam(t)
	m.model.Reply(modeltest.SaySlowly(2*time.Millisecond, slices.Repeat([]string{"old "}, 20_000)...))
	resume := make(chan struct{})
	m.model.Reply(modeltest.Say("new"), modeltest.Wait(resume), modeltest.Say(" answer"))
	first := m.node()
	id, _ := first.begin("", "talk")
	second := m.node()
	second.follow(id, "old old")
	for range 2000 {
		if m.check(first.cmd.Process.Signal(syscall.SIGSTOP)); m.place.Locked(t, id) {
			break
		}
		m.check(first.cmd.Process.Signal(syscall.SIGCONT))
		time.Sleep(7 * time.Millisecond)
	}
	lost := time.Now()
	if !m.place.Locked(t, id) {
		t.Fatal("the node was never caught with the row locked")
	}
	second.follow(id, `"new"`)
	took := time.Since(lost)
	m.check(first.cmd.Process.Signal(syscall.SIGCONT))
	m.eventually("the thawed node lets go", func() bool { return strings.Contains(first.log(), "ending=fenced") })
	close(resume)
	if got := wordsOf(wire.Assistant, first.follow(id, "")); got != "new answer" || took > takeoverWithin {
		t.Errorf("after %v the answer is %q", took, got)
	}
	t.Logf("taken over after %v", took)
}

func TestAUsersCommandIsNotRunAgainByAnotherNode(t *testing.T) {
	m := hostedTeam(t)
	first := m.node("--drain", "0")
	id, directory := first.begin("", "")
	_, err := first.Shell(m.ctx, id, wire.Shell{Command: "echo once >>runs; echo $((6*7))s; sleep 100", ClientKey: "k"})
	m.check(err)
	first.follow(id, "42s")
	second := m.node()
	m.check(first.cmd.Process.Signal(syscall.SIGTERM))
	reply := second.follow(id, "")[0]
	if runs, _ := os.ReadFile(filepath.Join(directory, "runs")); string(runs) != "once\n" || reply.Ending != wire.EndedAbandoned {
		t.Errorf("the command wrote %q: %s", runs, wire.Marshal(reply))
	}
}

func TestSIGTERMFinishesShortTurnsAndHandsOverLongOnes(t *testing.T) {
	m := hostedTeam(t)
	first := m.node("--drain", "4s")
	finish := make(chan struct{})
	m.model.Reply(modeltest.Say("nearly"), modeltest.Wait(finish), modeltest.Say(" done"))
	short, _ := first.begin("", "short")
	first.follow(short, "nearly")
	m.model.Reply(modeltest.Say("far from"), modeltest.Stall())
	long, _ := first.begin("", "long")
	first.follow(long, "far from")
	m.model.Reply(modeltest.Call("write", `{"path":"new.txt","content":"made"}`))
	asking, directory := first.begin(wire.ApproveAsk, "ask")
	call, _ := first.follow(asking, string(wire.ApprovalRequested))[1].Asking()
	second := m.node()

	m.check(first.cmd.Process.Signal(syscall.SIGTERM))
	m.eventually("readiness goes off", func() bool { return !first.ready() })
	close(finish)
	m.check(first.cmd.Wait())
	_, err := second.Answer(m.ctx, asking, call.Approval.ID, wire.Answer{Approved: true})
	m.check(err)
	for id, want := range map[string]string{short: "nearly done", long: "OK.", asking: "OK."} {
		if got := wordsOf(wire.Assistant, second.follow(id, "")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if made, _ := os.ReadFile(filepath.Join(directory, "new.txt")); string(made) != "made" || strings.Contains(second.log(), "ran out") {
		t.Errorf("the approved file holds %q, or a lease had to run out", made)
	}
	undone, err := m.node().Undo(m.ctx, asking, "")
	if m.check(err); strings.Join(undone.Files, " ") != "new.txt" {
		t.Errorf("a third node undid %q", undone.Files)
	}
}

// ownPostgres is one that a test may crash. What it returns runs a command of .ci/services on it.
func (m *team) ownPostgres() (services func(command string)) {
	data, err := os.MkdirTemp("", "staple-postgres") // Postgres's user may not enter a test's own folder
	m.check(err)
	m.check(os.Chmod(data, 0o711))
	port := m.freePort()
	services = func(command string) {
		cmd := exec.Command("../.ci/services", command)
		cmd.Env = append(os.Environ(), "SERVICES_DATA="+data, fmt.Sprint("SERVICES_PG_PORT=", port))
		if out, err := cmd.CombinedOutput(); err != nil {
			m.t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	m.t.Cleanup(func() {
		services("crash-postgres")
		m.check(os.RemoveAll(data))
	})
	services("start-postgres")
	m.place.Postgres = fmt.Sprintf("postgres://staple@127.0.0.1:%d/postgres?sslmode=disable", port)
	m.env = append(m.env, "STAPLE_DB="+m.place.Postgres)
	return services
}

func TestNothingIsLostOrDoubledWhenPostgresCrashes(t *testing.T) {
	t.Parallel()
	m := newTeam(t, storetest.Hosted(t))
	services := m.ownPostgres()
	m.join("owner")
	nodes := []*node{m.node("--max-rate", "0"), m.node("--max-rate", "0")}
	var count []string
	for i := range 600 {
		count = append(count, fmt.Sprint(i, " "))
	}
	m.model.Reply(modeltest.SaySlowly(10*time.Millisecond, count...))
	streaming, _ := nodes[0].begin("", "count")
	nodes[1].follow(streaming, "1 2 3")
	live := make(chan string, len(nodes))
	for _, n := range nodes {
		go func() { live <- wordsOf(wire.Assistant, n.follow(streaming, "")) }()
	}

	chatty, _ := nodes[0].begin("", "")
	crashed := make(chan struct{})
	var sent []string
	for i := range 60 {
		switch i {
		case 20:
			go func() {
				defer close(crashed)
				services("crash-postgres")
				for _, n := range nodes {
					if n.ready() {
						t.Error("a node is ready without its database")
					}
				}
				services("start-postgres")
			}()
		case 40:
			<-crashed
		}
		sent = append(sent, fmt.Sprintf("<%d>", i))
		tries := i
		m.eventually("the message is acknowledged", func() bool {
			tries++
			_, err := nodes[tries%2].Send(m.ctx, chatty, wire.Send{Text: sent[i], ClientKey: sent[i]})
			if !client.Passing(err) {
				m.check(err)
			}
			return err == nil
		})
		time.Sleep(10 * time.Millisecond)
	}
	if got := wordsOf(wire.User, nodes[1].follow(chatty, "")); got != strings.Join(sent, "|") {
		t.Errorf("the messages are %s", got)
	}
	for _, words := range sent {
		if seen := strings.Count(m.model.Last().Text(), words); seen != 1 {
			t.Errorf("the model read %s %d times", words, seen)
		}
	}
	for range nodes {
		if got := <-live; got != strings.Join(count, "") {
			t.Errorf("a reader got %q", got)
		}
	}
}
