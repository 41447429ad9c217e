package prompt

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

const maxReasonTokens = 100 // of the note that stands for a dropped file

// file is the blocks that stand for f: the file in a form the model takes, or
// a note that says why not.
func (w *writer) file(e *entry, f *file) []model.Block {
	name := cmp.Or(f.Filename, "file")
	absent := func(why string) []model.Block {
		return []model.Block{text(fmt.Sprintf("[%s is not shown: %s]", name, why))}
	}
	switch {
	case f.dropped != "":
		return absent(f.dropped)
	case f.URL == "":
		return absent(cmp.Or(f.Reason, "only its name was kept"))
	case f.Route == wire.Staged:
		return nil
	case wire.IsImage(f.MediaType) && len(w.Limits.ImageTypes) == 0:
		if w.fresh {
			w.tell("%s takes no images, so it was not shown %s.", w.Model, name)
		}
		return absent("this model takes no images")
	}

	made, err := w.load(w.ctx, f, w.form(f, name))
	if err != nil {
		w.tell("%s could not be read, so the model gets a note in its place: %v", name, err)
		return absent("its stored copy could not be read")
	}
	if made.Failure != "" {
		if w.fresh {
			w.tell("%s could not be read, so the model gets a note in its place: %s", name, made.Failure)
		}
		return absent(Clip(made.Failure, maxReasonTokens))
	}
	shown := Shown{Ref: f.ref, Name: name, Fresh: w.fresh}
	if w.fresh && e.current {
		shown.Row = e.id
	}
	w.show(&shown, f, made)
	w.Files = append(w.Files, shown)
	w.bytes += shown.bytes
	w.mediaBytes += shown.bytes
	w.images += shown.images
	return shown.Blocks
}

func (w *writer) tell(format string, args ...any) {
	w.Notices = append(w.Notices, fmt.Sprintf(format, args...))
}

// form decides how a file is sent. A PDF that would pass a limit goes as
// text, and the earlier ones stay as they are.
func (w *writer) form(f *file, name string) form {
	switch {
	case wire.IsImage(f.MediaType):
		return asImage
	case f.MediaType != wire.PDF:
		return asText
	}
	why, instead := "", "a shorter range of pages"
	switch total := w.pages + f.Pages; {
	case !w.Limits.PDF:
		why, instead = w.Model+" takes no PDFs", "their pages as images"
	case total > orUnlimited(w.Limits.Pages):
		why = fmt.Sprintf("its %d pages would make %d in the request, and %s takes %d", f.Pages, total, w.Model, w.Limits.Pages)
	case f.Pages*pageTokens > w.allowance:
		why = fmt.Sprintf("its %d pages would not fit the context window of %s", f.Pages, w.Model)
	default:
		return asDocument
	}
	if w.fresh {
		w.tell("%s goes as extracted text, because %s. To show its figures, attach %s.", name, why, instead)
	}
	return asPages
}

func (w *writer) show(shown *Shown, f *file, made *modelCopy) {
	addText := func(s string) { shown.Blocks = append(shown.Blocks, text(s)) }
	clipped := false
	if len(made.Pieces) > 1 && wire.IsImage(f.MediaType) {
		addText(fmt.Sprintf("[%s is shown as %d overlapping tiles, in order.]", shown.Name, len(made.Pieces)))
	}
	for _, p := range made.Pieces {
		switch {
		case p.MediaType == wire.Text:
			fitted := w.clip(string(p.data))
			clipped = clipped || fitted != string(p.data)
			addText("Attached file: " + shown.Name + "\n" + fenced(fitted))
			continue
		case p.MediaType == wire.PDF:
			w.pages += f.Pages
			w.spend(f.Pages * pageTokens)
		case p.Page > 0 && w.allowance <= 0:
			clipped = true
			continue
		default:
			if p.Page > 0 {
				addText(fmt.Sprintf("[Page %d of %s, as an image.]", p.Page, shown.Name))
			}
			shown.images++
			w.spend(imageTokens(p.Width, p.Height))
		}
		shown.bytes += base64.StdEncoding.EncodedLen(len(p.data))
		shown.Blocks = append(shown.Blocks, model.Block{Kind: model.File, Name: shown.Name, MediaType: p.MediaType, Data: p.data})
	}
	if made.Unread != nil {
		unread := fmt.Sprintf("%s of %s gave no text and could not be sent as images", pageList(made.Unread), shown.Name)
		addText("[" + unread + ". Do not guess at what they hold.]")
		if w.fresh {
			w.tell("%s, so the model has nothing of them.", unread)
		}
	}
	if clipped && w.fresh {
		w.tell("Only part of %s fits the context window of %s. The model can read the rest with its tools.", shown.Name, w.Model)
	}
}

func (w *writer) spend(tokens int) {
	w.Tokens += tokens
	w.allowance -= tokens
}

// pageList writes pages, which ascend, as in "Pages 2, 5-9".
func pageList(pages []int) string {
	var runs []string
	for i := 0; i < len(pages); i++ {
		first := pages[i]
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		run := fmt.Sprint(first)
		if pages[i] > first {
			run += fmt.Sprint("-", pages[i])
		}
		runs = append(runs, run)
	}
	if len(pages) == 1 {
		return "Page " + runs[0]
	}
	return "Pages " + strings.Join(runs, ", ")
}

// fenced wraps s in a fence that is longer than any run of backticks in it.
func fenced(s string) string {
	longest, run := 2, 0
	for i := range len(s) {
		if run++; s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + s + "\n" + fence
}

// reasonFor is what the model is told of a dropped file. A note that drops
// several gives its reason first and lists them on a second line.
func reasonFor(note wire.Note) string {
	reason, _, _ := strings.Cut(note.Text, "\n")
	return Clip(cmp.Or(reason, "it was removed"), maxReasonTokens)
}
