//go:build unix

package clipboard

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/staple/staple/internal/sample"
)

// programs leaves only these scripts on the PATH. They play desktops that
// cannot be run here; package composer tests the real X11 and Wayland.
func programs(t *testing.T, scripts map[string]string) {
	folder := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", folder)
}

func b64(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func prints(data []byte) string { return "echo " + b64(string(data)) + " | base64 -d" }

// offers is a wl-paste that lists types and answers for each.
func offers(content map[string][]byte) string {
	script, types := `case "$*" in`+"\n", ""
	for name, data := range content {
		script += "*" + name + ") " + prints(data) + ";;\n"
		types += name + "\n"
	}
	return script + "*) " + prints([]byte(types)) + ";; esac"
}

// bitfields is one orange pixel as WSL offers it: a 40-byte header and three masks.
func bitfields() []byte {
	data := []byte("BM")
	for _, field := range []uint32{70, 0, 66, 40, 1, 1, 1 | 32<<16, 3, 4, 0, 0, 0, 0, 0xff0000, 0xff00, 0xff, 0x00ff8000} {
		data = binary.LittleEndian.AppendUint32(data, field)
	}
	return data
}

func TestRead(t *testing.T) {
	image := sample.PNG(4, 4)
	wayland, wsl := []string{"WAYLAND_DISPLAY=w", "DISPLAY=:0"}, []string{"WAYLAND_DISPLAY=w", "WSL_DISTRO_NAME=Debian"}
	powerShell := `printf 'image ` + b64(string(image)) + `\r\n'`
	for name, c := range map[string]struct {
		desktop  Desktop
		programs map[string]string
		want     Content
		err      string
	}{
		"a copied file wins over its icon": {
			Desktop{wayland, "linux"},
			map[string]string{"wl-paste": offers(map[string][]byte{"image/png": image, "text/uri-list": []byte("# c\r\nfile:///a/b%20c.png\r\n")})},
			Content{Files: []string{"/a/b c.png"}}, "",
		},
		"a browser's image wins over its address": {
			Desktop{wayland, "linux"},
			map[string]string{"wl-paste": offers(map[string][]byte{"image/png": image, "text/uri-list": []byte("https://example.com/a.png")})},
			Content{Image: image}, "",
		},
		"an empty Wayland is not filled from a stale X11": {
			Desktop{wayland, "linux"},
			map[string]string{"wl-paste": "echo Nothing is copied >&2; exit 1", "xclip": "echo UTF8_STRING"},
			Content{}, ErrEmpty.Error(),
		},
		"no program on Wayland": {Desktop{wayland, "linux"}, nil, Content{}, "install wl-clipboard"},
		"wl-paste is of no use on X11": {
			Desktop{[]string{"DISPLAY=:0"}, "linux"}, map[string]string{"wl-paste": "exit 1"}, Content{}, "install xclip",
		},
		"a bitmap that cannot be read goes on to PowerShell": {
			Desktop{wsl, "linux"},
			map[string]string{"wl-paste": offers(map[string][]byte{"image/bmp": bitfields()[:60]}), "powershell.exe": powerShell},
			Content{Image: image}, "",
		},
		"WSL without Wayland": {Desktop{wsl, "linux"}, map[string]string{"powershell.exe": "echo text " + b64("né")}, Content{Text: "né"}, ""},
		"an empty Windows":    {Desktop{nil, "windows"}, map[string]string{"powershell.exe": ""}, Content{}, ErrEmpty.Error()},
		"Finder": {
			Desktop{nil, "darwin"}, map[string]string{"osascript": "echo file " + b64("/a\nb") + "; echo file " + b64("/c")},
			Content{Files: []string{"/a\nb", "/c"}}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			programs(t, c.programs)
			got, err := c.desktop.Read(t.Context())
			if diff := cmp.Diff(c.want, got); diff != "" || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("error %v, want %q\n%s", err, c.err, diff)
			}
		})
	}
}

func TestWSLBitmapBecomesAPNG(t *testing.T) {
	programs(t, map[string]string{"wl-paste": offers(map[string][]byte{"image/bmp": bitfields()})})
	content, err := Desktop{[]string{"WAYLAND_DISPLAY=w"}, "linux"}.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(bytes.NewReader(content.Image))
	if err != nil || color.NRGBAModel.Convert(img.At(0, 0)) != (color.NRGBA{R: 255, G: 128, A: 255}) {
		t.Fatal(img, err)
	}
}

func TestProgramThatHangsIsGivenUpOn(t *testing.T) {
	programs(t, map[string]string{"xclip": "exec sleep 600"})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := (Desktop{[]string{"DISPLAY=:0"}, "linux"}).Read(ctx); err == nil || !strings.Contains(err.Error(), "did not answer xclip") {
		t.Fatal(err)
	}
}

func TestDescribe(t *testing.T) {
	programs(t, map[string]string{"xclip": "", "osascript": ""})
	for environ, want := range map[string]string{
		"SSH_TTY=/dev/pts/1 DISPLAY=:0":           "staple --server",
		"SSH_TTY=/dev/pts/1 DISPLAY=localhost:10": "X11, through xclip",
	} {
		if line, ok := Describe(strings.Fields(environ)); !strings.Contains(line, want) || ok != strings.Contains(want, "through") {
			t.Errorf("%s: %q, %v", environ, line, ok)
		}
	}
}

func TestScreenshotFolderIsTheSystemsOwn(t *testing.T) {
	home := t.TempDir()
	programs(t, map[string]string{"defaults": "echo '~/My Shots'", "xdg-user-dir": "echo $HOME/Bilder"})
	for system, folder := range map[string]string{"darwin": "My Shots", "linux": "Bilder/Screenshots"} {
		want := filepath.Join(home, folder, "a.png")
		if err := os.MkdirAll(filepath.Dir(want), 0o700); err != nil || os.WriteFile(want, nil, 0o600) != nil {
			t.Fatal(err)
		}
		if got, err := (Desktop{[]string{"HOME=" + home}, system}).Screenshot(t.Context()); got != want {
			t.Errorf("%s: %q, %v", system, got, err)
		}
	}
}
