package composer

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/editor"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/composer/words"
	"github.com/staple/staple/encode"
)

func (m *Model) editWords() {
	d := m.desk
	was := d.words.Spans()
	m.edit(words.Join(was), func(text string) {
		if !slices.Equal(was, d.words.Spans()) { // a failed message came back meanwhile
			m.fileUnsent(d, &message{words: d.words.Spans(), tray: &tray{}})
		}
		d.words.Set(refold(text, was), nil)
	})
}

func (m *Model) editFold(place int) {
	m.selected = noChip
	fold := m.desk.words.Spans()[place]
	m.edit(fold.Text, func(text string) {
		if place := slices.Index(m.desk.words.Spans(), fold); place >= 0 {
			m.replaceFold(place, text)
		}
	})
}

// refold folds again each paste that an edit left as it was.
func refold(text string, was []drafts.Span) []drafts.Span {
	var spans []drafts.Span
	for _, span := range was {
		if before, after, found := strings.Cut(text, span.Text); found && span.Folded {
			spans, text = append(spans, drafts.Span{Text: before, Folded: len(before) > editableMax}, span), after
		}
	}
	return append(spans, drafts.Span{Text: text, Folded: len(text) > editableMax})
}

// edit gives the terminal to $EDITOR, and calls done if that ends well.
func (m *Model) edit(text string, done func(string)) {
	fail := func(err error) {
		m.complain("The editor failed, so the words are unchanged: " + err.Error() + "; check $EDITOR")
	}
	m.background(func() result {
		file, err := os.CreateTemp("", "staple-*.md")
		if err != nil {
			return func() { fail(err) }
		}
		_, unwritten := file.WriteString(text)
		cmd, unknown := editor.Command("Staple", file.Name())
		if err := cmp.Or(unwritten, file.Close(), unknown); err != nil {
			_ = os.Remove(file.Name())
			return func() { fail(err) }
		}
		cmd.Stdin = os.Stdin // not the program's input, which clipboard.Input may have wrapped
		run := tea.ExecProcess(cmd, func(err error) tea.Msg {
			defer os.Remove(file.Name())
			edited, unread := readEdited(file.Name(), text)
			if err := cmp.Or(err, unread); err != nil {
				return result(func() { fail(err) })
			}
			return result(func() { done(edited) })
		})
		return func() { m.start(run) }
	})
}

func readEdited(path, was string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil || string(data) == was {
		return was, err
	}
	text, ok := encode.Text(data)
	if !ok {
		return "", errors.New("it saved text that is not UTF-8")
	}
	if text = unixLines(text); !strings.HasSuffix(was, "\n") {
		text = strings.TrimSuffix(text, "\n") // editors add one
	}
	return text, nil
}
