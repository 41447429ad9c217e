package walk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// maxIgnoreBytes is far past any ignore file that a person wrote.
const maxIgnoreBytes = 1 << 20

// rules is one ignore file, and those that it overrides.
type rules struct {
	outer *rules
	above string // from the file's folder down to the root, for a file above it
	below string // from the root down to the file's folder, for a file under it

	// Rules are filed under the byte that a match must end in, so that a name
	// meets only a few of them.
	ending map[byte][]*rule
	open   []*rule // those that end in a wildcard
}

// A rule is one line. Its literal ends turn most names away before the glob runs.
type rule struct {
	line           int
	negated        bool
	anchored       bool // it is matched against the path, not just the name
	prefix, suffix string
	glob           *gitignore.Matcher
}

// inherited loads the rules that reach root from outside it.
func inherited(root string) *rules {
	top := Repository(root)
	if top == "" {
		return nil
	}
	var r *rules
	load := func(path, dir string) {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return
		}
		if file, err := os.Open(path); err == nil {
			above, _ := filepath.Rel(dir, root)
			r = r.with(file, strings.TrimPrefix(filepath.ToSlash(above)+"/", "./"), "")
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		load(filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"), top)
	}
	load(filepath.Join(top, ".git", "info", "exclude"), top)
	var parents []string
	for dir := root; dir != top; dir = filepath.Dir(dir) {
		parents = append(parents, filepath.Dir(dir))
	}
	for _, dir := range slices.Backward(parents) {
		load(filepath.Join(dir, ".gitignore"), dir)
	}
	return r
}

// with reads and closes file, and returns its rules laid over r.
func (r *rules) with(file io.ReadCloser, above, below string) *rules {
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxIgnoreBytes)) // like git, go on without what cannot be read
	inner := &rules{outer: r, above: above, below: below, ending: map[byte][]*rule{}}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\uFEFF"), "\n") {
		switch rule := parseRule(i, strings.TrimSuffix(line, "\r")); {
		case rule == nil:
		case rule.suffix == "":
			inner.open = append(inner.open, rule)
		default:
			last := rule.suffix[len(rule.suffix)-1]
			inner.ending[last] = append(inner.ending[last], rule)
		}
	}
	return inner
}

func parseRule(number int, line string) *rule {
	pattern, negated := strings.CutPrefix(line, "!")
	bare := strings.TrimSuffix(strings.TrimRight(pattern, " "), "/")
	if bare == "" || line[0] == '#' {
		return nil
	}
	r := &rule{line: number, negated: negated, anchored: strings.Contains(bare, "/"), glob: gitignore.New("")}
	// As a negation the pattern is matched against the path alone. Otherwise it
	// would also match by a parent folder, which the walk has already let in.
	r.glob.AddPatterns([]byte("!"+pattern), "")
	bare = strings.TrimPrefix(bare, "/")
	const special = `*?[]\ `
	r.prefix = bare[:strings.IndexAny(bare+"*", special)]
	r.suffix = bare[strings.LastIndexAny(bare, special+"/")+1:]
	return r
}

// match reports whether the entry called name in d is ignored: the innermost
// file that has a matching line decides, by the last such line.
func (r *rules) match(d *Dir, name string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		var last *rule
		path := ""
		for _, candidates := range [...][]*rule{r.ending[name[len(name)-1]], r.open} {
			for _, rule := range candidates {
				if last != nil && rule.line < last.line || !strings.HasSuffix(name, rule.suffix) {
					continue
				}
				subject := name
				if rule.anchored {
					if path == "" {
						path = r.above + d.Join(name)[len(r.below):]
					}
					subject = path
				}
				if strings.HasPrefix(subject, rule.prefix) && rule.matches(subject, isDir) {
					last = rule
				}
			}
		}
		if last != nil {
			return !last.negated
		}
	}
	return false
}

func (r *rule) matches(subject string, isDir bool) bool {
	if isDir {
		subject += "/"
	}
	return r.glob.MatchDetail(subject).Matched
}
