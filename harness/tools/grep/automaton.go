package grep

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// An automaton turns lines away at one table look-up a byte. It is built from
// the expression's program as the text calls for it. Whatever it cannot settle,
// such as a line that is not ASCII, it leaves to package regexp.
type automaton struct {
	prog   *syntax.Prog
	states []state
	known  map[string]uint32
	table  []uint32 // at a state's row plus a byte: the next state's row, unbuilt or maybe
}

// A state is the instructions that wait for the next character.
type state struct {
	waiting  []uint32
	previous rune // stands for its kind, which is all that ^ and \b ask
}

const (
	unbuilt = 0
	maybe   = 1
	row     = 256

	maxStates = 2000 // 2 MB; only a contrived expression needs more
)

func newAutomaton(prog *syntax.Prog) *automaton {
	a := &automaton{prog: prog, states: make([]state, 1), known: map[string]uint32{}, table: make([]uint32, row)}
	a.rowOf(state{previous: -1}) // the start of a line, after a row left empty for unbuilt and maybe
	return a
}

// mayMatch is false only if line, which has no newline, does not match.
func (a *automaton) mayMatch(line []byte) bool {
	at, table := uint32(row), a.table
	for _, b := range line {
		next := table[at+uint32(b)]
		if next < row {
			if next = a.step(at, b); next == maybe {
				return true
			}
			table = a.table
		}
		at = next
	}
	return a.step(at, '\n') == maybe
}

func (a *automaton) step(at uint32, b byte) uint32 {
	if a.table[at+uint32(b)] == unbuilt {
		next := a.build(a.states[at/row], b)
		a.table[at+uint32(b)] = next
	}
	return a.table[at+uint32(b)]
}

func (a *automaton) build(from state, b byte) uint32 {
	if b >= utf8.RuneSelf {
		return maybe
	}
	r, to := rune(b), state{previous: ' '}
	if b == '\n' {
		r = -1
	} else if syntax.IsWordChar(r) {
		to.previous = 'a'
	}
	holds := syntax.EmptyOpContext(from.previous, r)
	visited := make([]bool, len(a.prog.Inst))
	for stack := append([]uint32{uint32(a.prog.Start)}, from.waiting...); len(stack) > 0; {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return maybe
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				to.waiting = append(to.waiting, inst.Out)
			}
		}
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	return a.rowOf(to)
}

func (a *automaton) rowOf(s state) uint32 {
	key := fmt.Sprint(s)
	if at, ok := a.known[key]; ok {
		return at
	}
	if len(a.states) == maxStates {
		return maybe
	}
	at := uint32(len(a.table))
	a.known[key], a.states, a.table = at, append(a.states, s), append(a.table, make([]uint32, row)...)
	return at
}
