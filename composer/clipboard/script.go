package clipboard

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/staple/staple/composer/drop"
)

// macOS and Windows are asked through a script. It prints a line for each
// thing that it finds: "file", "image" or "text", a space, and the path, the
// bytes or the text in base64, which no console code page can garble.

const macScript = `
ObjC.import('AppKit')
function run() {
	const board = $.NSPasteboard.generalPasteboard
	const line = (kind, data) => kind + ' ' + data.base64EncodedStringWithOptions(0).js
	const files = (board.pasteboardItems.js || [])
		.map(item => item.stringForType('public.file-url'))
		.filter(url => !url.isNil())
		.map(url => $.NSURL.URLWithString(url).filePathURL.path)
	if (files.length > 0) return files.map(path => line('file', path.dataUsingEncoding($.NSUTF8StringEncoding))).join('\n')
	for (const type of ['public.png', 'public.jpeg', 'public.heic', 'com.compuserve.gif']) {
		const data = board.dataForType(type)
		if (!data.isNil()) return line('image', data)
	}
	const tiff = board.dataForType('public.tiff')
	if (tiff.isNil()) return ''
	const png = 4 // NSBitmapImageFileTypePNG
	return line('image', $.NSBitmapImageRep.imageRepWithData(tiff).representationUsingTypeProperties(png, $({})))
}`

const windowsScript = `
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
Add-Type -AssemblyName System.Windows.Forms, System.Drawing
function Line($kind, $bytes) { [Console]::Out.WriteLine($kind + ' ' + [Convert]::ToBase64String($bytes)) }
$board = [Windows.Forms.Clipboard]
if ($board::ContainsFileDropList()) {
	foreach ($path in $board::GetFileDropList()) { Line 'file' ([Text.Encoding]::UTF8.GetBytes($path)) }
} elseif ($board::ContainsImage()) {
	$png = New-Object IO.MemoryStream
	$board::GetImage().Save($png, [Drawing.Imaging.ImageFormat]::Png)
	Line 'image' ($png.ToArray())
} elseif ($board::ContainsText()) {
	Line 'text' ([Text.Encoding]::UTF8.GetBytes($board::GetText()))
}`

func readMac(ctx context.Context, d Desktop) (Content, error) {
	out, err := d.run(ctx, "osascript", "-l", "JavaScript", "-e", macScript)
	if err != nil {
		return Content{}, err
	}
	if len(strings.Fields(string(out))) == 0 {
		return readText(ctx)
	}
	return parseScript(string(out))
}

func readWindows(ctx context.Context, d Desktop) (Content, error) {
	var script []byte // in UTF-16, which spares it every layer of quoting
	for _, unit := range utf16.Encode([]rune(windowsScript)) {
		script = binary.LittleEndian.AppendUint16(script, unit)
	}
	out, err := d.run(ctx, "powershell.exe", "-NoProfile", "-NonInteractive", "-Sta",
		"-EncodedCommand", base64.StdEncoding.EncodeToString(script))
	if err != nil {
		return Content{}, err
	}
	return parseScript(string(out))
}

func parseScript(out string) (Content, error) {
	var content Content
	found := false
	for line := range strings.Lines(strings.TrimPrefix(out, "\uFEFF")) {
		kind, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
		data, err := base64.StdEncoding.DecodeString(payload)
		switch {
		case kind != "file" && kind != "image" && kind != "text":
			continue
		case err != nil:
			return Content{}, fmt.Errorf("the clipboard's %s arrived damaged: %w", kind, err)
		case kind == "file":
			content.Files = append(content.Files, string(data))
		case kind == "image":
			content.Image = data
		default:
			content.Text = string(data)
		}
		found = found || len(data) > 0
	}
	if !found {
		return Content{}, ErrEmpty
	}
	return content, nil
}

// Finder finds the files that this desktop names, with relative paths starting in directory.
func (d Desktop) Finder(directory string) drop.Finder {
	finder := drop.Finder{Directory: directory, Home: d.Getenv("HOME")}
	if d.system == "windows" {
		finder.Home = d.Getenv("USERPROFILE")
	}
	if d.WSL() {
		finder.Drives = "/mnt"
	}
	return finder
}
