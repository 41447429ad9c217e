package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

func TestSpecsAreFixedAndValid(t *testing.T) {
	var names []string
	other := newBench(t, func(w *tools.Workspace) { w.Confined = true }).set.Tools()
	for i, tool := range newBench(t).set.Tools() {
		spec := tool.Spec()
		if names = append(names, spec.Name); !json.Valid(spec.Schema) || spec.Description != other[i].Spec().Description {
			t.Errorf("%s: %s", spec.Name, spec.Schema)
		}
	}
	if !slices.Equal(names, []string{"read", "write", "edit", "search", "shell"}) {
		t.Error(names)
	}
}

func TestTheApprovalTable(t *testing.T) {
	for _, confined := range []bool{false, true} {
		b := newBench(t, func(w *tools.Workspace) { w.Confined = confined })
		b.put("a", "a")
		b.put(filepath.Join(b.Session, "a"), "a")
		for link, target := range map[string]string{"out": b.home, "dangling": "../new.txt", "store": "../staple", "alias": "a"} {
			b.must(os.Symlink(target, b.path(link)))
		}
		for _, c := range []struct {
			tool, path     string
			want, confined string // in ask, auto, the default, all and plan
		}{
			{"read", "a", "run run run run run", ""},
			{"write", "a", "ask run run run no", ""},
			{"write", "alias", "ask run run run no", ""},
			{"write", ".git/hooks/pre-commit", "ask ask ask run no", ""},
			{"write", "sub/.GIT/config", "ask ask ask run no", ""},
			{"write", "bare/HEAD", "ask ask ask run no", ""},
			{"write", filepath.Join(b.Session, "a"), "run run run run run", ""},
			{"read", "../notes.txt", "ask ask ask run ask", "no no no no no"},
			{"read", "out/.netrc", "ask ask ask run ask", "no no no no no"},
			{"search", "..", "ask ask ask run ask", "no no no no no"},
			{"write", "../project-2/a", "ask ask ask run no", "no no no no no"},
			{"write", "dangling", "ask ask ask run no", "no no no no no"},
			{"read", "store/keys", "no no no no no", ""},
			{"read", filepath.Join(b.Session, "../../two/session/note"), "no no no no no", ""},
			{"write", b.Rules, "no no no no no", ""},
			{"search", b.Private, "no no no no no", ""},
			{"read", "/proc/1/environ", "no no no no no", ""},
		} {
			var got []string
			for _, b.mode = range []wire.Mode{wire.ApproveAsk, wire.ApproveAuto, "", wire.ApproveAll, wire.ApprovePlan} {
				switch review, err := b.tool(c.tool).Review(context.Background(), b.call(input{Path: c.path})); {
				case err != nil:
					got = append(got, "no")
				case review.Ask != nil:
					got = append(got, "ask")
				default:
					got = append(got, "run")
				}
			}
			if confined && c.confined != "" {
				c.want = c.confined
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("confined %v, %s %s: %v, want %s", confined, c.tool, c.path, got, c.want)
			}
		}
	}
}

func TestAnApprovalCoversOnlyWhatWasAsked(t *testing.T) {
	b := newBench(t)
	b.mode = wire.ApproveAsk
	b.put("a", "old\n")
	b.must(os.Symlink("a", b.path("link")))
	in := input{Path: "link", Content: "new\n"}
	ask := b.asks("write", in)
	b.contains(ask.Diff, "-old\n+new\n")
	var again *tools.Ask
	if _, err := b.tool("write").Run(context.Background(), b.call(in)); !errors.As(err, &again) {
		t.Errorf("with no approval: %v", err)
	}
	b.put("a", "the user's\n")
	if _, err := b.approve("write", in, ask, false); !errors.As(err, &again) {
		t.Errorf("with another diff: %v", err)
	}
	_, err := b.approve("write", in, *again, false)
	b.must(err)
	b.equal(b.get("a"), "new\n")

	b.must(errors.Join(os.Remove(b.path("link")), os.Symlink("../notes.txt", b.path("link"))))
	if _, err := b.approve("write", in, ask, false); !errors.As(err, &again) || !again.Outside {
		t.Errorf("with another target: %v", err)
	}
	b.asks("edit", input{Path: "link", Old: "plain  notes"}) // a near miss would quote the file
	b.equal(b.get("link"), "plain notes\n")
}

func TestAProjectAtHomeDoesNotOpenItsDotFiles(t *testing.T) {
	b := newBench(t, func(w *tools.Workspace) { w.Project = os.Getenv("HOME") })
	b.asks("read", input{Path: ".ssh/id_ed25519"})
	b.asks("write", input{Path: ".bashrc"})
	b.contains(b.asks("shell", input{Command: "true"}).Reason, "home folder")
	b.run("write", input{Path: "notes.txt"})
}

func TestEnvironDropsSecrets(t *testing.T) {
	for name, kept := range map[string]bool{
		"ANTHROPIC_API_KEY": false, "OPENAI_API_KEY": false, "STAPLE_COMPAT_KEY": false, "STAPLE_HOME": false, "GITHUB_TOKEN": false,
		"AWS_SECRET_ACCESS_KEY": false, "PGPASSWORD": false, "npm_config__authToken": false, "CHOSEN": false,
		"GIT_AUTHOR_NAME": true, "SSH_AUTH_SOCK": true, "KEYTIMEOUT": true, "TOKENIZERS_PARALLELISM": true, "GIT_CONFIG_KEY_0": true,
	} {
		if t.Setenv(name, "value"); slices.Contains(tools.Environ([]string{"CHOSEN"}), name+"=value") != kept {
			t.Errorf("%s: kept should be %v", name, kept)
		}
	}
	t.Setenv("DATABASE_URL", "postgres://me:fake-password@db/app")
	if strings.Contains(strings.Join(tools.Environ(nil), " "), "fake-password") {
		t.Error("a password in a URL was kept")
	}
}
