package service

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

var errNoModel = &wire.Error{Word: wire.InvalidRequest, Detail: "no model is set up; `staple login` adds a provider, and --model picks one of those that `staple models` lists"}

// A knownModel keeps what a model has learnt about its endpoint between turns.
type knownModel struct {
	model.Model
	provider model.Provider
}

// model finds the provider of "provider/name". The name is used as given.
func (s *Service) model(id string) (model.Model, error) {
	providers, err := s.cfg.Providers()
	if err != nil {
		return nil, err
	}
	prefix, name, _ := strings.Cut(id, "/")
	if name == "" {
		return nil, wire.Invalid("%q is not a model; write PROVIDER/NAME, as `staple models` lists them", id)
	}
	i := slices.IndexFunc(providers, func(p model.Provider) bool { return p.Name == prefix })
	if i < 0 {
		return nil, wire.Invalid("the provider %q is not set up; run `staple login`", prefix)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !reflect.DeepEqual(s.models[id].provider, providers[i]) {
		s.models[id] = knownModel{providers[i].Model(name), providers[i]}
	}
	return s.models[id].Model, nil
}

// defaultChoice has no Model when nothing is set up.
func (s *Service) defaultChoice(ctx context.Context, account string) (wire.Choice, error) {
	stored, err := s.store.Choice(ctx, account)
	if err != nil {
		return wire.Choice{}, err
	}
	if s.cfg.Model != "" && s.cfg.Model != stored.Model {
		return wire.Choice{Model: s.cfg.Model, Effort: wire.DefaultEffort}, nil
	}
	if _, err := s.model(stored.Model); err == nil {
		return stored, nil
	}
	providers, err := s.cfg.Providers()
	for _, p := range providers {
		if name := p.DefaultModel(); name != "" {
			return wire.Choice{Model: p.Name + "/" + name, Effort: wire.DefaultEffort}, nil
		}
	}
	return wire.Choice{}, err
}

// choose returns the asked Choice or the default, if its provider is set up.
func (s *Service) choose(ctx context.Context, account string, asked wire.Choice) (choice wire.Choice, err error) {
	if choice = asked; choice.Model == "" {
		if choice, err = s.defaultChoice(ctx, account); err != nil || choice.Model == "" {
			return choice, cmp.Or[error](err, errNoModel)
		}
	}
	_, err = s.model(choice.Model)
	return choice, err
}

func (s *Service) preferences(c *call) (wire.Preferences, error) {
	choice, err := s.defaultChoice(c.ctx, c.account)
	return wire.Preferences{CodingAgent: choice}, err
}

func (s *Service) setPreferences(c *call, p *wire.Preferences) (wire.Preferences, error) {
	if _, err := s.model(p.CodingAgent.Model); err != nil {
		return *p, err
	}
	return *p, s.store.SetChoice(c.ctx, c.account, p.CodingAgent)
}

func (s *Service) listModels(c *call) (list wire.ModelList, err error) {
	providers, err := s.cfg.Providers()
	models, errs := make([][]wire.Model, len(providers)), make([]error, len(providers))
	var asking sync.WaitGroup
	for i, p := range providers {
		asking.Go(func() { models[i], errs[i] = p.List(c.ctx) })
	}
	asking.Wait()
	for i, p := range providers {
		if list.Models = append(list.Models, models[i]...); errs[i] != nil {
			named := p.Name + ": "
			list.Problems = append(list.Problems, named+strings.TrimPrefix(explain(c.account, errs[i]).Error(), named))
		}
	}
	return list, err
}
