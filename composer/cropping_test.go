package composer

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/disintegration/imaging"

	"github.com/staple/staple/encode"
)

// secretShot is white, with a red secret in the middle.
func secretShot(t testing.TB) []byte {
	red := imaging.New(100, 60, color.NRGBA{R: 255, A: 255})
	var out bytes.Buffer
	must(t, png.Encode(&out, imaging.PasteCenter(imaging.New(800, 600, color.White), red)))
	return out.Bytes()
}

func showsSecret(t testing.TB, data []byte) bool {
	img, err := encode.Decode(t.Context(), data, 0)
	return err == nil && bytes.Contains(img.Pix, []byte{255, 0, 0, 255, 255, 0, 0, 255})
}

func (r *rig) overlay() string {
	view, _ := r.Overlay(100, 30)
	return ansi.Strip(view)
}

func (r *rig) openCropView() {
	r.settle()
	r.keys("tab", "c")
	r.until("the picture", func() bool { return strings.ContainsAny(r.overlay(), "▀█") })
}

func TestBlackedOutPixelsAreNowhereInTheDraftsFolder(t *testing.T) {
	r, shot := newRig(t), secretShot(t)
	r.do(r.AttachData("sent.png", shot))
	r.write("sent")
	r.deliver()
	r.do(r.AttachData("cleared.png", shot))
	r.do(r.Clear())
	r.do(r.Switch("another"))
	r.do(r.AttachData("elsewhere.png", shot))
	r = r.reopen()
	r.pasteText(r.file("now.png", shot))
	r.do(r.AttachData("twin.png", shot))
	r.openCropView()
	if !strings.Contains(r.overlay(), "sent before") {
		t.Errorf("no warning:\n%s", r.overlay())
	}
	r.keys("b", "enter")
	r.see("sent before")
	r.write("safe")
	for _, file := range r.deliver().Files {
		equal(t, file.Name+" shows it", showsSecret(t, file.Data), false)
		equal(t, "width", file.Width, 800)
	}
	must(t, r.Close())
	images := 0
	for path, data := range r.stored() {
		equal(t, path+" shows it", showsSecret(t, data), false)
		if bytes.HasPrefix(data, []byte("\x89PNG")) {
			images++
		}
	}
	equal(t, "images kept", images, 5)
	equal(t, "the original shows it", showsSecret(t, shot), true)
}

func TestQuitStraightAfterBlackingOutStillCoversIt(t *testing.T) {
	r := newRig(t)
	r.pasteText(r.file("now.png", secretShot(t)))
	r.openCropView()
	r.keys("b", "enter")
	r = r.reopen()
	r.see("now.png")
	r.write("x")
	equal(t, "shows it", showsSecret(t, r.deliver().Files[0].Data), false)
}

func TestCropByMouseIsCutFromTheOriginalAndSparesItsTwin(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("a.png", secretShot(t)))
	r.do(r.AttachData("b.png", secretShot(t)))
	r.openCropView()
	equal(t, "warns", strings.Contains(r.overlay(), "sent before"), false)
	r.send(tea.MouseClickMsg{X: 99, Y: 14, Button: tea.MouseLeft})
	r.send(tea.MouseMotionMsg{X: 0, Y: 0, Button: tea.MouseLeft})
	r.keys("c", "b", "u", "enter")
	r.write("x")
	files := r.deliver().Files
	equal(t, "cropped", image.Pt(files[0].Width, files[0].Height), image.Pt(800, 300))
	equal(t, "the undone box", showsSecret(t, files[0].Data), true)
	equal(t, "its twin", files[1].Height, 600)
}

func TestCancelledCropChangesNothingAndWorksWithoutColour(t *testing.T) {
	r := openRig(t, Config{Directory: t.TempDir(), Drafts: t.TempDir(), Key: "one", Environ: []string{"NO_COLOR=1"}})
	r.do(r.AttachData("a.png", secretShot(t)))
	r.openCropView()
	r.keys("b", "esc", "x")
	equal(t, "the same bytes", bytes.Equal(r.deliver().Files[0].Data, secretShot(t)), true)
}
