//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image/jpeg"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/walk/walktest"
)

// The images, by their names in the folder that -images gives.
const (
	shot4K     = "shot-4k.png"
	shot5K     = "shot-5k.png"
	photo      = "photo-12mp.jpg"
	phonePhoto = "photo-12mp.heic"
)

// fixtures are the inputs that several groups share. Each is made on first use.
type fixtures struct {
	small, large *history
	tree         string
}

// image is the path of one of the images, or "" for a HEIC that cannot be made.
func (b *bench) image(name string) string {
	if b.images != "" {
		return filepath.Join(b.images, name)
	}
	path := filepath.Join(b.dir, name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	var data []byte
	switch name {
	case shot4K:
		data = sample.Screenshot(b.seed, 3840, 2160)
	case shot5K:
		data = sample.Screenshot(b.seed, 5120, 2880)
	case photo:
		const turned = 6
		var out bytes.Buffer
		check(jpeg.Encode(&out, must(png.Decode(bytes.NewReader(sample.Screenshot(b.seed, 4032, 3024)))), &jpeg.Options{Quality: 98}))
		data = sample.WithEXIF(out.Bytes(), sample.EXIF(turned, true))
	case phonePhoto:
		if _, err := exec.LookPath("heif-enc"); err != nil {
			return ""
		}
		output(exec.Command("heif-enc", "-p", "preset=ultrafast", "-o", path, b.image(photo)))
		return path
	}
	check(os.WriteFile(path, data, 0o600))
	return path
}

// unseen is a copy of a PNG with bytes of its own, so that no cache knows it.
func (b *bench) unseen(name string) string {
	return b.file(name, sample.WithChunk(must(os.ReadFile(b.image(name))), "tEXt", []byte("Comment\x00"+b.question())))
}

// fitted is the 4K screenshot as Staple sends it.
func (b *bench) fitted() encode.File {
	return must(encode.Fit(context.Background(), encode.Input{Path: b.image(shot4K)}))
}

// numbered is a WebP with a further chunk, which gives it a hash of its own.
func numbered(webp []byte, n int) []byte {
	out := slices.Concat(webp, fmt.Appendf(nil, "NUMB\x08\x00\x00\x00%08d", n))
	binary.LittleEndian.PutUint32(out[4:], uint32(len(out)-8))
	return out
}

// repository is a git repository of 100,000 files, packed as after a clone.
func (b *bench) repository() string {
	if b.tree == "" {
		b.tree = walktest.Large(asTest{b: b})
		git := exec.Command("sh", "-ec", `git init -q
			git -c core.bigFileThreshold=1 -c core.compression=1 add -A
			git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm start`)
		git.Dir, git.Env = b.tree, b.newStaple().env
		output(git)
	}
	return b.tree
}

// asTest is as much of a test as walktest needs.
type asTest struct {
	testing.TB
	b *bench
}

func (t asTest) TempDir() string { return t.b.folder() }

func (asTest) Fatal(args ...any) { panic(fmt.Sprint(args...)) }
