package e2e

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/staple/staple/client"
	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// A moment is the part of a message's journey that a kill is aimed at. The
// seed fixes the moments and the delays; where a kill lands is up to the machine.
type moment string

const (
	migrating moment = "migrating"
	sending   moment = "sending"
	staging   moment = "staging"
	streaming moment = "streaming"
)

const (
	killsPerStore = 5
	streamLength  = 60 * time.Millisecond
)

// A letter is one message of an ordeal, and what its sender knows of its fate.
type letter struct {
	words string
	files map[string][]byte // by path
	acked bool
	seen  string // of the answer
}

// An ordeal is one conversation whose process is killed again and again.
type ordeal struct {
	*world
	random  *rand.Rand
	store   string // the STAPLE_HOME of the process that is killed
	letters []*letter
}

// runOrdeals makes half of STAPLE_TEST_KILLS kills, since two tests share them.
func runOrdeals(t *testing.T, begin func(*ordeal) (kill func(moment))) {
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("STAPLE_TEST_KILLS"), "40"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range kills / 2 / killsPerStore {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			o := &ordeal{world: newWorld(t), random: rand.New(rand.NewPCG(uint64(seed), 0))}
			o.model.Script(func(r modeltest.Request) []modeltest.Step {
				if strings.Contains(r.Last().Text(), "carry on") {
					return []modeltest.Step{modeltest.Say("OK.")}
				}
				return []modeltest.Step{modeltest.Think("Hm."), modeltest.SaySlowly(streamLength/6, "a", "b", "c", "d", "e", "f")}
			})
			kill := begin(o)
			for i := range killsPerStore {
				at := []moment{sending, staging, streaming}[o.random.IntN(3)]
				if i == 0 {
					at = migrating
				}
				kill(at)
				o.carryOn(at)
			}
		})
	}
}

// compose writes a message with a file for each route.
func (o *ordeal) compose() (*letter, []string) {
	n := len(o.letters)
	l := &letter{words: fmt.Sprintf("letter %d.", n), files: map[string][]byte{}}
	var paths []string
	for i, data := range [][]byte{sample.Noise(n, 40, 40), fmt.Appendf(nil, "note %d", n), bytes.Repeat(fmt.Appendf(nil, "line %d\n", n), 300_000)} {
		paths = append(paths, o.write(fmt.Sprintf("file-%d-%d", n, i), data))
		l.files[paths[i]] = data
	}
	o.letters = append(o.letters, l)
	return l, paths
}

// aim returns a function that waits for a moment of the next message, and then
// a little longer at random.
func (o *ordeal) aim(at moment) (await func()) {
	count := func(pattern string) int {
		found, _ := filepath.Glob(filepath.Join(o.store, pattern))
		return len(found)
	}
	progress, spread := func() int { return len(o.model.Requests()) }, streamLength*3/2
	switch at {
	case migrating:
		progress, spread = func() int { return count("store") }, 20*time.Millisecond
	case sending:
		progress, spread = func() int { return count("store/blobs/*") + count("store/blobs/spool/*") }, 30*time.Millisecond
	case staging:
		progress, spread = func() int { return count("sessions/*/session/user-input/*") }, 10*time.Millisecond
	}
	before, delay := progress(), time.Duration(o.random.Int64N(int64(spread)))
	return func() {
		for start := time.Now(); progress() == before; time.Sleep(200 * time.Microsecond) {
			if time.Since(start) > time.Minute {
				o.t.Errorf("%s never began", at)
				break
			}
		}
		time.Sleep(delay)
	}
}

// carryOn sends one more message, and then checks every earlier one in the
// transcript, in what the model read and in the folder that tools see.
func (o *ordeal) carryOn(at moment) {
	args := []string{"run", "carry on"}
	if o.output("history") != "" {
		args = append(args, "-c")
	}
	if answer := o.output(args...); answer != "OK.\n" {
		o.t.Fatalf("after a kill while %s the answer is %q", at, answer)
	}
	messages, read := o.stored(), o.model.Last().Text()
	fate := "nothing was sent"
	for _, l := range o.letters {
		copies := 0
		fate = "never stored"
		for i, m := range messages {
			if m.Role == wire.User && m.Words() == l.words {
				copies++
				o.wantWhole(l, m, messages[i+1])
				fate = fmt.Sprintf("acknowledged %t, answer begun %t, ending %q", l.acked, messages[i+1].Words() != "", messages[i+1].Ending)
			}
		}
		if told := strings.Count(read, l.words); copies > 1 || l.acked && copies == 0 || told != copies {
			o.t.Fatalf("after a kill while %s, %q is stored %d times and the model read it %d times", at, l.words, copies, told)
		}
	}
	o.t.Logf("killed while %s: %s", at, fate)
}

