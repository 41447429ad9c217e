package e2e

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
	"github.com/staple/staple/wire"
)

// The system ends a command that passes these. Time is counted on the
// processor, so a busy machine fails nothing; waitCap only ends a hang.
const (
	memoryCapKiB  = 1 << 20
	cpuCapSeconds = 45
	waitCap       = 90 * time.Second
)

func (w *world) cappedCommand(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), waitCap)
	w.t.Cleanup(cancel)
	caps := fmt.Sprintf("ulimit -t %d", cpuCapSeconds)
	if runtime.GOOS == "linux" { // macOS does not enforce it
		caps += fmt.Sprintf(" && ulimit -d %d", memoryCapKiB)
	}
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", caps + ` && exec "$0" "$@"`, binary}, args...)...)
	cmd.Dir, cmd.Env = w.project, slices.Clone(w.env)
	return cmd
}

// capped is try under the caps.
func (w *world) capped(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := w.cappedCommand(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // the status tells
	w.t.Logf("%.60q took %v of the processor", args, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// deflated is so many mebibytes of one byte, in a thousandth of the size.
func deflated(b byte, mebibytes int) []byte {
	var packed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	block := bytes.Repeat([]byte{b}, 1<<20)
	for range mebibytes {
		_, _ = z.Write(block)
	}
	_ = z.Close()
	return packed.Bytes()
}

func blackPNG(side uint16, mebibytes int) []byte {
	size := []byte{0, 0, byte(side >> 8), byte(side)}
	return slices.Concat(sample.PNG(1, 1)[:8], sample.Chunk("IHDR", slices.Concat(size, size, []byte{8, 0, 0, 0, 0})),
		sample.Chunk("IDAT", deflated(0, mebibytes)), sample.Chunk("IEND", nil))
}

func TestFilesPastALimitAreRefusedByNameHoweverTheyArrive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("bomb.png", blackPNG(65_000, 16))
	if err := os.Truncate(w.write("huge.log", nil), 20e9); err != nil || runtime.GOOS == "windows" {
		t.Skip("no sparse files here: ", err)
	}
	if err := exec.Command("mkfifo", w.project+"/pipe").Run(); err != nil {
		t.Fatal(err)
	}
	term := termtest.Start(t, w.cappedCommand(), termtest.Options{Width: 200, Height: 30})
	term.WaitFor(" staple ")
	term.Type("my draft")
	for name, cause := range map[string]string{"bomb.png": "megapixels", "huge.log": "100 MB", "pipe": "regular file"} {
		if got := w.capped("run", "look", "-a", name); got.status != 1 || !strings.Contains(got.stderr, name) || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: got %s", name, got)
		}
		term.Paste(w.project + "/" + name)
		term.WaitFor(name, cause, "│ my draft")
	}
	if len(w.model.Requests()) > 0 {
		t.Error("the model was called")
	}

	w.model.Reply(modeltest.Call("read", `{"path":"bomb.png"}`), modeltest.Call("read", `{"path":"huge.log"}`),
		modeltest.Call("read", `{"path":"pipe"}`), modeltest.Call("search", `{"pattern":"x"}`), modeltest.Call("write", `{"path":"pipe","content":"a"}`),
		modeltest.Call("edit", `{"path":"huge.log","old":"a","new":"b"}`), modeltest.Call("shell", `{"command":"true"}`))
	if got := w.capped("run", "look around", "--approve", "all"); got.status != 0 || !strings.Contains(w.model.Last().Text(), "megapixels") {
		t.Errorf("got %s, and the model read %.1000q", got, w.model.Last().Text())
	}
}

func TestAwkwardFilesAreSentReadAndShownWithinTheCaps(t *testing.T) {
	t.Parallel()
	const catalog = "<< /Type /Catalog /Pages 2 0 R >>"
	page := func(resources string, content []byte, more ...string) []byte {
		return sample.RawPDF("", append([]string{catalog, "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
			"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 99 99] /Contents 4 0 R " + resources + ">>",
			fmt.Sprintf("<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", len(content), content)}, more...)...)
	}
	for name, data := range map[string]func() []byte{
		"looping.pdf":   func() []byte { return sample.RawPDF("", catalog, "<< /Type /Pages /Kids [2 0 R] /Count 1 >>") },
		"expanding.pdf": func() []byte { return page("", deflated(' ', 1500)) },
		"nested.json":   func() []byte { return bytes.Repeat([]byte(`{"a":[`), 16_000) },
		"nested.md":     func() []byte { return bytes.Repeat([]byte("> - [*"), 16_000) },
		"line.txt":      func() []byte { return bytes.Repeat([]byte("no newline"), 1e6) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newBareWorld(t)
			w.env = append(w.env, w.model.Env(model.Chat)...) // which takes no PDFs, so Staple must read them
			w.model.Reply(modeltest.Call("read", fmt.Sprintf(`{"path":%q}`, name)), modeltest.Call("search", `{"pattern":"line|a"}`))
			for _, args := range [][]string{{"run", "look", "-a", w.write(name, data())}, {"run", "-c", "hello"}, {"show", "--html"}} {
				if got := w.capped(args...); got.status != 0 || args[1] == "-c" && got.stderr != "" {
					t.Errorf("%s: got %s", args[0], got)
				}
			}
			if read := w.model.Last().Text(); strings.HasSuffix(name, ".pdf") && !strings.Contains(read, "unreadable PDF") || strings.Contains(read, "stored copy") || strings.Contains(read, "wasm") {
				t.Errorf("the model read %.900q", read)
			}
			if last := w.model.Last(); len(last.Body) > 1e6 || len(w.model.Refusals()) > 0 {
				t.Errorf("the request has %d bytes, and was refused for %q", len(last.Body), w.model.Refusals())
			}
		})
	}
}

