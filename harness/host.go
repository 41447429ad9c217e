package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/harness/undo"
	"github.com/staple/staple/wire"
)

// A Host is where files and commands live.
type Host interface {
	// Open returns a conversation's session, making its folders if they are
	// missing. It is called for every turn, so it must be quick.
	Open(ctx context.Context, sessionID string) (Session, error)
}

// A Session is one conversation's place on a Host. Every field is required.
type Session struct {
	Dir     string // the folder that tools see as the session's
	Private string // a folder for the harness, which tools cannot reach
	Tools   []tools.Tool
	// Instructions tells the model about the project. It is asked once, at the
	// conversation's first turn.
	Instructions func() string
	Undo         UndoLog
}

// An UndoLog records what turns do to the project; see undo.Log.
type UndoLog interface {
	// Prepare says that Track may soon be called. It must not wait.
	Prepare()
	// Track calls run, even if it cannot record what that changes.
	Track(ctx context.Context, turnID string, run func(), paths ...string) error
	Changes(ctx context.Context, turnIDs []string) (wire.Changes, error)
	Revert(ctx context.Context, turnIDs []string) (wire.Changes, error)
	Turns() []string
}

// Local is the Host for one project on this machine. It owns its sessions'
// background commands, so keep it for as long as the program runs, then Close it.
type Local struct {
	Project  string   // the folder that the agent works in
	Sessions string   // gets a folder for each session, of which tools see only <id>/session
	Rules    string   // the file that keeps the user's "always" answers for this project
	Hidden   []string // paths that tools may not read
	Secrets  []string // environment variables that commands do not inherit
	Confined bool     // no approval or mode lets a tool out of the project and its session

	mu   sync.Mutex
	open map[string]*localSession
}

type localSession struct {
	*undo.Log
	tools     *tools.Set
	ctx       context.Context // ends when the session is closed
	cancel    context.CancelFunc
	preparing sync.Mutex
}

// Open implements Host.
func (l *Local) Open(_ context.Context, sessionID string) (Session, error) {
	private, err := l.folder(sessionID)
	if err != nil {
		return Session{}, err
	}
	dir := filepath.Join(private, "session")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Session{}, fmt.Errorf("make the session folder: %w", err)
	}
	project, err := filepath.Abs(l.Project)
	if err != nil {
		return Session{}, err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.open[sessionID]
	if s == nil {
		hidden := append(slices.Clone(l.Hidden), filepath.Dir(private))
		s = &localSession{
			Log: undo.Open(project, filepath.Join(private, "undo"), hidden...),
			tools: tools.New(tools.Workspace{
				Project: project, Session: dir, Private: private,
				Rules: l.Rules, Hidden: hidden, Secrets: l.Secrets, Confined: l.Confined,
			}),
		}
		s.WithoutGit = l.Confined
		s.ctx, s.cancel = context.WithCancel(context.Background())
		if l.open == nil {
			l.open = map[string]*localSession{}
		}
		l.open[sessionID] = s
	}
	return Session{Dir: dir, Private: private, Tools: s.tools.Tools(), Instructions: s.tools.Instructions, Undo: s}, nil
}

func (l *Local) folder(sessionID string) (string, error) {
	if l.Sessions == "" || sessionID == "" {
		return "", errors.New("a local session needs Local.Sessions and a session id")
	}
	return filepath.Abs(filepath.Join(l.Sessions, stage.SafeID(sessionID)))
}

// Remove ends a session's commands and deletes its files and snapshots.
func (l *Local) Remove(sessionID string) error {
	private, err := l.folder(sessionID)
	if err != nil {
		return err
	}
	l.mu.Lock()
	s := l.open[sessionID]
	delete(l.open, sessionID)
	l.mu.Unlock()
	if s != nil {
		err = s.close()
	}
	return cmp.Or(os.RemoveAll(private), err)
}

// Close ends every session's background commands. Their files stay.
func (l *Local) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, s := range l.open {
		errs = append(errs, s.close())
	}
	clear(l.open)
	return errors.Join(errs...)
}

// Prepare outlasts the turn, so that a short one does not waste the work.
func (s *localSession) Prepare() {
	if s.ctx.Err() == nil && s.preparing.TryLock() {
		go func() {
			defer s.preparing.Unlock()
			s.Log.Prepare(s.ctx)
		}()
	}
}

func (s *localSession) close() error {
	s.cancel()
	s.preparing.Lock()
	defer s.preparing.Unlock()
	return s.tools.Close()
}
