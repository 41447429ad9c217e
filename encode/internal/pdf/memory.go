package pdf

import (
	"runtime"
	"slices"

	"github.com/tetratelabs/wazero/experimental"
)

// ordinaryMemory is more than PDFium needs for all but a few files.
const ordinaryMemory = 96 << 20

// A memory is one instance's. Growing by copies all the way to the limit would
// leave garbage of several times its size, so past ordinaryMemory it takes all
// that it may at once. The system backs only the pages that are then used.
type memory struct {
	bytes []byte
	limit uint64
}

func newMemory(_, limit uint64) experimental.LinearMemory { return &memory{limit: limit} }

func (m *memory) Reallocate(size uint64) []byte {
	if size > ordinaryMemory && size > uint64(cap(m.bytes)) {
		runtime.GC() // so that an earlier instance's is used again
		m.bytes = append(make([]byte, 0, m.limit), m.bytes...)
	}
	m.bytes = slices.Grow(m.bytes, int(size)-len(m.bytes))[:size]
	return m.bytes
}

func (m *memory) Free() {} // it is left to the collector, since a stopped call may still be running
