package undo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/internal/walk"
)

// indexed is what git's index says of a file.
type indexed struct {
	id    string
	stamp uint64 // a file with this stamp has exactly the bytes of id; 0 if unsure
}

// readIndex lists the files whose bytes git can supply, by path from project.
// It only reads, and returns nil where there is no git or no repository.
func readIndex(ctx context.Context, project string) map[string]indexed {
	git := func(input []byte, args ...string) string {
		cmd, err := sandbox.Git(ctx, project, project, args...)
		if err != nil {
			return ""
		}
		cmd.Stdin = bytes.NewReader(input)
		out, _ := cmd.Output() // files that it does not list are copied
		return string(out)
	}
	if walk.Repository(project) == "" {
		return nil
	}
	path := strings.TrimSpace(git(nil, "rev-parse", "--git-path", "index"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(project, path)
	}
	index, err := os.Stat(path)
	if err != nil {
		return nil
	}
	// A filter can change a file's bytes and keep its size; line endings cannot.
	entries := parseIndex(git(nil, "ls-files", "-z", "--stage", "--debug", "--", ":(attr:!filter !ident !working-tree-encoding)"))
	var names []byte
	for _, e := range entries {
		names = append(append(names, e.name...), '\n')
	}
	sizes := strings.Split(git(names, "cat-file", "--buffer", "--batch-check=%(objectsize)"), "\n")
	files := make(map[string]indexed, len(entries))
	for i, e := range entries[:min(len(entries), len(sizes))] {
		size, sizeErr := strconv.ParseInt(sizes[i], 10, 64)
		id, idErr := hex.DecodeString(e.name)
		if sizeErr != nil || idErr != nil || len(id) != sha1.Size {
			continue // the object is missing, as in a partial clone
		}
		f := indexed{id: string(id)}
		// A file written in the same tick as the index may have changed unseen.
		if size == e.info.Size && e.info.Changed < index.ModTime().UnixNano() {
			f.stamp = stamp(e.info)
		}
		files[e.path] = f
	}
	return files
}

type indexEntry struct {
	path, name string
	info       walk.Info
}

// parseIndex reads the output of ls-files, whose entries are
//
//	MODE NAME STAGE\tPATH\0  ctime: S:N\n  mtime: S:N\n  dev: …\n  uid: …\n  size: N\tflags: …\n
//
// Git does not promise this layout. Misread times match no file, which is then
// read and hashed instead.
func parseIndex(out string) []indexEntry {
	var entries []indexEntry
	until := func(separator string) (field string) {
		field, out, _ = strings.Cut(out, separator)
		return field
	}
	number := func(label, separator string) int64 {
		until(label)
		n, _ := strconv.ParseInt(until(separator), 10, 64)
		return n
	}
	moment := func(label string) int64 { return time.Unix(number(label, ":"), number("", "\n")).UnixNano() }
	for out != "" {
		var e indexEntry
		until(" ")
		e.name = until(" ")
		until("\t")
		e.path = until("\x00")
		e.info = walk.Info{Changed: moment("ctime: "), Modified: moment("mtime: "), Size: number("size: ", "\t")}
		until("\n")
		entries = append(entries, e)
	}
	return entries
}

// objects reads git's object store through one process, started on first use.
type objects struct {
	ctx     context.Context
	project string
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func (o *objects) start() error {
	cmd, err := sandbox.Git(o.ctx, o.project, o.project, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	if o.in, err = cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		o.cmd, o.out = cmd, bufio.NewReader(out)
	}
	return err
}

func (o *objects) read(id string) ([]byte, error) {
	if o.cmd == nil {
		if err := o.start(); err != nil {
			return nil, err
		}
	}
	fmt.Fprintf(o.in, "%x\n", id)
	header, _ := o.out.ReadString('\n')
	size, err := strconv.ParseUint(strings.TrimSpace(header), 10, 32)
	if err != nil || size > maxFileBytes {
		o.close()
		return nil, errUnsaved
	}
	data := make([]byte, size+1) // and a newline
	_, err = io.ReadFull(o.out, data)
	return data[:size], err
}

func (o *objects) close() {
	if o.cmd != nil {
		_ = o.cmd.Process.Kill() // it has nothing to finish
		_ = o.cmd.Wait()
		o.cmd = nil
	}
}
