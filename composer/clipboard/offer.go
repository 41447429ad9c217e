package clipboard

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"net/http"
	"slices"
	"strings"

	"github.com/staple/staple/encode"
)

// Wayland, X11 and terminals list the types that they offer. These choose
// among them, and return "" when there is none.

func filesType(types []string) string {
	return first(types, "text/uri-list", "x-special/gnome-copied-files")
}

func imageType(types []string) string {
	return first(types, "image/png", "image/jpeg", "image/webp", "image/gif", "image/heic", "image/tiff", "image/bmp")
}

func textType(types []string) string {
	return first(types, "text/plain;charset=utf-8", "UTF8_STRING", "text/plain", "STRING", "TEXT", "image/svg+xml")
}

func first(offered []string, wanted ...string) string {
	for _, name := range wanted {
		if slices.Contains(offered, name) {
			return name
		}
	}
	return ""
}

func readWayland(ctx context.Context, d Desktop) (Content, error) {
	types, err := d.run(ctx, "wl-paste", "--list-types")
	if saysAny(err, "Nothing is copied", "No selection") {
		return Content{}, ErrEmpty
	} else if err != nil {
		return Content{}, err
	}
	return choose(ctx, types, func(name string) ([]byte, error) {
		return d.run(ctx, "wl-paste", "--no-newline", "--type", name)
	})
}

func readX11(ctx context.Context, d Desktop) (Content, error) {
	get := func(name string) ([]byte, error) {
		return d.run(ctx, "xclip", "-out", "-selection", "clipboard", "-target", name)
	}
	types, err := get("TARGETS")
	if saysAny(err, "not available", "no owner") {
		return Content{}, ErrEmpty
	} else if err != nil {
		return Content{}, err
	}
	return choose(ctx, types, get)
}

// saysAny tells an empty clipboard from a fault: the exit status is the same.
func saysAny(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(err.Error(), p) })
}

func choose(ctx context.Context, list []byte, get func(name string) ([]byte, error)) (Content, error) {
	types := strings.Fields(string(list))
	if name := filesType(types); name != "" {
		urls, err := get(name)
		if paths := fileURLs(urls); err != nil || paths != nil {
			return Content{Files: paths}, err
		}
	}
	if name := imageType(types); name != "" {
		data, err := get(name)
		if err != nil {
			return Content{}, err
		}
		if !isText(data) {
			return picture(ctx, data)
		}
	}
	name := textType(types)
	if name == "" {
		return Content{}, ErrEmpty
	}
	if content, err := readText(ctx); err == nil {
		return content, nil
	}
	// atotto picks its program at launch, and that may be the one that cannot connect.
	text, err := get(name)
	if err == nil && len(text) == 0 {
		err = ErrEmpty
	}
	return Content{Text: string(text)}, err
}

// isText judges bytes that were labelled as an image, which an owner that
// answers every request alike may have filled with its text. No bytes are text.
func isText(data []byte) bool { return strings.HasPrefix(http.DetectContentType(data), "text/") }

// picture turns a bitmap, which is all that WSL offers of a screenshot, into a PNG.
func picture(ctx context.Context, data []byte) (Content, error) {
	if http.DetectContentType(data) != "image/bmp" {
		return Content{Image: data}, nil
	}
	img, err := encode.Decode(ctx, data, 0)
	if err != nil {
		return Content{}, fmt.Errorf("the clipboard's bitmap cannot be read: %w", err)
	}
	var out bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	return Content{Image: out.Bytes()}, err
}
