package clipboard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Screenshot is the path of the newest picture in the system's screenshot folder.
func (d Desktop) Screenshot(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, powerShellTimeout)
	defer cancel()
	folders := d.screenshotFolders(ctx)
	for _, folder := range folders {
		if path := newestPicture(folder); path != "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("no screenshot in %s; take one, or paste it", strings.Join(folders, " or "))
}

// screenshotFolders lists the likeliest first.
func (d Desktop) screenshotFolders(ctx context.Context) []string {
	if chosen := d.Getenv("XDG_SCREENSHOTS_DIR"); chosen != "" {
		return []string{chosen}
	}
	finder := d.Finder("")
	ask := func(program string, args ...string) string {
		out, _ := d.run(ctx, program, args...) // with no answer, the usual place is tried
		return strings.TrimSpace(string(out))
	}
	if d.system == "darwin" {
		return finder.Named(cmp.Or(ask("defaults", "read", "com.apple.screencapture", "location"), "~/Desktop"))
	}
	var pictures string
	if d.system == "windows" || d.WSL() {
		pictures = ask("powershell.exe", "-NoProfile", "-NonInteractive", "-Command",
			"[Console]::OutputEncoding = New-Object Text.UTF8Encoding; [Environment]::GetFolderPath('MyPictures')")
	} else if pictures = ask("xdg-user-dir", "PICTURES"); pictures == finder.Home { // its word for "not set"
		pictures = ""
	}
	pictures = finder.Named(cmp.Or(pictures, "~/Pictures"))[0]
	return []string{filepath.Join(pictures, "Screenshots"), pictures}
}

func newestPicture(folder string) (path string) {
	entries, _ := os.ReadDir(folder) // a missing folder has none
	var newest time.Time
	for _, entry := range entries {
		name := entry.Name()
		// macOS writes a screenshot under a hidden name first.
		if name[0] == '.' || !slices.Contains([]string{".png", ".jpg", ".jpeg", ".webp", ".heic", ".gif", ".tiff", ".bmp"}, strings.ToLower(filepath.Ext(name))) {
			continue
		}
		if info, err := entry.Info(); err == nil && !info.IsDir() && info.ModTime().After(newest) {
			path, newest = filepath.Join(folder, name), info.ModTime()
		}
	}
	return path
}
