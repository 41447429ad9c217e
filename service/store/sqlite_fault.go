package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// probeBytes is more than SQLite needs at once for its shared index.
const probeBytes = 64 << 10

// diagnose replaces SQLite's "disk I/O error (4874)" and the like with the
// system's own reason, where a plain write to dir gives one.
func diagnose(dir string, err error) error {
	fault, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	var cause error
	switch fault.Code() & 0xFF {
	case codes.SQLITE_FULL:
		cause = syscall.ENOSPC
	case codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY:
		if refused, ok := errors.AsType[*fs.PathError](probe(dir)); ok {
			cause = refused.Err
		}
	}
	if cause == nil {
		return err
	}
	return fmt.Errorf("%w; make room there, or set STAPLE_HOME to a folder that can be written", &fs.PathError{Op: "write to", Path: dir, Err: cause})
}

func probe(dir string) error {
	f, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(make([]byte, probeBytes))
	return cmp.Or(err, f.Close())
}
