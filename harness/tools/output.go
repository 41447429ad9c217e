package tools

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/internal/plain"
)

const (
	headBytes     = 8_000       // the first error is usually the cause
	tailBytes     = 16_000      // and the summary comes last
	maxLogBytes   = 100_000_000 // a runaway command must not fill the disk
	progressBytes = 2000        // a screenful
	progressEvery = 100 * time.Millisecond
)

// An output keeps the start and end of what a command prints. Once that is not
// all of it, the whole goes to a numbered log in the session folder.
type output struct {
	session string

	mu         sync.Mutex
	progress   func(tail string)
	pending    *time.Timer // set while a report of progress is due
	head, tail []byte
	total      int64
	log        *os.File
	number     int
	logErr     error
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.log == nil && o.logErr == nil && o.total+int64(len(p)) > headBytes+tailBytes {
		o.logErr = o.openLog()
	}
	if o.log != nil && o.logErr == nil {
		if _, o.logErr = o.log.Write(p); o.total+int64(len(p)) > maxLogBytes {
			o.logErr = fmt.Errorf("a log stops at %s", encode.Size(maxLogBytes))
			fmt.Fprintf(o.log, "\n[Cut: %v.]\n", o.logErr)
		}
	}
	o.total += int64(len(p))
	room := min(headBytes-len(o.head), len(p))
	o.head, o.tail = append(o.head, p[:room]...), append(o.tail, p[room:]...)
	if excess := len(o.tail) - tailBytes; excess > 0 {
		o.tail = o.tail[excess:]
	}
	if o.progress != nil && o.pending == nil {
		o.pending = time.AfterFunc(progressEvery, o.report)
	}
	return len(p), nil
}

func (o *output) report() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.pending = nil; o.progress != nil {
		kept := o.kept()
		o.progress(readable(kept[max(len(kept)-progressBytes, 0):]))
	}
}

func (o *output) kept() []byte { return append(bytes.Clone(o.head), o.tail...) }

func (o *output) path() string {
	return filepath.Join(o.session, "output", fmt.Sprintf("%d.log", o.number))
}

// openLog takes the next free number, and writes what has come so far.
func (o *output) openLog() error {
	if err := os.MkdirAll(o.session, 0o700); err != nil {
		return err
	}
	dir, err := nofollow.MakeDir(o.session, filepath.Dir(o.path()), 0o700)
	if err != nil {
		return err
	}
	defer dir.Close()
	for err = fs.ErrExist; errors.Is(err, fs.ErrExist); {
		o.number++
		o.log, err = dir.OpenFile(filepath.Base(o.path()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err == nil {
		_, err = o.log.Write(o.kept())
	}
	return err
}

// text is the output as the model reads it.
func (o *output) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total <= headBytes+tailBytes {
		return readable(o.kept())
	}
	head, tail := o.head, o.tail
	if i := bytes.LastIndexByte(head, '\n'); i > headBytes/2 {
		head = head[:i]
	}
	if i := bytes.IndexByte(tail, '\n'); i < tailBytes/2 {
		tail = tail[i+1:]
	}
	where := "The whole output is in " + o.path()
	if o.log == nil {
		where = fmt.Sprintf("It could not be saved: %v", o.logErr)
	} else if o.logErr != nil {
		where = fmt.Sprintf("Its start is in %s: %v", o.path(), o.logErr)
	}
	return fmt.Sprintf("%s\n[%s left out. %s.]\n%s", readable(head), encode.Size(o.total-int64(len(head)+len(tail))), where, readable(tail))
}

// readable drops colours and the earlier drawings of progress bars.
func readable(output []byte) string { return strings.TrimRight(plain.Text(string(output)), "\n") }

// mute ends the reports of progress; none is under way once it returns.
func (o *output) mute() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.progress = nil
}

func (o *output) close() {
	if o.mute(); o.log != nil {
		o.log.Close()
	}
}
