package tools

// A Workspace is where one conversation's tools work.
type Workspace struct {
	Project  string
	Session  string
	Private  string
	Rules    string
	Hidden   []string
	Secrets  []string
	Confined bool
}

// A Set is the tools of one conversation.
type Set struct{ Workspace }

// New makes the tools for w.
func New(w Workspace) *Set { return &Set{w} }

// Tools lists the tools, in a fixed order.
func (s *Set) Tools() []Tool { return nil }

// Close ends background commands.
func (s *Set) Close() error { return nil }

// Instructions is the project's guidance for agents.
func (s *Set) Instructions() string { return "" }
