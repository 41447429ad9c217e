package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

var errNoModel = errors.New("no model is set up; /login adds a provider, and /model picks one of its models")

// withChoice and withMode only note the change in a conversation that has not begun.
func (c *chat) withChoice(ctx context.Context, agent wire.Agent, choice wire.Choice) (wire.Agent, error) {
	if agent.ID != "" {
		return c.Client.Patch(ctx, agent.ID, wire.AgentPatch{Choice: choice})
	}
	return choosing(agent, choice), nil
}

func (c *chat) withMode(ctx context.Context, agent wire.Agent, mode wire.Mode) (wire.Agent, error) {
	if can, err := c.Client.Can(ctx, wire.CanApprove); err != nil || !can {
		if err == nil && mode != wire.ApproveAll {
			err = fmt.Errorf("this server has no approvals, so it cannot work in %s mode", mode)
		}
		return agent, err
	}
	if agent.ID != "" {
		return c.Client.Patch(ctx, agent.ID, wire.AgentPatch{Approve: mode})
	}
	agent.Approve = mode
	return agent, nil
}

func choosing(agent wire.Agent, choice wire.Choice) wire.Agent {
	agent.Model, agent.Effort, agent.ContextWindow = choice.Model, choice.Effort, choice.ContextWindow
	return agent
}

func choiceOf(agent wire.Agent) wire.Choice {
	return wire.Choice{Model: agent.Model, Effort: agent.Effort, ContextWindow: agent.ContextWindow}
}

// setChoice also makes the choice that of new conversations.
func (c *chat) setChoice(edit func(wire.Choice) wire.Choice, news string) tea.Cmd {
	var choice wire.Choice
	return c.outbox.add(job{to: c.conv, work: func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		if choice = edit(choiceOf(agent)); choice.Model == "" {
			return agent, errNoModel
		}
		if err := c.Client.SetDefaultChoice(ctx, choice); err != nil {
			return agent, err
		}
		return c.withChoice(ctx, agent, choice)
	}, done: func(err error) tea.Cmd {
		if err == nil {
			c.next.Agent = choosing(c.next.Agent, choice)
		}
		return c.notice.report(news, err)
	}})
}

// setModel goes back to the default effort, since each model has levels of its own.
func (c *chat) setModel(id string) tea.Cmd {
	return c.setChoice(func(wire.Choice) wire.Choice {
		return wire.Choice{Model: id, Effort: wire.DefaultEffort}
	}, "The model is now "+id+".")
}

func (c *chat) chooseModel(name string) tea.Cmd {
	provider, _, _ := strings.Cut(c.conv.agent.Model, "/")
	switch {
	case strings.Contains(name, "/") || name != "" && provider == "":
		return c.setModel(name)
	case name != "":
		return c.setModel(provider + "/" + name)
	}
	return c.pickModel("", "")
}

// pickModel offers one provider's models, or with "" everyone's.
func (c *chat) pickModel(provider, note string) tea.Cmd {
	prefix := strings.TrimPrefix(provider+"/", "/")
	picker := widget.NewPicker("Model")
	picker.Note = note + "Asking for the list of models…"
	picker.Other = func(typed string) widget.Option {
		id := prefix + strings.TrimPrefix(typed, prefix)
		return widget.Option{Label: plain.Line(id), Note: "as typed", Choose: func() tea.Cmd { return c.chooseModel(id) }}
	}
	c.layers.show(picker)
	return widget.Do(func() (wire.ModelList, error) { return c.Client.Models(c.ctx) }, func(list wire.ModelList, err error) tea.Cmd {
		var options []widget.Option
		current := 0
		for _, model := range list.Models {
			if model.ID == c.conv.agent.Model {
				current = len(options)
			}
			if strings.HasPrefix(model.ID, prefix) {
				options = append(options, widget.Option{Row: modelRow(model), Choose: func() tea.Cmd { return c.setModel(model.ID) }})
			}
		}
		if err != nil {
			list.Problems = append(list.Problems, err.Error())
		}
		picker.Note = plain.Text(strings.Join(append(list.Problems, note+"A model that is not listed can be typed."), "\n"))
		picker.Offer(options, current)
		return nil
	})
}

func modelRow(model wire.Model) widget.Row {
	if model.Name == modelName(model.ID) {
		model.Name = ""
	}
	return widget.Row{Label: plain.Line(model.ID), Note: plain.Line(model.Name)}
}

func (c *chat) setEffort(effort string) tea.Cmd {
	return c.setChoice(func(choice wire.Choice) wire.Choice {
		choice.Effort = effort
		return choice
	}, "The effort is now "+effort+".")
}

