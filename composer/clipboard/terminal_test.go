package clipboard

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

// replies is a terminal's answer with these types and their data.
func replies(id string, typesAndData ...string) string {
	start := osc5522 + "type=read:id=" + id + ":status="
	all := start + "OK\x1b\\"
	for pair := range slices.Chunk(typesAndData, 2) {
		all += start + "DATA:mime=" + base64.StdEncoding.EncodeToString([]byte(pair[0])) + ";" + base64.StdEncoding.EncodeToString([]byte(pair[1])) + "\x1b\\"
	}
	return all + start + "DONE\x1b\\"
}

func transfer(stream string) (*Content, error) {
	t, _ := NewTransfer(2)
	for sequence := range strings.SplitAfterSeq(stream, "\x1b\\") {
		if _, content, err := t.Feed(sequence); content != nil || err != nil {
			return content, err
		}
	}
	return nil, nil
}

func TestTransfer(t *testing.T) {
	list := replies("staple2", ".", "text/plain image/png text/uri-list\n")
	for want, stream := range map[string]string{
		"image \x89PNG\x00":          list + replies("staple2", "image/png", "\x89PN", "image/png", "G\x00", "text/plain", "name"),
		"text two parts":             list + replies("staple1", "text/plain", "late") + replies("staple2", "text/plain", "two ", "text/plain", "parts"),
		"files are on your own":      list + replies("staple2", "text/uri-list", "file:///a.png", "image/png", "\x89icon\x00"),
		"has no file, image or text": replies("staple2", ".", "text/html"),
		"damaged":                    list + osc5522 + "type=read:status=DATA:mime=Lg==;%%%\x1b\\",
		"busy":                       osc5522 + "type=read:status=EBUSY\x1b\\",
		"does not share":             osc5522 + "type=read:status=ENOSYS\x1b\\",
	} {
		got := "nothing"
		switch content, err := transfer(stream); {
		case err != nil:
			got = err.Error()
		case content != nil && content.Image != nil:
			got = "image " + string(content.Image)
		case content != nil:
			got = "text " + content.Text
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzTransfer(f *testing.F) {
	f.Add(replies("staple2", ".", "image/png text/plain") + replies("staple2", "image/png", "\x89PNG\x00", "text/plain", "a"))
	f.Fuzz(func(t *testing.T, stream string) {
		content, err := transfer(stream)
		if content == nil {
			return
		}
		if size := len(content.Image) + len(content.Text); err != nil || content.Files != nil || size == 0 || size > len(stream) {
			t.Fatalf("%+v, %v", content, err)
		}
	})
}

func FuzzInputIsTheSameHoweverItIsCut(f *testing.F) {
	f.Add([]byte("a\x1b"+replies("x", ".", "b")+"\\\x1b]11;rgb:0/0/0\x1b\\"), uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		whole := new(input).mend(slices.Clone(data))
		var in input
		var pieces []byte
		for piece := range slices.Chunk(slices.Clone(data), max(1, int(size))) {
			pieces = append(pieces, in.mend(piece)...)
		}
		if !bytes.Equal(whole, pieces) || !bytes.Contains(data, []byte(osc5522)) && !bytes.Equal(whole, data) {
			t.Fatalf("%q became %q and %q", data, whole, pieces)
		}
	})
}

func FuzzScriptOutput(f *testing.F) {
	f.Add("\uFEFFfile L2E=\r\nWARNING: noise\r\ntext YQ==")
	f.Fuzz(func(t *testing.T, out string) {
		if content, err := parseScript(out); err != nil && (content.Files != nil || content.Image != nil || content.Text != "") {
			t.Fatalf("%+v with %v", content, err)
		}
	})
}