func (o *ordeal) wantWhole(l *letter, m, reply wire.Message) {
	if len(m.Files()) != len(l.files) {
		o.t.Errorf("%q has %d files", l.words, len(m.Files()))
	}
	for _, file := range m.Files() {
		want := l.files[filepath.Join(o.project, file.Filename)]
		if got, _ := wire.ReadDataURL(file.URL); !bytes.Equal(got, want) {
			o.t.Errorf("%s has changed in the store", file.Filename)
		}
		staged, _ := filepath.Glob(filepath.Join(o.store, "sessions/*/session/user-input", m.ID, file.Filename+"*"))
		if len(staged) != 1 {
			o.t.Errorf("%s is staged as %q", file.Filename, staged)
		} else if got, _ := os.ReadFile(staged[0]); !bytes.Equal(got, want) {
			o.t.Errorf("%s is staged with %d of %d bytes", file.Filename, len(got), len(want))
		}
	}
	answer, whole := reply.Words(), "abcdef"
	if !strings.HasPrefix(whole, answer) || !strings.HasPrefix(answer, l.seen) || answer != whole && reply.Ending != wire.EndedAbandoned {
		o.t.Errorf("%q was seen of the answer to %q, which is stored as %s", l.seen, l.words, wire.Marshal(reply))
	}
}

// With no server, a message is acknowledged once --json has written it.
func TestKillsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	runOrdeals(t, func(o *ordeal) func(moment) {
		o.store = o.data
		return func(at moment) {
			l, paths := o.compose()
			cmd := o.command("run", "--json", l.words, "-a", paths[0], "-a", paths[1], "-a", paths[2])
			if at != migrating {
				cmd.Args = append(cmd.Args, "-c")
			}
			var stdout bytes.Buffer
			cmd.Stdout = &stdout
			await, calls := o.aim(at), len(o.model.Requests())
			if err := cmd.Start(); err != nil {
				o.t.Fatal(err)
			}
			await()
			_, _ = cmd.Process.Kill(), cmd.Wait()
			l.acked = stdout.Len() > 0 || len(o.model.Requests()) > calls
		}
	})
}

// A sender that has had no 202 sends again with the same key.
func TestKillsOfAServerLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	runOrdeals(t, func(o *ordeal) func(moment) {
		s := o.serve()
		s.kill()
		s.data = filepath.Join(o.t.TempDir(), "new")
		o.store = s.data
		c, err := client.New(s.url(), o.getenv("STAPLE_TOKEN"), client.Options{})
		if err != nil {
			o.t.Fatal(err)
		}
		return func(at moment) {
			if at == migrating {
				o.killWhileStarting(s)
				return
			}
			id := decodeOutput[[]wire.Found](o.world, "history", "--json")[0].ID
			l, paths := o.compose()
			ctx, cancel := context.WithCancel(o.t.Context())
			await, done := o.aim(at), make(chan error)
			go func() { done <- l.post(ctx, c, id, paths) }()
			await()
			s.kill()
			cancel()
			<-done //nolint:errcheck // l.acked tells whether it got through
			s.start()
			if !l.acked {
				o.t.Log("no 202, so sending again")
				if err := l.post(o.t.Context(), c, id, paths); err != nil {
					o.t.Fatal(err)
				}
			}
		}
	})
}

func (o *ordeal) killWhileStarting(s *server) {
	cmd := o.command("serve", "--listen", s.address)
	cmd.Env = append(cmd.Env, "STAPLE_HOME="+s.data, "STAPLE_SERVER=")
	await := o.aim(migrating)
	if err := cmd.Start(); err != nil {
		o.t.Fatal(err)
	}
	await()
	_, _ = cmd.Process.Kill(), cmd.Wait()
	s.start()
}

// The terminal really goes away, so reads and writes fail as the signal comes.
func TestAClosedTerminalLosesNeitherAnswerNorDraft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Say("Hitherto"), modeltest.Stall())
	cmd := w.cappedCommand("hi")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 100, Rows: 30})
	if err != nil {
		t.Skip(err)
	}
	await := func(text string) {
		for shown, buf := "", make([]byte, 4096); !strings.Contains(shown, text); {
			n, err := terminal.Read(buf)
			if shown += string(buf[:n]); err != nil {
				t.Fatalf("%v before %q in %q", err, text, shown)
			}
		}
	}
	await("Hitherto")
	_, _ = terminal.WriteString("unsent§")
	await("§")
	terminal.Close()
	if err := cmd.Wait(); !cmd.ProcessState.Exited() {
		t.Errorf("it did not end by itself: %v", err)
	}
	term := w.screen("-c")
	term.WaitFor("Hitherto", "│ unsent§")
	term.Press("enter")
	term.WaitFor("OK.")
}

// post sends a letter and follows its answer.
func (l *letter) post(ctx context.Context, c *client.Client, id string, paths []string) error {
	files, err := encode.FitAll(ctx, []encode.Input{{Path: paths[0]}, {Path: paths[1]}, {Path: paths[2]}})
	if err != nil {
		return err
	}
	attachments, err := client.Attach(ctx, c, files, nil)
	if err != nil {
		return err
	}
	before, err := c.Newest(ctx, id, 0, 1)
	if err != nil {
		return err
	}
	if _, err := c.Send(ctx, id, wire.Send{Text: l.words, ClientKey: l.words, Attachments: attachments}); err != nil {
		return err
	}
	l.acked = true
	var log client.Log
	for page, err := range c.Follow(ctx, id, before.Cursor) {
		if err != nil {
			return err
		}
		log.Apply(page)
		if rows := log.Messages(); len(rows) == 2 {
			l.seen = rows[1].Words()
		}
	}
	return nil
}

// getenv is the value that the world's commands get.
func (w *world) getenv(name string) (value string) {
	for _, entry := range w.env {
		if v, ok := strings.CutPrefix(entry, name+"="); ok {
			value = v
		}
	}
	return value
}
