package composer

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func content(t testing.TB, file encode.File) []byte {
	t.Helper()
	reader, err := file.Open()
	must(t, err)
	defer reader.Close()
	data, err := io.ReadAll(reader)
	must(t, err)
	return data
}

func sparse(t testing.TB, path string, size int64) string {
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Truncate(path, size))
	return path
}

func TestContentDecidesTheTypeHoweverAFileArrives(t *testing.T) {
	r := newRig(t)
	r.pasteText(r.file("shot.png", sample.JPEG(60, 40)))
	r.file("app.ts", []byte("let a = 1"))
	r.do(r.Attach("app.ts"))
	r.do(r.AttachData("logo.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`)))
	r.write("types")
	var got []string
	for _, file := range r.deliver().Files {
		got = append(got, file.Name+" "+file.MediaType)
	}
	equal(t, "files", strings.Join(got, ", "), "shot.png image/jpeg, app.ts text/plain, logo.svg text/plain")
}

func TestRefusedFileIsNamedAndLeavesTheDraftWhole(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("kept.txt", []byte("kept")))
	r.write("words")
	cut := sample.Noise(1, 60, 60)[:2000]
	for path, cause := range map[string]string{
		r.file("empty.png", nil): "empty.png: the file is empty",
		r.file("cut.png", cut):   "cut.png: ",
		r.config.Directory:       "it is a folder",
		"missing.txt":            "missing.txt: ",
		sparse(t, filepath.Join(t.TempDir(), "huge.bin"), wire.MaxUploadBytes+1): "over the limit of 100 MB",
	} {
		r.do(r.Attach(path))
		r.see("Not attached: ", cause)
		r.settle()
		equal(t, "the box", r.Words()+" "+r.names(), "words kept.txt")
	}
	r.write("!")
	r.see("Not attached: ")
	must(t, r.Close())
	equal(t, "a refused file is kept", r.holds(cut), false)
}

func TestPastedPathsThatAreNotADropStayWords(t *testing.T) {
	r := newRig(t)
	path := r.file("main.go", []byte("package main"))
	for _, c := range [][2]string{{"", "main.go"}, {"", "see " + path}, {"", path + " " + path + "x"}, {"", r.config.Directory}, {"/attach ", path}, {"!wc ", path}} {
		r.SetWords(c[0])
		r.pasteText(c[1])
		equal(t, "the box", r.Words()+r.names(), c[0]+c[1])
	}
}

func TestOriginalMayVanishAfterTheDrop(t *testing.T) {
	r, png := newRig(t), sample.PNG(80, 60)
	path := r.file("Screenshot 9.22.20\u202fPM.png", png)
	r.pasteText(strings.ReplaceAll(strings.ReplaceAll(path, "\u202f", " "), " ", `\ `))
	r.write("this")
	r.settle()
	must(t, os.Remove(path))
	r = r.reopen()
	r.see("this", "PM.png")
	equal(t, "the same bytes", bytes.Equal(r.deliver().Files[0].Data, png), true)
}

func TestTenImagesShareTheTotalAndAnEleventhFileIsRefused(t *testing.T) {
	r := newRig(t)
	var paths []string
	for i := range 12 {
		paths = append(paths, r.file(fmt.Sprintf("%d.png", i), sample.Noise(i, 400, 300)))
	}
	r.pasteText(strings.Join(paths, " "))
	r.see("10.png and 1 more: a message holds 10 files", "10 of 10 files")
	r.write("all")
	accepted(t, r.deliver())
}

func TestStagedFileSaysWhyAndNeedsAServerWithUploads(t *testing.T) {
	r := newRig(t)
	path := r.file("trace.log", []byte(logOf(250_000)))
	r.pasteText(path)
	r.write("why")
	r.see("trace.log  250 KB, staged: too long ×", "· 0.0 of 3 MB")

	r.SetStaging(false)
	r.keys("enter")
	r.see("Send: remove a file", "trace.log: too long, and this server takes no uploads")
	r.keys("tab", "backspace")
	r.pasteText(path)
	r.see("Not attached: trace.log: too long, and this server takes no uploads")
	equal(t, "the box", r.Words()+r.names(), "why")
}

func TestLargestFileIsCopiedWithoutBeingHeld(t *testing.T) {
	r := newRig(t)
	path := sparse(t, filepath.Join(t.TempDir(), "big.bin"), wire.MaxUploadBytes)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.pasteText(path)
	r.write("big")
	file := r.deliver().Files[0]
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 20e6 {
		t.Errorf("allocated %d bytes", allocated)
	}
	must(t, os.Remove(path))
	reader, err := file.Open()
	must(t, err)
	defer reader.Close()
	n, err := io.Copy(io.Discard, reader)
	must(t, err)
	equal(t, "bytes", n, wire.MaxUploadBytes)
}

func TestChipsAreSelectedOpenedAndRemovedByKeysAndMouse(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"a.txt", "b.txt", "c.txt"} {
		r.do(r.AttachData(name, []byte("text of "+name)))
	}
	r.settle()
	r.keys("tab", "right", "enter")
	r.until("the viewer", func() bool { return len(r.opens) == 1 })
	equal(t, "opened", string(r.opens[0].Data), "text of b.txt")
	r.keys("backspace", "backspace", "backspace")
	equal(t, "after a held key", r.names(), "a.txt c.txt")

	r.keys("tab", "h", "i")
	equal(t, "typing leaves the chips", fmt.Sprint(r.Words(), r.Busy()), "hifalse")

	left, _, _ := strings.Cut(strings.Split(r.screen(), "\n")[1], "×")
	r.do(r.Click(ansi.StringWidth(left), 1))
	equal(t, "after a click", r.names(), "c.txt")
	must(t, r.Close())
	equal(t, "a removed file is kept", r.holds([]byte("text of a.txt")) || r.holds([]byte("text of b.txt")), false)
}

func TestImageHasAThumbnailWhereThereIsRoomAndColour(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("a.png", sample.PNG(400, 300)))
	r.see("▀▀▀", "▣ a.png")
	r.SetMaxHeight(5)
	equal(t, "height", r.Height(), 4)

	r.config.Environ = []string{"NO_COLOR=1"}
	r = r.reopen()
	r.see("▣ a.png")
	equal(t, "height without colour", r.Height(), 4)
}

func TestPickerAttachesOrNamesAFileThatIsNotIgnored(t *testing.T) {
	r := newRig(t)
	r.file(".git/HEAD", []byte("ref"))
	r.file(".gitignore", []byte("build/\n"))
	r.file("build/checkout.css", []byte("built"))
	r.file("src/Checkout.css", []byte("source"))
	r.file("src/my cart.go", []byte("cart"))
	r.write("fix @chk")
	r.see("› src/Checkout.css")
	equal(t, "shows what is ignored", strings.Contains(r.screen(), "build"), false)
	r.keys("enter")
	r.write("@cart")
	r.keys("tab")
	r.write("me@src, @zzz")
	msg := r.deliver()
	equal(t, "words", msg.Words, "fix @src/Checkout.css @src/my cart.go me@src, @zzz")
	equal(t, "files", fmt.Sprint(len(msg.Files), string(msg.Files[0].Data)), "1source")
}
