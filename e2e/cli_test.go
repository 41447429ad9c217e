package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
	"github.com/staple/staple/wire"
)

// An outcome is all that a command gave.
type outcome struct {
	stdout, stderr string
	status         int
}

// try runs a command that may fail. An empty stdin is no pipe at all.
func (w *world) try(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := w.command(args...)
	if cmd.Stdout, cmd.Stderr = &stdout, &stderr; stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	_ = cmd.Run() // the status tells
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// fails checks that a command ends with this status and names the cause.
func (w *world) fails(status int, cause string, args ...string) outcome {
	w.t.Helper()
	got := w.try("", args...)
	if got.status != status || !strings.Contains(got.stderr, cause) {
		w.t.Errorf("staple %.80q: got %+v, want status %d and %q", args, got, status, cause)
	}
	return got
}

func decodeOutput[T any](w *world, args ...string) (v T) {
	w.t.Helper()
	if out := w.output(args...); wire.Unmarshal([]byte(out), &v) != nil {
		w.t.Fatalf("staple %q wrote %.500q", args, out)
	}
	return v
}

// stored is the latest conversation, or the one with this id, as `staple show` gives it.
func (w *world) stored(id ...string) []wire.Message {
	w.t.Helper()
	return decodeOutput[wire.Page](w, append([]string{"show", "--json"}, id...)...).Messages
}

func TestWrongUsageIsStatus2AndSaysWhatWouldWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for cause, args := range map[string][]string{
		"in quotes":          {"run", "fix", "the", "test"},
		"needs its own -a":   {"look", "-a", "a.png", "b.png"},
		"needs words":        {"run", " ", "-a", "a.png"},
		"unknown flag":       {"run", "hi", "--frobnicate"},
		"PROVIDER/NAME":      {"run", "hi", "--model", "sonnet"},
		"ask, auto":          {"run", "hi", "--approve", "yes"},
		"[continue resume]":  {"run", "hi", "-c", "-r", "abc"},
		"needs a terminal":   {},
		"requires at least":  {"fit"},
		"[html json] were":   {"show", "--json", "--html"},
		"name the provider,": {"login"},
	} {
		w.fails(2, cause, args...)
	}
	if _, err := os.Stat(w.data); err == nil || len(w.model.Requests()) > 0 {
		t.Error("wrong usage opened the store or called the model")
	}
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	for _, command := range []string{"--version=false", "run", "fit", "history", "show", "rm", "serve", "login", "models", "doctor"} {
		if help := w.output(command, "--help"); !strings.Contains(help, "Examples:\n") {
			t.Errorf("%s has no examples:\n%s", command, help)
		}
	}
	if version := w.output("--version"); !strings.HasPrefix(version, "staple ") || !strings.Contains(w.output("completion", "bash"), "staple") {
		t.Errorf("the version is %q", version)
	}
}

func TestFitSaysWhatWouldBeSentWhateverTheNames(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	type entry struct {
		Name      string     `json:"name"`
		MediaType string     `json:"mediaType"`
		Route     wire.Route `json:"route"`
		Bytes     int        `json:"bytes"`
		Path      string     `json:"path"`
	}
	w.write("photo.PNG", sample.JPEG(40, 30))
	w.write("app.ts", []byte("\xef\xbb\xbfexport {}\r\n"))
	w.write("demo.gif", sample.GIF(3))
	w.write("book.pdf", sample.Workbook("Q1"))
	got := decodeOutput[[]entry](w, "fit", "--json", "--out", ".", "photo.PNG", "app.ts", "demo.gif", "book.pdf")
	for i, want := range []entry{
		{MediaType: wire.JPEG, Route: wire.Native, Path: "photo.jpg"},
		{MediaType: wire.Text, Route: wire.Inline, Path: "app-2.ts"},
		{MediaType: wire.WebP, Route: wire.Native, Path: "demo.webp"},
		{MediaType: got[3].MediaType, Route: wire.Staged, Path: "book-2.pdf"},
	} {
		if want.Name, want.Bytes = got[i].Name, len(w.read(want.Path)); got[i] != want {
			t.Errorf("got %+v, want %+v", got[i], want)
		}
	}
	w.write("empty.png", nil)
	w.write("half.png", sample.PNG(200, 200)[:300])
	if refused := w.fails(1, "empty.png", "fit", "empty.png", "half.png", "missing.png", "."); strings.Count(refused.stderr, "\n") != 4 {
		t.Errorf("want each of four files named:\n%s", refused.stderr)
	}
}

