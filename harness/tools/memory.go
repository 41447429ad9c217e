package tools

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// seen is the private folder that records what the model has been shown, one
// small file for each path, so that it outlasts a restart. If it cannot be
// written, an edit must still match the file's text.
type seen string

func (s seen) file(path string) string {
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(string(s), "seen", hex.EncodeToString(sum[:]))
}

// record notes that the model knows path to hold content.
func (s seen) record(path string, content []byte) {
	if sum := sha256.Sum256(content); s != "" && os.MkdirAll(filepath.Dir(s.file(path)), 0o700) == nil {
		_ = os.WriteFile(s.file(path), sum[:], 0o600)
	}
}

// compare reports whether the model has seen path, and whether it held other content then.
func (s seen) compare(path string, content []byte) (known, stale bool) {
	then, err := os.ReadFile(s.file(path))
	now := sha256.Sum256(content)
	return err == nil, err == nil && !bytes.Equal(then, now[:])
}

// first is true once for each folder.
func (s seen) first(dir string) bool {
	known, _ := s.compare(dir, nil)
	s.record(dir, nil)
	return !known
}

// rules is the file of a project's "always" answers. Each line is "run" or
// "outside" and one exact command, quoted, so that a person can edit it.
type rules string

func ruleLine(command string, outside bool) string {
	if outside {
		return "outside " + strconv.Quote(command)
	}
	return "run " + strconv.Quote(command)
}

func (r rules) allow(command string, outside bool) bool {
	data, _ := os.ReadFile(string(r)) // with no file, nothing is allowed
	lines := strings.Split(normalized(strings.TrimPrefix(string(data), "\uFEFF")), "\n")
	return slices.Contains(lines, ruleLine(command, outside))
}

func (r rules) add(command string, outside bool) error {
	if r.allow(command, outside) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(string(r)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(r), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", ruleLine(command, outside)) // on its own line, however the last one ended
	return errors.Join(err, file.Close())
}
