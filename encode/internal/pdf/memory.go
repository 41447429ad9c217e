package pdf

import (
	"runtime"

	"github.com/tetratelabs/wazero/experimental"
)

// ordinaryMemory is more than PDFium needs for all but a few files.
const ordinaryMemory = 64 << 20

// A memory is one instance's. Growing by copies would leave garbage of several
// times its size, and the heap in pieces, so it has just two sizes: ordinary,
// and all that it may take.
type memory struct {
	bytes []byte
	limit uint64
}

func newMemory(_, limit uint64) experimental.LinearMemory {
	return &memory{bytes: make([]byte, 0, ordinaryMemory), limit: limit}
}

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		runtime.GC() // so that an earlier instance's is used again
		m.bytes = append(make([]byte, 0, m.limit), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

func (m *memory) Free() {} // it is left to the collector, since a stopped call may still be running