func TestAwkwardAnswersAreStoredWholeAndShownWithinTheCaps(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"quotes":   strings.Repeat("> ", 100_000) + "deep",
		"lists":    strings.Repeat("- ", 100_000) + "deep",
		"brackets": strings.Repeat("[a](", 50_000),
		"emphasis": strings.Repeat("*a **b ", 50_000),
		"JSON":     "```json\n" + strings.Repeat(`{"a":[`, 50_000) + "\n```",
		"one line": strings.Repeat("no newline", 1e6),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			text += "\n\nThe end."
			w.model.Reply(modeltest.Say(text))
			term := termtest.Start(t, w.cappedCommand("hi"), termtest.Options{})
			term.WaitFor("The end.", idle)
			term.Kill()
			for _, format := range []string{"--markdown", "--html"} {
				if got := w.capped("show", format); got.status != 0 || !strings.Contains(got.stdout, "The end.") {
					t.Errorf("%s: got %s", format, got)
				}
			}
			if got := w.capped("run", "-c", "hello"); got.status != 0 || w.stored()[1].Words() != text {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestDeeplyNestedArgumentsFailOnlyTheirCall(t *testing.T) {
	t.Parallel()
	for _, depth := range []int{9_997, 9_999, 1e6} { // around and far past what a JSON decoder allows
		w := newWorld(t)
		w.model.Reply(modeltest.Call("read", `{"path":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}`))
		for _, args := range [][]string{{"run", "hi"}, {"run", "-c", "hello"}} {
			if got := w.capped(args...); got.status != 0 || got.stdout != "OK.\n" {
				t.Errorf("at depth %d: got %s", depth, got)
			}
		}
		if calls := slices.ContainsFunc(w.stored()[1].Parts, func(p wire.Part) bool { return p.State == wire.OutputError }); !calls {
			t.Errorf("at depth %d the call did not fail", depth)
		}
	}
}

func (o outcome) String() string {
	return fmt.Sprintf("status %d, stdout %.300q and stderr %.600q", o.status, o.stdout, o.stderr)
}
