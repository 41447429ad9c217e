package encode

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

const catalog = "<< /Type /Catalog /Pages 2 0 R >>"

func stream(entries string, content []byte) string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = w.Write(content)
	_ = w.Close()
	return fmt.Sprintf("<< %s /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", entries, packed.Len(), &packed)
}

// packedPDF is three pages whose objects are in a compressed stream, followed there by padding.
func packedPDF(padding int) []byte {
	var index, body string
	const page = "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] >>"
	table := []byte{0, 0, 0, 0, 0, 0}
	for i, object := range []string{catalog, "<</Count 3/Resources<</Font<<>>>>/Type/Pages/Kids[3 0 R 4 0 R 5 0 R]>>", page, page, page} {
		index, body = index+fmt.Sprintf("%d %d ", i+1, len(body)), body+object+" "
		table = append(table, 2, 0, 0, 0, 6, byte(i))
	}
	const header = "%PDF-1.5\n"
	file := header + "6 0 obj\n" + stream(fmt.Sprintf("/Type /ObjStm /N 5 /First %d", len(index)), []byte(index+body+strings.Repeat(" ", padding))) + "\nendobj\n"
	table = append(table, 1, 0, 0, 0, byte(len(header)), 0)
	return fmt.Appendf(nil, "%s7 0 obj\n%s\nendobj\nstartxref\n%d\n%%%%EOF\n", file, stream("/Type /XRef /Size 7 /W [1 4 1] /Root 1 0 R", table), len(file))
}

func TestPagesAreCountedNotBelieved(t *testing.T) {
	lying := bytes.Replace(sample.PDF("a", "b"), []byte("/Count 2"), []byte("/Count 1"), 1)
	for want, data := range map[int][]byte{140: sample.PDF(make([]string, 140)...), 3: packedPDF(0), 2: lying} {
		if file := mustFit(t, data); file.Route != wire.Native || file.Pages != want {
			t.Errorf("want %d pages, got %+v %s", want, file.Info, file.Reason)
		}
	}
}

func TestAHostilePDFIsStagedWithItsRealReason(t *testing.T) {
	for name, data := range map[string][]byte{
		"page tree that loops":  sample.RawPDF("", catalog, "<< /Type /Pages /Kids [2 0 R] /Count 1 >>"),
		"reference to itself":   sample.RawPDF("", catalog, "2 0 R"),
		"no pages":              sample.RawPDF("", catalog, "<< /Type /Pages /Kids [] /Count 0 >>"),
		"a missing page":        sample.RawPDF("", catalog, "<< /Type /Pages /Kids [9 0 R] /Count 1 >>"),
		"endless nesting":       sample.RawPDF("", catalog, strings.Repeat("[", 2e6)),
		"a stream that expands": packedPDF(40 << 20),
	} {
		if file := mustFit(t, data); file.Route != wire.Staged || !strings.HasPrefix(file.Reason, "unreadable PDF: ") {
			t.Errorf("%s: %s %q", name, file.Route, file.Reason)
		}
	}
}

func TestPDFTextAndPages(t *testing.T) {
	data := sample.PDF("Total due (net)\nsecond line", "", "the end")
	if got, err := PDFText(t.Context(), data); err != nil || !slices.Equal(got, []string{"Total due (net)\nsecond line", "", "the end"}) {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := PDFPage(t.Context(), data, 4, 100); err == nil || !strings.Contains(err.Error(), "pages 1 to 3") {
		t.Error(err)
	}
	if _, err := PDFText(t.Context(), sample.EncryptedPDF()); err == nil || err.Error() != "encrypted PDF" {
		t.Error(err)
	}
	if _, err := PDFText(t.Context(), data[:60]); err == nil || !strings.HasPrefix(err.Error(), "unreadable PDF") {
		t.Error(err)
	}
	img, err := PDFPage(t.Context(), drawing("1 0 0 rg 0 0 100 50 re f"), 1, 400)
	if err != nil {
		t.Fatal(err)
	}
	if top, bottom := img.At(9, 9), img.At(9, 390); img.Rect.Dy() != 400 || top != (color.NRGBA{255, 255, 255, 255}) || bottom != (color.NRGBA{255, 0, 0, 255}) {
		t.Errorf("%v: %v above %v", img.Rect, top, bottom)
	}
}

func drawing(content string) []byte {
	return sample.RawPDF("", catalog, "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 100 100] /Contents 4 0 R >>", stream("", []byte(content)))
}

func TestAPageThatTakesForEverIsStopped(t *testing.T) {
	sound, endless := sample.PDF("still here"), drawing(strings.Repeat("0 0 m 100 90 l 0 100 l f\n", 100_000))
	for range 3 { // more than there are readers, so each must have been freed
		if _, err := PDFText(t.Context(), sound); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := PDFPage(ctx, endless, 1, 2000)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
	}
}
