package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// A binding is one thing that the user can do, by command, by key or both.
type binding struct {
	command string // without its slash
	takes   string // its argument, in brackets if it may be left out
	keys    []string
	does    string
	run     func(c *chat, argument string) tea.Cmd
	// when, if set, leaves the key to the composer unless it holds.
	when func(*chat) bool
	// everywhere is for a key that also works in dialogs and other screens.
	everywhere bool
}

// bindings is the one table behind the keyboard, the / menu and the ? help. The
// keys for writing are in the composer's own.
func bindings() []binding {
	keys := func(names ...string) []string { return names }
	bare := func(run func(*chat) tea.Cmd) func(*chat, string) tea.Cmd {
		return func(c *chat, _ string) tea.Cmd { return run(c) }
	}
	empty := func(c *chat) bool { return c.composer.Empty() }
	return []binding{
		{command: "attach", takes: "PATH", does: "attach a file", run: (*chat).attach},
		{command: "paste", does: "paste files, an image or text", run: bare((*chat).paste)},
		{command: "screenshot", does: "attach the newest screenshot", run: bare((*chat).screenshot)},
		{command: "model", takes: "[NAME]", does: "choose the model", run: (*chat).chooseModel},
		{command: "effort", takes: "[LEVEL]", does: "choose how hard the model thinks", run: (*chat).chooseEffort},
		{command: "plan", does: "turn read-only mode on or off", run: bare((*chat).togglePlan)},
		{command: "approve", takes: "[MODE]", does: "choose what needs your approval", run: (*chat).chooseMode},
		{command: "compact", does: "summarise the conversation, to free context", run: bare((*chat).compact)},
		{command: "diff", does: "show what this conversation changed", run: bare((*chat).diff)},
		{command: "undo", does: "take back the last turn's file changes", run: bare((*chat).undo)},
		{command: "rewind", does: "take back the file changes since a message", run: bare((*chat).rewind)},
		{command: "drop", does: "take a file out of the model's view", run: bare((*chat).drop)},
		{command: "copy", does: "copy an answer or a code block", run: bare((*chat).chooseCopy)},
		{command: "find", takes: "[WORDS]", keys: keys("ctrl+f"), does: "find in this conversation", run: (*chat).find},
		{command: "files", does: "view this conversation's files", run: bare((*chat).files)},
		{command: "history", takes: "[WORDS]", keys: keys("ctrl+r"), does: "browse and search conversations", run: (*chat).history},
		{command: "gallery", does: "see every image ever attached", run: bare((*chat).gallery)},
		{command: "new", does: "begin a new conversation", run: bare((*chat).begin)},
		{command: "rename", takes: "[TITLE]", does: "rename this conversation", run: (*chat).rename},
		{command: "fork", does: "copy this conversation up to a message", run: bare((*chat).fork)},
		{command: "login", does: "set up a provider", run: bare((*chat).login)},
		{command: "help", does: "show keys and commands", run: bare((*chat).help)},
		{command: "quit", does: "quit; the draft is kept", run: bare((*chat).quit)},

		{keys: keys("esc"), does: "stop; twice, clear the draft or rewind", run: bare((*chat).escape)},
		{keys: keys("ctrl+c"), does: "stop, then clear the draft, then quit", run: bare((*chat).interrupt)},
		{keys: keys("ctrl+d"), does: "quit, if the draft is empty", run: bare((*chat).quit), when: empty},
		{keys: keys("?"), does: "this help, if the draft is empty", run: bare((*chat).help), when: empty},
		{keys: keys("shift+tab"), does: "cycle the mode: auto, plan, ask", run: bare((*chat).cycleMode)},
		{keys: keys("ctrl+o"), does: "expand or fold tool calls and thinking", run: bare((*chat).toggleDetail)},
		{keys: keys("pgup"), does: "scroll up, as does the wheel", run: bare((*chat).pageUp)},
		{keys: keys("pgdown"), does: "scroll down", run: bare((*chat).pageDown)},
		{keys: keys("ctrl+end"), does: "go to the end", run: bare((*chat).toEnd)},
		{keys: keys("ctrl+l"), does: "redraw the screen", run: func(*chat, string) tea.Cmd { return tea.ClearScreen }, everywhere: true},
		{keys: keys("ctrl+z"), does: "suspend; fg brings Staple back", run: func(*chat, string) tea.Cmd { return tea.Suspend }, everywhere: true},
	}
}

// A table is bindings to look things up in.
type table []binding

func (t table) first(is func(binding) bool) (binding, bool) {
	if i := slices.IndexFunc(t, is); i >= 0 {
		return t[i], true
	}
	return binding{}, false
}

func (t table) byKey(key string) (binding, bool) {
	return t.first(func(b binding) bool { return slices.Contains(b.keys, key) })
}

func (t table) byCommand(name string) (binding, bool) {
	return t.first(func(b binding) bool { return b.command != "" && b.command == name })
}

func (b binding) usage() string {
	if b.takes == "" {
		return "/" + b.command
	}
	return "/" + b.command + " " + b.takes
}

func (b binding) needsArgument() bool { return b.takes != "" && b.takes[0] != '[' }
