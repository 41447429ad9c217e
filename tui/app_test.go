package tui

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/staple/staple/client"
	"github.com/staple/staple/composer"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// testApp is a screen whose commands nobody runs, so it asks nothing of a service.
func testApp(dir string) *app {
	return newApp(context.Background(), Config{
		Client:    client.Embedded(func() (http.Handler, error) { return nil, errors.New("no service") }),
		Directory: dir, Drafts: dir,
		Login: &Login{Providers: []LoginProvider{{Name: "compat", Label: "Any compatible server", WantsKey: true, WantsURL: true}}},
	})
}

func (a *app) show(page wire.Page) {
	a.chat.conv.agent = wire.Agent{ID: "id", Model: "compat/a-model-with-a-very-long-name", Effort: "high", Approve: wire.ApproveAsk}
	a.chat.conv.apply(page)
	a.Update(nil)
}

func askingPage(command string) wire.Page {
	call := wire.Part{
		Type: "tool-shell", State: wire.ApprovalRequested, Input: wire.Marshal(map[string]string{"command": command}),
		Approval: &wire.Approval{ID: "q", RequestReason: "Run this command?", AllowAlways: true},
	}
	return wire.Page{
		Cursor: "1:1", Status: wire.Running, Messages: []wire.Message{{ID: "turn", Role: wire.Assistant, Seq: 1, Parts: []wire.Part{call}}},
		Usage: &wire.Usage{InputTokens: 1_234_567, CostUSD: 12.34}, Context: &wire.Context{WindowTokens: 100, InputTokens: 12},
	}
}

func TestEveryScreenFitsTheTerminal(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		a := testApp(dir)
		defer a.chat.composer.Close()
		size := tea.WindowSizeMsg{Width: rapid.IntRange(40, 220).Draw(t, "width"), Height: rapid.IntRange(16, 70).Draw(t, "height")}
		a.Update(size)
		if rapid.Bool().Draw(t, "asking") {
			a.show(askingPage(strings.Repeat("echo 幅\t\x1b[2J; ", rapid.IntRange(1, 200).Draw(t, "commands"))))
		}
		for _, b := range rapid.SliceOfN(rapid.SampledFrom(bindings()), 0, 3).Draw(t, "commands") {
			if b.command != "" && !b.needsArgument() {
				b.run(a.chat, "")
			}
		}
		for _, r := range rapid.StringOfN(rapid.RuneFrom([]rune("/m幅")), 0, 3, -1).Draw(t, "keys") {
			a.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
		a.Update(nil)
		lines := strings.Split(a.View().Content, "\n")
		for _, line := range lines {
			if len(lines) != size.Height || ansi.StringWidth(line) > size.Width || strings.Contains(line, "\x1b[2J") {
				t.Fatalf("%d lines, among them %q:\n%s", len(lines), line, ansi.Strip(a.View().Content))
			}
		}
	})
}

func TestEnterAnswersOnlyAfterAPause(t *testing.T) {
	a, enter := testApp(t.TempDir()), tea.KeyPressMsg{Code: tea.KeyEnter}
	a.show(askingPage("rm -r dist"))
	pause := a.chat.turn.approval.awaitPause()
	a.Update(enter)
	a.Update(pause()) // which that Enter broke
	if a.Update(enter); len(a.chat.outbox.jobs) > 0 {
		t.Fatal("an Enter in a run of keys answered")
	}
	a.Update(a.chat.turn.approval.awaitPause()())
	if a.Update(enter); len(a.chat.outbox.jobs) != 1 || a.chat.turn.approval != nil {
		t.Fatal("an Enter after a pause did not answer")
	}
}

func TestApprovalHidesNothing(t *testing.T) {
	a := testApp(t.TempDir())
	a.show(askingPage("rm -r ~\rls \x1b[8m" + strings.Repeat(" ", 90) + "&& reboot"))
	subject := ansi.Strip(strings.Join(a.chat.turn.approval.subject(a.canvas), ""))
	if want := "$ rm -r ~␍ls ␛[8m" + strings.Repeat(" ", 90) + "&& reboot"; !strings.HasSuffix(subject, want) {
		t.Errorf("the dialog shows %q", subject)
	}
}

func TestParseCommand(t *testing.T) {
	for words, want := range map[string]string{
		"/help": "help|", "/attach  a b.png ": "attach|a b.png", "/rename\nnew": "rename|new",
		"/tmp/x.png": "", "/tmp/x.png shows it": "", "/shot.png": "", "// comment": "", "see /help": "",
	} {
		got := ""
		if name, argument, ok := parseCommand(words); ok {
			got = name + "|" + argument
		}
		if got != want {
			t.Errorf("%q reads as %q; want %q", words, got, want)
		}
	}
}

func TestHelpNamesEveryBindingAndNoKeyIsBoundTwice(t *testing.T) {
	a := testApp(t.TempDir())
	help := ansi.Strip(strings.Join(a.chat.table.help(a.canvas.Sized(120, 1)), "\n"))
	taken := map[string]bool{}
	for _, b := range composer.Keys().ShortHelp() {
		for _, key := range b.Keys() {
			taken[key] = true
		}
	}
	for _, b := range bindings() {
		names := b.keys
		if b.command != "" {
			names = append(names, "/"+b.command)
		}
		for _, name := range names {
			if taken[name] || !strings.Contains(help, " "+name+" ") {
				t.Errorf("%s is bound twice, or is not in the help", name)
			}
			taken[name] = true
		}
	}
}

func TestHeaderKeepsTheModeAtAnyWidth(t *testing.T) {
	f := facts{
		project: "/home/me/work/shop", home: "/home/me", model: "anthropic/claude-sonnet-5-5", effort: "high", mode: wire.ApproveAll,
		usage: wire.Usage{InputTokens: 41_000, OutputTokens: 500, CostUSD: 0.042}, context: wire.Context{WindowTokens: 1000, InputTokens: 120},
	}
	for width, want := range map[int]string{
		120: "staple ~/work/shop · claude-sonnet-5-5 · high effort · never asks 12% of context · 41.5k tokens · $0.04",
		80:  "staple shop · claude-sonnet-5-5 · high effort · never asks 12% · $0.04",
		40:  "staple claude-sonnet-5… · never asks",
	} {
		line := f.draw(widget.Canvas{Theme: testApp("").canvas.Theme, Width: width})
		if got := strings.Join(strings.Fields(ansi.Strip(line)), " "); got != want {
			t.Errorf("at %d columns: %q; want %q", width, got, want)
		}
	}
}

func TestManualListsEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../docs/screen.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range bindings() {
		if b.command != "" && !strings.Contains(string(manual), "| `"+b.usage()+"` |") {
			t.Errorf("docs/screen.md has no row for %s", b.usage())
		}
	}
}
