package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// Auth reports whether a bearer token is the Owner's. Any other is looked for in the store.
type Auth func(token string) bool

// errToken never says whether a token was missing, unknown or revoked.
var errToken = &wire.Error{Word: wire.InvalidToken, Detail: "the server does not accept this token; set STAPLE_TOKEN to one that it does"}

// InProcess takes every caller for the Owner. It is for a handler that no
// network can reach.
func InProcess(string) bool { return true }

// OwnerToken accepts one token, unless it is empty.
func OwnerToken(want string) Auth {
	wanted := sha256.Sum256([]byte(want))
	return func(token string) bool {
		got := sha256.Sum256([]byte(token))
		return token != "" && subtle.ConstantTimeCompare(got[:], wanted[:]) == 1
	}
}

// authenticate finds the call's account.
func (s *Service) authenticate(c *call, isOwner Auth) error {
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	caller := newCaller(c.r.RemoteAddr, secret)
	if !s.rates.mayTry(caller) {
		return c.throttle("too many wrong tokens have come from this address; wait a moment")
	}
	if isOwner(secret) {
		c.account = Owner
	} else {
		token, err := s.store.Token(c.ctx, secret)
		if wire.Is(err, wire.NotFound) {
			s.rates.wrong(caller)
			return errToken
		} else if err != nil {
			return err
		}
		s.noticeAccounts([]store.Token{token})
		c.account, c.tokenID = token.Account, token.ID
		s.track(c)
	}
	s.rates.right(caller)
	if !s.rates.allow(c.account) {
		return c.throttle("this account is over its limit of requests a second; wait a moment")
	}
	return nil
}

// track lets checkTokens end the call, until untrack.
func (s *Service) track(c *call) {
	ctx, cancel := context.WithCancel(c.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	c.ctx, s.calls[c] = ctx, cancel
}

func (s *Service) untrack(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.calls[c]; cancel != nil {
		cancel()
		delete(s.calls, c)
	}
}

// checkTokens acts on what `staple token` has done, from whichever machine.
func (s *Service) checkTokens(ctx context.Context) error {
	tokens, err := s.store.Tokens(ctx)
	s.noticeAccounts(tokens)
	revoked := map[string]bool{}
	for _, token := range tokens {
		revoked[token.ID] = token.RevokedAt != 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for c, cancel := range s.calls {
		if revoked[c.tokenID] {
			cancel()
			// These end an upload or a download. A connection that has no deadlines has only the context.
			connection := http.NewResponseController(c.w)
			_, _ = connection.SetReadDeadline(time.Now()), connection.SetWriteDeadline(time.Now())
		}
	}
	return err
}
