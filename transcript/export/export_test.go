package export

import (
	"context"
	"errors"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func words(text string) wire.Part { return wire.Part{Type: wire.TextPart, Text: text} }

func file(name, mediaType string, data []byte) wire.Part {
	return wire.Part{Type: wire.FilePart, Filename: name, MediaType: mediaType, URL: wire.DataURL(mediaType, data)}
}

func fetch(_ context.Context, file wire.Part) ([]byte, error) { return wire.ReadDataURL(file.URL) }

func conversation() []wire.Message {
	return []wire.Message{
		{ID: "1", Role: wire.User, Parts: []wire.Part{
			words("Fix it"), file("shot.png", wire.PNG, sample.PNG(300, 200)), file("a.txt", wire.Text, []byte("file text")),
			file("spec.pdf", wire.PDF, sample.PDF("one")), {Type: wire.FilePart, Filename: "lost.png", URL: "/gone"},
		}},
		{ID: "2", Role: wire.Assistant, Model: "m", Ending: wire.EndedStopped, Parts: []wire.Part{
			{Type: "tool-edit", Title: "a.go", State: wire.OutputAvailable, Output: wire.Marshal(wire.Result{Diff: "-a\n+```\n"})},
			wire.Note{IDs: []string{"3"}}.Part(wire.ReceiptPart),
			words("**Done**\n```go\nvar cut"),
		}},
		{ID: "3", Role: wire.User, Parts: []wire.Part{words("a steer")}},
	}
}

// hostile has markup that reaches for url in every field.
func hostile(url string) []wire.Message {
	evil := `"'></title></pre><script src="` + url + `"></script><img src="` + url + `" onerror="x()">` + "\x1b[2J"
	prose := evil + "\n\n![a](" + url + ") [b](javascript:x()) <javascript:x()> [c](data:text/html,x) &#27;[2J\n```" + evil + "\n" + evil
	return []wire.Message{
		{ID: "h1", Role: wire.User, Parts: []wire.Part{words(evil), file(evil, wire.Text, []byte(evil)), file(evil, wire.PNG, sample.PNG(2, 2)), file(evil, evil, []byte{0})}},
		{ID: "h2", Role: wire.Assistant, Model: evil, Parts: []wire.Part{
			words(prose), {Type: wire.ReasoningPart, Text: prose}, wire.Note{Text: evil}.Part(wire.ErrorPart),
			{Type: "tool-" + evil, Title: evil, State: wire.OutputAvailable, Output: wire.Marshal(wire.Result{Diff: "+" + evil})},
		}},
	}
}

func inOrder(t *testing.T, text string, wants ...string) {
	t.Helper()
	for rest := text; len(wants) > 0; wants = wants[1:] {
		var ok bool
		if _, rest, ok = strings.Cut(rest, wants[0]); !ok {
			t.Fatalf("%q is missing or out of order:\n%s", wants[0], text)
		}
	}
}

func page(t *testing.T, title string, messages []wire.Message) string {
	t.Helper()
	var out strings.Builder
	if err := HTML(&out, title, messages, fetch); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMarkdown(t *testing.T) {
	var out strings.Builder
	if err := Markdown(&out, "a <b>", append(conversation(), hostile("http://x")...)); err != nil {
		t.Fatal(err)
	}
	inOrder(t, out.String(), `# a \<b\>`, "## You\n\nFix it", "- `shot.png`", "## Staple · m", "- `edit a.go` +1 −1", "````diff\n-a\n+```\n````",
		"## You\n\na steer", "**Done**", "var cut\n```\n", "> Stopped.")
	if got := out.String(); plain.Text(got) != got || strings.Count(got, "a steer") != 1 {
		t.Errorf("a control character, or a doubled message:\n%q", got)
	}
}

func TestHTMLHoldsItsFiles(t *testing.T) {
	inOrder(t, page(t, "", conversation()), "<title>Conversation", "Fix it", wire.DataURL(wire.PNG, sample.PNG(300, 200)), "file text",
		`download="spec.pdf"`, "lost.png</b> · could not be read", "<del>-a", "a steer", "<strong>Done", "<span class=keyword>var", "Stopped.")
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	got := page(t, "</title><script>", hostile("https://example.com/x"))
	allowed := regexp.MustCompile(`^</?(!doctype html|html|head|meta .*|title|style|body|h1|h2|p|b|pre|code|div|details|summary|figure|figcaption|ins|br|a)` +
		`( class=\w+| dir=auto| (title|download)="[^"]*"| href="(https://example.com/x|data:application/octet-stream;[^"]*)")*>$|^<img alt="[^"]*" src="data:image/png;[^"]*">$`)
	for _, tag := range regexp.MustCompile(`<[^>]*>`).FindAllString(got, -1) {
		if !allowed.MatchString(tag) {
			t.Errorf("the page has %s", tag)
		}
	}
	if plain.Text(got) != got {
		t.Error("the page has a control character")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space") }

func TestWriteErrorsAreReported(t *testing.T) {
	if Markdown(fullDisk{}, "", conversation()) == nil || HTML(fullDisk{}, "", conversation(), fetch) == nil {
		t.Error("an error was lost")
	}
}

func TestBrowserShowsThePageAndLoadsNothing(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("needs chromium")
	}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	dir := t.TempDir()
	source, shot := filepath.Join(dir, "page.html"), filepath.Join(dir, "shot.png")
	if err := os.WriteFile(source, []byte(page(t, "Title", append(conversation(), hostile(server.URL)...))), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	log, err := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+filepath.Join(dir, "profile"),
		"--enable-logging=stderr", "--window-size=800,900", "--screenshot="+shot, "file://"+source).CombinedOutput()
	if err != nil || requests.Load() > 0 || strings.Contains(string(log), "Content Security Policy") {
		t.Fatalf("%v, %d requests:\n%s", err, requests.Load(), log)
	}
	data, err := os.Open(shot)
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	img, err := png.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	coloured := 0
	for y := range img.Bounds().Dy() {
		if r, g, b, _ := img.At(200, y).RGBA(); r != g || g != b {
			coloured++
		}
	}
	if coloured < 190 {
		t.Errorf("only %d rows of the 200-pixel image show", coloured)
	}
}

func BenchmarkNestedMarkdown(b *testing.B) {
	for name, line := range map[string]string{"quotes": ">", "bullets": "- ", "brackets": "[", "links": "[a](", "emphasis": "*a _"} {
		text := strings.Repeat(strings.Repeat(line, 4000/len(line))+"x\n", 25)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				newProse().html(text)
			}
		})
	}
}
