package tools_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

func utf16le(text string) string {
	return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
}

func TestTextReadsTheSameHoweverItWasSaved(t *testing.T) {
	b := newBench(t)
	for _, content := range []string{"a\nb\n", "a\nb", "a\r\nb\r\n", "\uFEFFa\nb\n", utf16le("a\r\nb\r\n")} {
		b.put("shot.PNG", content)
		b.equal(b.run("read", input{Path: "shot.PNG"}).Text, "1\ta\n2\tb\n")
		b.equal(b.run("read", input{Path: "shot.PNG", Offset: -1}).Text, "2\tb\n")
	}
	for content, want := range map[string]string{"": "[The file is empty.]", "caf\xe9": "1\tcaf\uFFFD\n", `"%PDF-1.4"`: "1\t\"%PDF-1.4\"\n"} {
		b.put("a", content)
		b.equal(b.run("read", input{Path: "a"}).Text, want)
	}
	b.equal(b.run("read", input{Path: "."}).Text, "a\nshot.PNG")
	b.refuses("read", input{Path: "none"}, "does not exist")
	b.refuses("read", input{Path: "shot.PNG", Offset: 5}, "has 2 lines")
	b.refuses("read", input{}, "path is required")
}

func TestALargeLogIsReadInPartsWithoutBeingLoaded(t *testing.T) {
	b := newBench(t)
	b.put("log", strings.Repeat(strings.Repeat("x", 99)+"\n", 500_000)+strings.Repeat("y", 1_000_000)+"\nend\n")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text := b.run("read", input{Path: "log", Offset: -2}).Text
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 2_000_000 {
		t.Errorf("%d bytes allocated", after.TotalAlloc-before.TotalAlloc)
	}
	b.contains(text, "500001\tyyy", "the line has 1000000 bytes", "500002\tend\n")
	b.contains(b.run("read", input{Path: "log", Offset: 400_000, Limit: 2}).Text, "400001\tx", "Continue with offset 400002")
	if text := b.run("read", input{Path: "log"}).Text; len(text) > 61_000 {
		t.Errorf("%d bytes in one result", len(text))
	}
}

func TestImagesAreReadAsIfAttached(t *testing.T) {
	b := newBench(t)
	var picture bytes.Buffer
	b.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	b.put("notes.txt", picture.String())
	attached, err := encode.Fit(context.Background(), encode.Input{Path: b.path("notes.txt")})
	b.must(err)
	if files := b.run("read", input{Path: "notes.txt"}).Files; len(files) != 1 || files[0].MediaType != wire.PNG || !bytes.Equal(files[0].Data, attached.Data) {
		t.Errorf("%+v", files)
	}
	b.put("half.png", picture.String()[:picture.Len()-20])
	b.refuses("read", input{Path: "half.png"}, "half.png")
	b.put("program", "\x7fELF\x00\x00")
	b.refuses("read", input{Path: "program"}, "shell command")
}

// pdf makes a document with one line of text on each page.
func pdf(padding int, pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", padding, strings.Repeat("x", padding))}
	kids := ""
	for _, text := range pages {
		content := fmt.Sprintf("BT /F 12 Tf 20 50 Td (%s) Tj ET", text)
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	body, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", body, table, len(objects)+1, len(body))
}

func TestPDFsAreShownOrReadByPage(t *testing.T) {
	b := newBench(t)
	b.put("small.pdf", pdf(1, "first"))
	if files := b.run("read", input{Path: "small.pdf"}).Files; len(files) != 1 || files[0].MediaType != wire.PDF {
		t.Errorf("%+v", files)
	}
	b.put("large.pdf", pdf(wire.MaxPDFBytes, "first", "second", "", "fourth"))
	result := b.run("read", input{Path: "large.pdf", Offset: 2, Limit: 2})
	b.lacks(result.Text, "first")
	if b.contains(result.Text, "[Page 2 of 4]\nsecond", "[Page 3 of 4]\n[No text", "offset 4"); len(result.Files) != 1 || !wire.IsImage(result.Files[0].MediaType) {
		t.Errorf("%d files", len(result.Files))
	}
	b.refuses("read", input{Path: "large.pdf", Offset: 5}, "has 4 pages")
}

func TestInstructions(t *testing.T) {
	b := newBench(t, func(w *tools.Workspace) { w.Project = filepath.Join(w.Project, "app") })
	for name, content := range map[string]string{
		"../../AGENTS.md": "above the repository", "../.git/HEAD": "", "../AGENTS.md": "\uFEFFroot rule\r\n", "../CLAUDE.md": "shadowed",
		"CLAUDE.md": "app rule", "web/AGENTS.md": "web rule", "web/a": "a", "huge/AGENTS.md": strings.Repeat("x", 1<<20), "huge/a": "a", ".env": "fake-env",
	} {
		b.put(name, content)
	}
	text := b.set.Instructions()
	if strings.Count(text, "<instructions") != 2 || strings.Index(text, "\nroot rule\n") > strings.Index(text, "app rule") {
		t.Error(text)
	}
	b.contains(b.run("read", input{Path: "web/a"}).Text, "web rule")
	b.restart()
	b.equal(b.run("read", input{Path: "web/a"}).Text, "1\ta\n")
	if text := b.run("read", input{Path: "huge/a"}).Text; len(text) > 40_000 {
		t.Errorf("%d bytes", len(text))
	}
	b.put(filepath.Join(b.home, "secret.md"), "fake-outside")
	for _, target := range []string{filepath.Join(b.home, "secret.md"), filepath.Join(b.home, "staple", "keys"), ".env"} {
		b.must(os.Symlink(target, b.path("AGENTS.md")))
		b.equal(b.set.Instructions(), text)
		b.must(os.Remove(b.path("AGENTS.md")))
	}
}