func (c *chat) chooseEffort(effort string) tea.Cmd {
	if effort != "" {
		return c.setEffort(effort)
	}
	option := func(effort string) widget.Option {
		return widget.Option{Label: plain.Line(effort), Choose: func() tea.Cmd { return c.setEffort(effort) }}
	}
	picker := widget.NewPicker("Effort")
	picker.Note, picker.Other = "Asking for the model's levels…", option
	c.layers.show(picker)
	return widget.Do(func() (wire.ModelList, error) { return c.Client.Models(c.ctx) }, func(list wire.ModelList, err error) tea.Cmd {
		options := []widget.Option{option(wire.DefaultEffort)}
		if i := slices.IndexFunc(list.Models, func(m wire.Model) bool { return m.ID == c.conv.agent.Model }); i >= 0 {
			for _, effort := range list.Models[i].Efforts {
				if effort != wire.DefaultEffort {
					options = append(options, option(effort))
				}
			}
		}
		picker.Note = "A level that is not listed can be typed."
		picker.Offer(options, slices.IndexFunc(options, func(o widget.Option) bool { return o.Label == c.conv.agent.Effort }))
		return c.notice.fail(err)
	})
}

func modes() []wire.Mode {
	return []wire.Mode{wire.ApproveAsk, wire.ApproveAuto, wire.ApprovePlan, wire.ApproveAll}
}

func describeMode(mode wire.Mode) string {
	switch mode {
	case wire.ApproveAsk:
		return "asks before every edit and command"
	case wire.ApprovePlan:
		return "reads and searches, and changes nothing"
	case wire.ApproveAll:
		return "never asks, and has no sandbox"
	}
	return "edits the project and runs commands in a sandbox"
}

// setMode works out the mode from the one before, which may itself be on its way.
func (c *chat) setMode(next func(wire.Mode) wire.Mode) tea.Cmd {
	var mode wire.Mode
	return c.outbox.add(job{to: c.conv, work: func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		mode = next(cmp.Or(agent.Approve, wire.ApproveAuto))
		return c.withMode(ctx, agent, mode)
	}, done: func(err error) tea.Cmd {
		return c.notice.report(fmt.Sprintf("Mode %s: %s.", mode, describeMode(mode)), err)
	}})
}

func (c *chat) chooseMode(name string) tea.Cmd {
	if mode := wire.Mode(name); mode != "" {
		if err := mode.Validate(); err != nil {
			return c.notice.fail(err)
		}
		return c.setMode(func(wire.Mode) wire.Mode { return mode })
	}
	var options []widget.Option
	for _, mode := range modes() {
		row := widget.Row{Label: string(mode), Note: describeMode(mode)}
		options = append(options, widget.Option{Row: row, Choose: func() tea.Cmd { return c.chooseMode(string(mode)) }})
	}
	picker := widget.NewPicker("Approvals")
	picker.Offer(options, slices.Index(modes(), cmp.Or(c.conv.agent.Approve, wire.ApproveAuto)))
	c.layers.show(picker)
	return nil
}

// cycleMode never reaches "all", which must be asked for by name.
func (c *chat) cycleMode() tea.Cmd {
	return c.setMode(func(mode wire.Mode) wire.Mode {
		switch mode {
		case wire.ApproveAsk:
			return wire.ApproveAuto
		case wire.ApproveAuto:
			return wire.ApprovePlan
		}
		return wire.ApproveAsk
	})
}

// togglePlan goes back to the mode that was left, or to the careful one if that is not known.
func (c *chat) togglePlan() tea.Cmd {
	before := c.conv.beforePlan
	return c.setMode(func(mode wire.Mode) wire.Mode {
		if mode == wire.ApprovePlan {
			return cmp.Or(before, wire.ApproveAsk)
		}
		return wire.ApprovePlan
	})
}

// adoptDefault gives a screen with no model the service's own, in case the user picks none.
func (c *chat) adoptDefault() tea.Cmd {
	if c.next.Model != "" {
		return nil
	}
	var choice wire.Choice
	return c.outbox.add(job{to: c.conv, work: func(ctx context.Context, agent wire.Agent) (_ wire.Agent, err error) {
		if choice, err = c.Client.DefaultChoice(ctx); agent.Model == "" {
			agent = choosing(agent, choice)
		}
		return agent, err
	}, done: func(err error) tea.Cmd {
		c.next.Agent = choosing(c.next.Agent, choice)
		return c.notice.fail(err)
	}})
}

func (c *chat) login() tea.Cmd {
	if c.Login == nil {
		return c.notice.fail(errors.New("providers are set up where the server runs, with `staple login`"))
	}
	screen := &setup{ctx: c.ctx, login: c.Login, history: func() tea.Cmd { return c.history("") }}
	screen.saved = func(provider, where string) tea.Cmd {
		c.layers.close(screen)
		return tea.Batch(c.adoptDefault(), c.pickModel(provider, "Saved in "+plain.Line(where)+".\n"))
	}
	c.layers.show(screen)
	return nil
}
