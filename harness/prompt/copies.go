package prompt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/staple/staple/wire"
)

// memoryBytes holds the images of a long conversation. Past it they are read
// from disk again, which costs little beside sending them.
const memoryBytes = 16 << 20

// Copies keeps the copies of files that are made for models, in memory and in
// a folder, so that nothing is decoded twice. The folder may be deleted at any
// time. Copies is safe for concurrent use, by several processes too.
type Copies struct {
	dir    string
	mu     sync.Mutex
	recent *simplelru.LRU[copyKey, *modelCopy]
	bytes  int
}

type copyKey struct{ source, variant string }

// NewCopies keeps copies under dir, in a folder for each source file. It
// touches nothing until there is one to keep.
func NewCopies(dir string) *Copies {
	c := &Copies{dir: dir}
	c.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ copyKey, made *modelCopy) { c.bytes -= made.size() })
	return c
}

// Remove deletes every copy of the file with this URL.
func (c *Copies) Remove(url string) error {
	source := sourceKey(Ref(url))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range c.recent.Keys() {
		if key.source == source {
			c.recent.Remove(key)
		}
	}
	return os.RemoveAll(filepath.Join(c.dir, source))
}

// Ref is the short name by which notes refer to the file at url: the URL
// itself, unless that holds the whole file.
func Ref(url string) string {
	if strings.HasPrefix(url, "data:") {
		return "inline:" + digest([]byte(url))
	}
	return url
}

// sourceKey names the folder of a file's copies: for a stored file, its SHA-256.
func sourceKey(ref string) string {
	if hash, ok := wire.FileHash(ref); ok {
		return hash
	}
	return digest([]byte(ref))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (c *Copies) path(key copyKey) string { return filepath.Join(c.dir, key.source, key.variant) }

// get returns a copy, or nil. One that is Unchanged may come without its bytes.
func (c *Copies) get(key copyKey) *modelCopy {
	c.mu.Lock()
	made, ok := c.recent.Get(key)
	c.mu.Unlock()
	if ok {
		return made
	}
	stored, _ := os.ReadFile(c.path(key)) // a missing or damaged copy is made again
	header, body, _ := bytes.Cut(stored, []byte("\n"))
	made = &modelCopy{}
	if wire.Unmarshal(header, made) != nil || !made.fill(body) {
		return nil
	}
	return made
}

func (c *Copies) remember(key copyKey, made *modelCopy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent.Contains(key) {
		return
	}
	c.recent.Add(key, made)
	for c.bytes += made.size(); c.bytes > memoryBytes; {
		c.recent.RemoveOldest()
	}
}

// store writes a line of JSON and then the pieces. It need not be atomic or
// succeed: get takes only a file that is whole.
func (c *Copies) store(key copyKey, made *modelCopy) {
	var body []byte
	if !made.Unchanged {
		for _, p := range made.Pieces {
			body = append(body, p.data...)
		}
	}
	made.Sum = checksum(body)
	if os.MkdirAll(filepath.Dir(c.path(key)), 0o700) == nil {
		_ = os.WriteFile(c.path(key), append(append(wire.Marshal(made), '\n'), body...), 0o600)
	}
}
