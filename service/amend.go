package service

import (
	"context"
	"slices"
	"strings"
	"uuid"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// record adds a System row: something that the user did, and the model must know.
func (s *Service) record(ctx context.Context, c store.Conversation, part wire.Part) (store.Conversation, error) {
	return s.change(ctx, c, store.Synced, func(tx *store.Tx) error {
		return tx.Add(wire.Message{ID: uuid.NewV4().String(), Role: wire.System, StartedAt: store.Now(), Parts: []wire.Part{part}}, "")
	})
}

func (s *Service) drop(c *call, drop *wire.Drop) (wire.AgentAnswer, error) {
	if now, err := s.revisit(c.ctx, c.agent); err != nil {
		return wire.AgentAnswer{}, err
	} else if now.Turn.Phase != store.Resting {
		return wire.AgentAnswer{}, errBusy
	}
	messages, err := s.store.Messages(c.ctx, c.account, c.id)
	if err != nil {
		return wire.AgentAnswer{}, err
	}
	for _, m := range messages {
		for _, file := range m.Files() {
			if file.URL == drop.URL {
				note := wire.Note{URLs: []string{file.URL}, Text: file.Filename + " was taken out of the model's view."}
				return agentAnswer(s.record(c.ctx, c.agent, note.Part(wire.DroppedPart)))
			}
		}
	}
	return wire.AgentAnswer{}, wire.Refuse(wire.NotFound, "the conversation has no such file")
}

func (s *Service) changes(c *call) (wire.Changes, error) {
	h, turns, err := s.changedTurns(c, c.query.Get("from"))
	if err != nil {
		return wire.Changes{}, err
	}
	return h.Changes(c.ctx, c.id, turns)
}

func (s *Service) undo(c *call, from *wire.Point) (wire.Changes, error) {
	if err := s.rest(c.ctx, c.agent); err != nil {
		return wire.Changes{}, err
	}
	h, turns, err := s.changedTurns(c, from.MessageID)
	if err != nil {
		return wire.Changes{}, err
	}
	if len(turns) == 0 {
		return wire.Changes{}, wire.Invalid("there are no file changes to take back")
	}
	if from.MessageID == "" {
		turns = turns[len(turns)-1:]
	}
	changes, err := h.Undo(c.ctx, c.id, turns)
	if err != nil {
		return changes, err
	}
	_, err = s.record(c.ctx, c.agent, wire.Note{IDs: turns, Text: describeUndo(changes)}.Part(wire.UndoPart))
	return changes, err
}

func describeUndo(changes wire.Changes) string {
	const most = 20 // a build can change thousands
	list := func(files []string) string {
		if len(files) > most {
			return strings.Join(files[:most], ", ") + " and more"
		}
		return strings.Join(files, ", ")
	}
	text := "No file needed changing back."
	if len(changes.Files) > 0 {
		text = "Undo took back the changes to " + list(changes.Files) + "."
	}
	if len(changes.Kept) > 0 {
		text += " Left as they are, because they have been edited since: " + list(changes.Kept) + "."
	}
	return text
}

// changedTurns lists, oldest first, the turns from a message on whose file
// changes still stand. From a message sent during a turn, that turn counts.
func (s *Service) changedTurns(c *call, fromID string) (*harness.Harness, []string, error) {
	h, err := s.harness(c.ctx, c.agent)
	if err != nil {
		return nil, nil, err
	}
	turns, err := h.ChangedTurns(c.ctx, c.id)
	if err != nil || fromID == "" {
		return h, turns, err
	}
	messages, err := s.store.Messages(c.ctx, c.account, c.id)
	if err != nil {
		return nil, nil, err
	}
	from, err := indexOf(messages, fromID)
	if err != nil {
		return nil, nil, err
	}
	return h, slices.DeleteFunc(turns, func(turn string) bool {
		at, _ := indexOf(messages, turn)
		return at < from && turn != messages[from].TurnID
	}), nil
}

func indexOf(messages []wire.Message, id string) (int, error) {
	i := slices.IndexFunc(messages, func(m wire.Message) bool { return m.ID == id })
	if i < 0 {
		return i, wire.Refuse(wire.NotFound, "the conversation has no such message")
	}
	return i, nil
}
