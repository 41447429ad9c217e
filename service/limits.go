package service

import (
	"crypto/sha256"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// Limits bound what one account may ask of a server. A zero field is no limit.
// The limit on stored bytes is the store's.
type Limits struct {
	Rate      int           // requests a second, on each node
	Turns     int           // running at once, on all nodes together
	BodyBytes int64         // of any request; each route also has its own limit
	BodyWait  time.Duration // for the next bytes of a body
}

const (
	// burstSeconds of the rate may come at once, as when a gallery opens.
	burstSeconds = 4
	// An address may send wrongBurst wrong tokens, and then one a second.
	wrongBurst = 20
	// remembered bounds the memory that strangers can make a node use.
	remembered = 10_000
)

// admitTurn refuses a turn that would be one too many for its account.
func (s *Service) admitTurn(tx *store.Tx) error {
	most := s.cfg.Limits.Turns
	if most == 0 {
		return nil
	}
	running, err := tx.OthersRunning()
	if err == nil && running >= most {
		return wire.Refuse(wire.QuotaExhausted, "this account is at its limit of running turns (%d); stop one, or wait for one to end", most)
	}
	return err
}

// A caller is a token, right or wrong, from an address.
type caller struct {
	network netip.Prefix
	token   [sha256.Size]byte
}

func newCaller(remote, token string) caller {
	address, _ := netip.ParseAddrPort(remote) // all that have none count as one
	ip := address.Addr().Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), 64)) // one machine has a whole /64
	return caller{network, sha256.Sum256([]byte(token))}
}

// rates counts requests by account, and wrong tokens by address. A token that
// has been right from an address stays welcome there, so that one guesser behind
// a proxy cannot lock out the rest.
type rates struct {
	perSecond int

	mu       sync.Mutex
	accounts map[string]*rate.Limiter
	guessers *simplelru.LRU[netip.Prefix, *rate.Limiter]
	welcome  *simplelru.LRU[caller, struct{}]
}

func newRates(perSecond int) *rates {
	r := &rates{perSecond: perSecond, accounts: map[string]*rate.Limiter{}}
	r.guessers, _ = simplelru.NewLRU[netip.Prefix, *rate.Limiter](remembered, nil) // it fails only for a size of zero
	r.welcome, _ = simplelru.NewLRU[caller, struct{}](remembered, nil)
	return r
}

func (r *rates) mayTry(c caller) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	left, guessed := r.guessers.Get(c.network)
	return r.perSecond == 0 || !guessed || left.Tokens() >= 1 || r.welcome.Contains(c)
}

func (r *rates) wrong(c caller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	left, guessed := r.guessers.Get(c.network)
	if !guessed {
		left = rate.NewLimiter(1, wrongBurst)
		r.guessers.Add(c.network, left)
	}
	left.Allow()
	r.welcome.Remove(c)
}

func (r *rates) right(c caller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.welcome.Add(c, struct{}{})
}

func (r *rates) allow(account string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.accounts[account] == nil {
		r.accounts[account] = rate.NewLimiter(rate.Limit(r.perSecond), r.perSecond*burstSeconds)
	}
	return r.perSecond == 0 || r.accounts[account].Allow()
}

// throttle is a refusal that passes by itself, as its header says.
func (c *call) throttle(detail string) error {
	c.w.Header().Set("Retry-After", "1")
	return &wire.Error{Word: wire.QuotaExhausted, Detail: detail}
}
