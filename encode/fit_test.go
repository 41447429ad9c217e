package encode

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func mustFit(t testing.TB, data []byte) File {
	t.Helper()
	file, err := Fit(t.Context(), Input{Name: "shot.png", Data: data})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// accept puts files through the checks of a service that has not seen them.
func accept(t interface{ Fatalf(string, ...any) }, files ...File) {
	proved().Purge()
	var attachments []wire.Attachment
	for _, file := range files {
		attachment := file.Attachment()
		if file.Route == wire.Staged {
			attachment.Upload = strings.Repeat("a", 64)
		} else if info, err := Check(context.Background(), file.MediaType, file.Data); err != nil || info != file.Info {
			t.Fatalf("%s is %+v, but Check gives %+v, %v", file.Name, file.Info, info, err)
		}
		attachments = append(attachments, attachment)
	}
	if err := wire.ValidateAttachments(attachments); err != nil {
		t.Fatalf("%v", err)
	}
}

func asUTF16(order binary.AppendByteOrder, text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(utf8BOM + text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func letters(n int) []byte { return bytes.Repeat([]byte("a"), n) }

// Every file here is named shot.png.
func TestTheBytesDecideTheRoute(t *testing.T) {
	arithmetic := sample.JPEG(8, 8)
	arithmetic[bytes.Index(arithmetic, []byte{0xFF, 0xC0})+1] = 0xC9
	badNote := bytes.Replace(sample.WithChunk(sample.PNG(9, 9), "tEXt", []byte("Title\x00a")), []byte("Title"), []byte("title"), 1)
	for name, c := range map[string]struct {
		data      []byte
		route     wire.Route
		mediaType string
		reason    string // empty when the bytes go unchanged
	}{
		"icon":                  {sample.PNG(16, 14), wire.Native, wire.PNG, ""},
		"JPEG":                  {sample.JPEG(40, 30), wire.Native, wire.JPEG, ""},
		"upright JPEG":          {sample.WithEXIF(sample.JPEG(40, 30), sample.EXIF(1, false)), wire.Native, wire.JPEG, ""},
		"PNG at the limit":      {sample.PadPNG(sample.PNG(9, 9), wire.MaxImageBytes), wire.Native, wire.PNG, ""},
		"PNG a byte over":       {sample.PadPNG(sample.PNG(9, 9), wire.MaxImageBytes+1), wire.Native, wire.WebP, "converted to WebP"},
		"PNG, damaged metadata": {badNote, wire.Native, wire.WebP, "converted"},
		"rotated JPEG":          {sample.WithEXIF(sample.JPEG(40, 30), sample.EXIF(6, false)), wire.Native, wire.WebP, "turned upright"},
		"located JPEG":          {sample.WithEXIF(sample.JPEG(40, 30), sample.EXIF(1, true)), wire.Native, wire.WebP, "location removed"},
		"still GIF":             {sample.GIF(1), wire.Native, wire.WebP, "converted"},
		"GIF":                   {sample.GIF(9), wire.Native, wire.WebP, "6 of its 9 frames"},
		"arithmetic JPEG":       {arithmetic, wire.Staged, wire.JPEG, "unsupported JPEG"},
		"PDF at the limit":      {sample.PadPDF(sample.PDF("a"), wire.MaxPDFBytes), wire.Native, wire.PDF, ""},
		"PDF a byte over":       {sample.PadPDF(sample.PDF("a"), wire.MaxPDFBytes+1), wire.Staged, wire.PDF, "over 3 MB"},
		"PDF with a password":   {sample.EncryptedPDF(), wire.Staged, wire.PDF, "encrypted"},
		"PDF locked for change": {sample.LockedPDF(""), wire.Staged, wire.PDF, "encrypted"},
		"broken PDF":            {sample.PDF("a")[:90], wire.Staged, wire.PDF, "unreadable PDF"},
		"TypeScript":            {[]byte("export const a = 1"), wire.Inline, wire.Text, ""},
		"SVG":                   {[]byte(`<?xml version="1.0"?><svg/>`), wire.Inline, wire.Text, ""},
		"terminal log":          {[]byte("\x1b[31mfail\x07\r\n"), wire.Inline, wire.Text, ""},
		"starts as BMP":         {[]byte("BMW sales, by quarter and by region"), wire.Inline, wire.Text, ""},
		"starts as GIF":         {[]byte("GIF89a is the version with animation"), wire.Inline, wire.Text, ""},
		"starts as WebP":        {[]byte("RIFF is WEBP's container format"), wire.Inline, wire.Text, ""},
		"starts as HEIC":        {[]byte("see ftypheic, heix and the like"), wire.Inline, wire.Text, ""},
		"starts as PDF":         {[]byte("%PDF-1.7 starts a file"), wire.Inline, wire.Text, ""},
		"starts and ends so":    {[]byte("%PDF-1.7 starts a file, and it ends in\n%%EOF\n"), wire.Inline, wire.Text, ""},
		"text at the limit":     {letters(wire.MaxTextBytes), wire.Inline, wire.Text, ""},
		"text a byte over":      {letters(wire.MaxTextBytes + 1), wire.Staged, wire.Text, "too long"},
		"long log":              {letters(1e6), wire.Staged, wire.Text, "too long"},
		"Latin-1":               {[]byte("BMW H\xE4ndler"), wire.Staged, binaryType, "not a type"},
		"Latin-1 further on":    {append(letters(20_000), 0xE4, ' '), wire.Staged, wire.Text, "not UTF-8"},
		"NUL":                   {[]byte("ab\x00"), wire.Staged, binaryType, "not a type"},
		"workbook":              {sample.Workbook("Q1"), wire.Staged, workbookType, "not a type"},
	} {
		t.Run(name, func(t *testing.T) {
			file := mustFit(t, c.data)
			if file.Route != c.route || file.MediaType != c.mediaType || !strings.Contains(file.Reason, c.reason) || c.reason == "" && file.Reason != "" {
				t.Fatalf("got %s %s %q", file.Route, file.MediaType, file.Reason)
			}
			r, err := file.Open()
			if err != nil {
				t.Fatal(err)
			}
			sent, _ := io.ReadAll(r)
			if unchanged := c.reason == "" || c.route == wire.Staged; int64(len(sent)) != file.Bytes || bytes.Equal(sent, c.data) != unchanged {
				t.Errorf("%d bytes are sent of %d", len(sent), len(c.data))
			}
			if file.MediaType == wire.WebP && bytes.Contains(sent, []byte("EXIF")) {
				t.Error("metadata was kept")
			}
			accept(t, file)
		})
	}
}

func TestTextIsReadAsPeopleSaveIt(t *testing.T) {
	long := "a" + strings.Repeat("語", 33_333) // at the limit, and cut mid-character by the head
	for _, text := range []string{"a\r\nb\r\n", "no final newline", "naïve 日本語 مرحبا 🙂\n", "\uFFFD", long, "a" + strings.Repeat("🙂", 9000), string(letters(wire.MaxTextBytes))} {
		for i, data := range [][]byte{[]byte(text), []byte(utf8BOM + text), asUTF16(binary.LittleEndian, text), asUTF16(binary.BigEndian, text)} {
			if file := mustFit(t, data); file.Route != wire.Inline || string(file.Data) != text {
				t.Errorf("%.20q in encoding %d: %s %q", text, i, file.Route, file.Reason)
			}
		}
	}
	for _, data := range []string{"caf\xE9", "a\x00", "\xED\xA0\x80", "\xFF\xFEa", "\xFF\xFE\x00\xD8", "\xFF\xFE\x00\x00a\x00\x00\x00"} {
		if text, ok := Text([]byte(data)); ok {
			t.Errorf("%q was read as %q", data, text)
		}
	}
}

func sparse(t *testing.T, start []byte, size int64) string {
	path := filepath.Join(t.TempDir(), "shot.png")
	if err := errors.Join(os.WriteFile(path, start, 0o600), os.Truncate(path, size)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	half := func(data []byte) Input { return Input{Data: data[:len(data)/2]} }
	flipped := sample.PNG(64, 64)
	flipped[len(flipped)/2] ^= 1
	for _, c := range []struct {
		in    Input
		cause string
	}{
		{Input{Data: []byte{}}, "empty"}, {Input{Data: []byte(utf8BOM)}, "empty"}, {Input{Path: sparse(t, nil, 0)}, "empty"},
		{Input{Path: t.TempDir()}, "folder"}, {Input{Path: os.DevNull}, "not a regular file"},
		{Input{Path: sparse(t, nil, wire.MaxUploadBytes+1)}, "100,000,001 bytes is over the limit of 100 MB"},
		{Input{Path: sparse(t, sample.PNG(1, 1), 20e9)}, "over the limit"},
		{half(sample.PNG(300, 300)), "PNG image is damaged"}, {half(sample.Noise(1, 1100, 1100)), "PNG image is damaged"},
		{half(sample.JPEG(300, 300)), "JPEG image is damaged"}, {half(sample.GIF(3)), "GIF image is damaged"},
		{half(mustFit(t, sample.GIF(3)).Data), "WebP image is damaged"}, {Input{Data: flipped}, "damaged"},
		{Input{Data: sample.PNG(1, 1)[:8]}, "cut short"},
	} {
		c.in.Name = "shot.png"
		if _, err := Fit(t.Context(), c.in); err == nil || !strings.HasPrefix(err.Error(), "shot.png: ") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %q, got %v", c.cause, err)
		}
	}
	if _, err := Fit(t.Context(), Input{Path: filepath.Join(t.TempDir(), "gone")}); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}

func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestALargeFileIsStagedAndDescribedInLittleMemory(t *testing.T) {
	for _, start := range [][]byte{bytes.Repeat([]byte("line\n"), 5000), sample.PDF("a"), sample.Workbook("a")} {
		path := sparse(t, start, wire.MaxUploadBytes)
		used := allocated(func() {
			file, err := Fit(t.Context(), Input{Path: path})
			if err != nil || file.Route != wire.Staged || file.Bytes != wire.MaxUploadBytes {
				t.Fatal(file, err)
			}
			src, _ := file.Original.open()
			defer src.Close()
			if mediaType, _ := Describe(t.Context(), src, src.Size()); mediaType != file.MediaType {
				t.Errorf("Fit says %s and Describe %s", file.MediaType, mediaType)
			}
		})
		if used > 5e6 {
			t.Errorf("%.4q took %s", start, Size(int64(used)))
		}
	}
}

func TestAStagedFileIsSentAtTheLengthItWasAttached(t *testing.T) {
	path := sparse(t, nil, 500)
	file, _ := Fit(t.Context(), Input{Path: path})
	_ = os.Truncate(path, 900)
	r, err := file.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if sent, _ := io.ReadAll(r); len(sent) != 500 {
		t.Errorf("%d bytes", len(sent))
	}
	_ = os.Truncate(path, 100)
	if _, err := file.Open(); err == nil {
		t.Error("a file that has shrunk was opened")
	}
}

func TestCheckGivesTheCause(t *testing.T) {
	png := sample.PNG(50, 50)
	mustFit(t, png) // being known as a PNG must not make it pass as anything else
	for _, c := range []struct {
		mediaType string
		data      []byte
		cause     string
	}{
		{"image/gif", sample.GIF(1), "not accepted"}, {wire.JPEG, png, "bytes are image/png"}, {wire.PDF, png, "bytes are image/png"},
		{wire.PNG, []byte("words"), "bytes are text/plain"}, {wire.PNG, png[:len(png)-13], "damaged"}, {wire.PNG, nil, "empty"},
		{wire.Text, png, "not UTF-8"}, {wire.Text, asUTF16(binary.LittleEndian, "a"), "not UTF-8"}, {wire.PDF, sample.EncryptedPDF(), "encrypted"},
	} {
		if _, err := Check(t.Context(), c.mediaType, c.data); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: want %q, got %v", c.mediaType, c.cause, err)
		}
	}
}

func TestAFittedImageIsNotDecodedAgain(t *testing.T) {
	file := mustFit(t, sample.GIF(6))
	if used := allocated(func() { _, _ = Check(t.Context(), file.MediaType, file.Data) }); used > 100_000 {
		t.Errorf("Check took %d bytes", used)
	}
}

func TestAnyNameBecomesOneTheWireTakes(t *testing.T) {
	for name, want := range map[string]string{
		"/a/b/Shot 9.22\u202FPM.PNG": "Shot 9.22\u202FPM.PNG", "a\nb\x1b[2J.txt": "a b.txt", " \t": "file", "..": "file", "": "file",
		strings.Repeat("🙂", 200) + ".log": strings.Repeat("🙂", 125) + ".log",
	} {
		if got := (Input{Name: name}).name(); got != want {
			t.Errorf("%q became %q, not %q", name, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Repeat(rapid.String().Draw(t, "name")+string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")), rapid.IntRange(1, 40).Draw(t, "times"))
		file, err := Fit(context.Background(), Input{Name: name, Data: []byte("a")})
		if _, isText := Text([]byte(file.Name)); err != nil || !isText {
			t.Fatalf("%q, %v", file.Name, err)
		}
		accept(t, file)
	})
}

func TestCancellingIsNotTakenForDamage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, data := range [][]byte{sample.GIF(3), sample.PNG(31, 31), sample.PDF("cancelled")} {
		if _, err := Fit(ctx, Input{Data: data}); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 999: "999 B", 1000: "1 KB", 41_200: "41 KB", 999_600: "1 MB", 5_140_000: "5.1 MB", 9_990_000: "10 MB", 20e9: "20 GB"} {
		if got := Size(bytes); got != want {
			t.Errorf("%d: got %s, want %s", bytes, got, want)
		}
	}
}

func FuzzFit(f *testing.F) {
	for _, seed := range [][]byte{sample.PDF("a"), sample.LockedPDF(""), sample.Workbook("a"), tarball("a"), asUTF16(binary.BigEndian, "a\n"), sample.JPEG(8, 8)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, summary := Describe(t.Context(), bytes.NewReader(data), int64(len(data))); strings.ContainsAny(summary, "\n\x1b") {
			t.Fatalf("%q", summary)
		}
		if file, err := Fit(t.Context(), Input{Data: data}); err == nil {
			accept(t, file)
		}
	})
}
