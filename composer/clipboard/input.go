package clipboard

import (
	"io"
	"os"
	"runtime"
)

// Input wraps a terminal for tea.WithInput, so that no reply to a Transfer is
// lost. Bubble Tea drops a sequence when a read ends between the two bytes of
// its terminator, and a large image gives that a thousand chances. Input ends
// those replies with the one-byte terminator instead.
//
// A child process must be given the terminal itself, not the wrapper.
func Input(terminal *os.File) io.Reader {
	if runtime.GOOS == "windows" { // Bubble Tea reads the console there, not the file
		return terminal
	}
	return &input{File: terminal}
}

type input struct {
	*os.File
	matched int  // how much of osc5522 has just gone by; all of it inside a reply
	closed  bool // the byte before was the first of a terminator
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.File.Read(p)
	return len(in.mend(p[:n])), err
}

// mend rewrites data in place.
func (in *input) mend(data []byte) []byte {
	out := data[:0]
	for _, c := range data {
		skip := in.closed && c == '\\'
		in.closed = false
		switch inside := in.matched == len(osc5522); {
		case skip:
			continue
		case inside && c < ' ':
			if in.matched, in.closed = 0, c == '\x1b'; in.closed {
				c = '\a'
			}
		case inside:
		case c == osc5522[in.matched]:
			in.matched++
		case c == osc5522[0]:
			in.matched = 1
		default:
			in.matched = 0
		}
		out = append(out, c)
	}
	return out
}
