package undo

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// A ledger is a file of records, each behind its length and checksum. A torn
// last record reads as not there, and the next one takes its place.
type ledger[Record any] struct {
	path string
	end  int64 // of the records read or written so far
}

const frameHeader = 8

// read passes each record that has been added since the last call to apply.
func (l *ledger[Record]) read(apply func(Record)) error {
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(l.end, io.SeekStart); err != nil {
		return err
	}
	rest, err := io.ReadAll(file)
	for err == nil && len(rest) >= frameHeader {
		size, sum := int64(binary.LittleEndian.Uint32(rest)), binary.LittleEndian.Uint32(rest[4:])
		if rest = rest[frameHeader:]; size > int64(len(rest)) || crc32.ChecksumIEEE(rest[:size]) != sum {
			break
		}
		var record Record
		if gob.NewDecoder(bytes.NewReader(rest[:size])).Decode(&record) != nil {
			break
		}
		apply(record)
		rest, l.end = rest[size:], l.end+frameHeader+size
	}
	return err
}

// write adds a record. The caller holds the file's lock and has read to its end.
func (l *ledger[Record]) write(record Record) error {
	buffer := bytes.NewBuffer(make([]byte, frameHeader))
	if err := gob.NewEncoder(buffer).Encode(record); err != nil {
		return err
	}
	frame := buffer.Bytes()
	binary.LittleEndian.PutUint32(frame, uint32(len(frame)-frameHeader))
	binary.LittleEndian.PutUint32(frame[4:], crc32.ChecksumIEEE(frame[frameHeader:]))
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = file.Truncate(l.end); err == nil {
		_, err = file.WriteAt(frame, l.end)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		l.end += int64(len(frame))
	}
	return err
}
