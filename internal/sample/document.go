package sample

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"crypto/rc4"
	"fmt"
	"html"
	"slices"
	"strings"
)

// PDF has one page for each text, which must be ASCII. An empty text makes a
// blank page, and so does giving none.
func PDF(pageTexts ...string) []byte { return RawPDF("", pdfObjects(pageTexts)...) }

func pdfObjects(pageTexts []string) []string {
	if len(pageTexts) == 0 {
		pageTexts = []string{""}
	}
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}
	escape := strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`, "\n", ") Tj T* (")
	var kids strings.Builder
	for _, text := range pageTexts {
		content := fmt.Sprintf("BT /F1 18 Tf 24 TL 72 720 Td (%s) Tj ET", escape.Replace(text))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >> /Contents %d 0 R >>", len(objects)+2),
			fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", kids.String(), len(pageTexts))
	return objects
}

// RawPDF is a PDF of these objects, numbered from 1, of which the first is the
// catalog. The trailer gains the given entries.
func RawPDF(trailer string, objects ...string) []byte {
	file, table := []byte("%PDF-1.4\n%\xE2\xE3\xCF\xD3\n"), []byte("0000000000 65535 f \n")
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %[1]d\n%[2]strailer\n<< /Size %[1]d /Root 1 0 R %[3]s>>\nstartxref\n%[4]d\n%%%%EOF\n",
		len(objects)+1, table, trailer, len(file))
}

// EncryptedPDF is one blank page that opens with the password "secret".
func EncryptedPDF() []byte { return LockedPDF("secret") }

// LockedPDF is one blank page under revision 2 of the standard security
// handler. With an empty password it opens unasked, yet is still encrypted.
func LockedPDF(password string) []byte {
	const padding = "\x28\xBF\x4E\x5E\x4E\x75\x8A\x41\x64\x00\x4E\x56\xFF\xFA\x01\x08\x2E\x2E\x00\xB6\xD0\x68\x3E\x80\x2F\x0C\xA9\xFE\x64\x53\x69\x7A"
	const id, permissions = "0123456789abcdef", "\xFC\xFF\xFF\xFF"
	seal := func(secret, text string) string {
		key, out := md5.Sum([]byte(secret)), []byte(text)
		cipher, err := rc4.NewCipher(key[:5])
		must(err)
		cipher.XORKeyStream(out, out)
		return string(out)
	}
	padded := (password + padding)[:32]
	owner := seal(("owner" + padding)[:32], padded)
	user := seal(padded+owner+permissions+id, padding)
	return RawPDF(fmt.Sprintf("/Encrypt 4 0 R /ID [<%x> <%[1]x>] ", id),
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] >>",
		fmt.Sprintf("<< /Filter /Standard /V 1 /R 2 /P -4 /O <%x> /U <%x> >>", owner, user))
}

// PadPDF grows a PDF from this package to exactly size bytes and keeps it sound.
func PadPDF(data []byte, size int) []byte {
	table := bytes.LastIndex(data, []byte("\nxref\n")) + 1
	ending := data[table:bytes.LastIndex(data, []byte("startxref"))]
	const footer = "startxref\n%010d\n%%%%EOF\n"
	start := size - len(ending) - len(fmt.Sprintf(footer, 0))
	return slices.Concat(data[:table], bytes.Repeat([]byte("\n"), start-table), ending, fmt.Appendf(nil, footer, start))
}

// Workbook is an xlsx file with these sheets. Each holds its name in A1 and
// its number, from 1, in B1.
func Workbook(sheets ...string) []byte {
	const (
		schemas   = "http://schemas.openxmlformats.org/"
		relations = schemas + "officeDocument/2006/relationships"
		kind      = "application/vnd.openxmlformats-officedocument.spreadsheetml."
		links     = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
	)
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name, content string) {
		entry, err := archive.Create(name)
		must(err)
		_, err = fmt.Fprint(entry, `<?xml version="1.0" encoding="UTF-8"?>`, content)
		must(err)
	}
	var types, list, targets string
	for i, name := range sheets {
		n, name := i+1, html.EscapeString(name)
		types += fmt.Sprintf(`<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%sworksheet+xml"/>`, n, kind)
		list += fmt.Sprintf(`<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, name, n)
		targets += fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, n, relations)
		add(fmt.Sprintf("xl/worksheets/sheet%d.xml", n), fmt.Sprintf(`<worksheet xmlns="%sspreadsheetml/2006/main"><sheetData><row r="1">`+
			`<c r="A1" t="inlineStr"><is><t>%s</t></is></c><c r="B1"><v>%d</v></c></row></sheetData></worksheet>`, schemas, name, n))
	}
	add("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		`<Override PartName="/xl/workbook.xml" ContentType="`+kind+`sheet.main+xml"/>`+types+`</Types>`)
	add("_rels/.rels", fmt.Sprintf(links, `<Relationship Id="rId1" Type="`+relations+`/officeDocument" Target="xl/workbook.xml"/>`))
	add("xl/workbook.xml", `<workbook xmlns="`+schemas+`spreadsheetml/2006/main" xmlns:r="`+relations+`"><sheets>`+list+`</sheets></workbook>`)
	add("xl/_rels/workbook.xml.rels", fmt.Sprintf(links, targets))
	must(archive.Close())
	return out.Bytes()
}
