package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// OwnFolder is Staple's folder in a server's root, and never a project:
//
//	ROOT/shop                          a project of the Owner
//	ROOT/.staple/accounts/ada/shop     a project of the account ada
const OwnFolder = ".staple"

// folder holds an account's projects.
func (s *Service) folder(account string) string {
	root := cmp.Or(s.cfg.Root, s.path(projectsFolder))
	if account == Owner {
		return root
	}
	return filepath.Join(root, OwnFolder, "accounts", account)
}

// mayWorkIn reports whether an account may have dir, in which no link is left,
// as a project. Confined projects must not nest: the tools of the outer one
// could swap the inner one for a link to anywhere.
func (s *Service) mayWorkIn(account, dir string, confined bool) bool {
	if s.cfg.Root == "" {
		return true
	}
	root, err := filepath.EvalSymlinks(s.folder(account))
	rel, relErr := filepath.Rel(root, dir)
	if err != nil || relErr != nil || !filepath.IsLocal(rel) {
		return false
	}
	return !confined || rel != "." && rel == filepath.Base(rel) && rel[0] != '.'
}

// confined reports whether this is a server that has, or once had, an account
// beside the Owner. From then on every account's tools are confined.
func (s *Service) confined(ctx context.Context) (bool, error) {
	if s.cfg.Root != "" && !s.several.Load() {
		tokens, err := s.store.Tokens(ctx)
		if err != nil {
			return false, err
		}
		s.noticeAccounts(tokens)
	}
	return s.several.Load(), nil
}

// noticeAccounts, at the first sight of a second account, ends whatever was
// started unconfined. Turns carry on, confined.
func (s *Service) noticeAccounts(tokens []store.Token) {
	if s.several.Load() || !slices.ContainsFunc(tokens, func(t store.Token) bool { return t.Account != Owner }) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.several.Swap(true) {
		return
	}
	for _, r := range s.runs {
		r.cancel(errConfined)
	}
	if err := s.closeHosts(); err != nil {
		s.logFault("background commands could not be ended", err)
	}
	s.log.Info("the server has several accounts, so tools are confined")
}

// closeHosts needs s.mu.
func (s *Service) closeHosts() (err error) {
	for _, host := range s.hosts {
		err = errors.Join(err, host.Close())
	}
	clear(s.hosts)
	return err
}

// harness returns the conversation's harness, with no Model yet.
func (s *Service) harness(ctx context.Context, c store.Conversation) (*harness.Harness, error) {
	host, err := s.host(ctx, c)
	if err != nil {
		return nil, err
	}
	if host.Confined {
		if dir, err := filepath.EvalSymlinks(host.Project); err != nil || dir != host.Project || !s.mayWorkIn(c.Account, dir, true) {
			return nil, wire.Invalid("on a server with several accounts, a project must be a folder directly in the account's own, and not a link")
		}
	}
	h := &harness.Harness{Host: host, Files: conversationFiles{s.store, c.Account, c.ID}, Copies: s.copiesOf(c.Account)}
	if c.Account == Owner { // they run unconfined, with the Owner's keys
		h.Tools = s.cfg.Tools
	}
	return h, nil
}

// host returns where the files and commands of the conversation's project live.
func (s *Service) host(ctx context.Context, c store.Conversation) (*harness.Local, error) {
	plan, err := s.store.Plan(ctx, c.Account, c.PlanID)
	if err == nil {
		_, err = s.confined(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts[plan.ID] == nil {
		host := &harness.Local{
			Project:  plan.Directory,
			Sessions: s.path(sessionsFolder),
			Rules:    s.path(rulesFolder, plan.ID),
			Hidden:   append([]string{s.path(copiesFolder), s.path(locksFolder), s.path(rulesFolder)}, s.cfg.Hidden...),
			Secrets:  s.cfg.Secrets,
			Confined: s.several.Load(),
		}
		if host.Confined {
			host.Hidden = append(host.Hidden, s.cfg.Root, s.cfg.Data)
		}
		s.hosts[plan.ID] = host
	}
	return s.hosts[plan.ID], nil
}

// copiesOf is each account's own. From a shared cache, a quick answer would
// tell one account that another has the same file.
func (s *Service) copiesOf(account string) *prompt.Copies {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.copies[account] == nil {
		s.copies[account] = prompt.NewCopies(s.path(copiesFolder, account))
	}
	return s.copies[account]
}

// accounts lists every account that may have stored something.
func (s *Service) accounts(ctx context.Context) ([]string, error) {
	tokens, err := s.store.Tokens(ctx)
	names := map[string]bool{Owner: true}
	for _, token := range tokens {
		names[token.Account] = true
	}
	return slices.Collect(maps.Keys(names)), err
}