func TestHistoryShowAndRm(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	if out := w.output("history", "--json"); out != "[]\n" {
		t.Errorf("an empty history is %q", out)
	}
	w.fails(1, "no conversation yet", "show")
	image, log := sample.PNG(60, 40), bytes.Repeat([]byte("\xff a line\n"), 20_000)
	w.model.Reply(modeltest.Say("An \x1b[2J\u009b2J aardvark <script>."))
	w.output("run", "what\x1b]0;title\x07 is this?", "-a", w.write("a.png", image), "-a", w.write("big.log", log))
	w.output("run", "another")

	found := decodeOutput[[]wire.Found](w, "history", "aardvark", "--json")
	if len(found) != 1 || strings.Count(w.output("history"), "\n") != 2 {
		t.Fatalf("found %+v", found)
	}
	id := found[0].ID[:8]
	for _, args := range [][]string{{"history", "aardvark"}, {"history", "--json"}, {"show", id}, {"show", id, "--json"}, {"show", id, "--html"}} {
		if out := w.output(args...); strings.ContainsAny(out, "\x1b\u009b\x07") || !strings.Contains(out, "is this?") {
			t.Errorf("staple %q wrote %.300q", args, out)
		}
	}
	if url := w.stored(id)[0].Files()[0].URL; url != wire.DataURL(wire.PNG, image) {
		t.Errorf("the image is %.60q", url)
	}
	if w.output("show", id, "--save", "out"); w.read("out/a.png") != string(image) || w.read("out/big.log") != string(log) {
		t.Error("the saved files differ from those that were sent")
	}

	w.project = t.TempDir()
	if here, all := w.output("history"), w.output("history", "--all"); here != "" || !strings.Contains(all, "shop") {
		t.Errorf("from another directory: %q and %q", here, all)
	}
	w.output("rm", id)
	w.fails(1, "no conversation has the id", "show", id)
}

func TestLoginKeepsAKeyInAPrivateFileWhereThereIsNoKeyring(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	w.fails(1, "staple login", "run", "hi")
	w.fails(1, "mend what failed", "doctor")
	if got := w.try("\ufeff"+modeltest.Key+"\r\n", "login", "anthropic", "--url", w.model.URL); got.status != 0 {
		t.Fatalf("got %+v", got)
	}
	t.Cleanup(func() { w.output("login", "anthropic", "--forget") }) // macOS has a keyring
	if info, err := os.Stat(filepath.Join(w.data, "keys", "anthropic.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file: %v, %v", info, err)
	}
	if w.output("run", "hi") != "OK.\n" || !strings.Contains(w.output("models"), "anthropic/") {
		t.Error("the saved login does not work")
	}

	other := modeltest.New(t)
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+other.URL)
	if w.try("", "run", "hi").status != 1 {
		t.Error("a key that was saved for one address went to another")
	}
}

func TestLoginAsksOnATerminalWithoutShowingTheKey(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	term := termtest.Start(t, w.command("login"), termtest.Options{Width: 200, Height: 20})
	for _, exchange := range [][2]string{{"Provider [1]:", "3"}, {"URL, such as", w.model.URL}, {"Key (not shown", modeltest.Key}} {
		term.WaitFor(exchange[0])
		term.Type(exchange[1] + "\r")
	}
	term.WaitFor("Saved in")
	t.Cleanup(func() { w.output("login", "compat", "--forget") })
	if w.output("run", "hi", "--model", "compat/any-name") != "OK.\n" || w.model.Last().Model != "any-name" {
		t.Errorf("the model asked for was %q", w.model.Last().Model)
	}
}

func TestSettingsNameProvidersAndNoProjectFileIsRead(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	settings := "\xef\xbb\xbfmodel = \"mine/small\"\r\n[providers.mine]\r\nurl = \"" + w.model.URL + "\"\r\nkey_env = \"MY_LOGIN\"\r\n"
	w.env = append(w.env, "MY_LOGIN="+modeltest.Key)
	w.write("config.toml", []byte(settings))
	w.write(".staple/config.toml", []byte(settings))
	w.fails(1, "no model is set up", "run", "hi")

	w.write("../staple/config.toml", []byte(settings))
	w.model.Reply(modeltest.Call("shell", `{"command":"env"}`))
	w.output("run", "hi", "--approve", "all")
	if last := w.model.Last(); last.API != model.Chat || !strings.Contains(last.Text(), "PATH=") || strings.Contains(last.Text(), modeltest.Key) {
		t.Errorf("over %s the model read %q", last.API, last.Text())
	}
	if report := w.try("", "doctor").stdout; !strings.Contains(report, "mine/small") || !strings.Contains(report, "sandbox") {
		t.Errorf("the doctor says:\n%s", report)
	}
	w.write("../staple/config.toml", []byte("flavour = 1"))
	w.fails(1, "flavour is not a setting", "run", "hi")
}
