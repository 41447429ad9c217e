//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"uuid"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/transcript/export"
	"github.com/staple/staple/wire"
)

// packageRows call the Go packages in this process.
func packageRows(b *bench) {
	ctx := context.Background()
	// Each size is the argument of prepare, which returns what to time.
	both := func(what, unit string, small, large int, prepare func(size int) func()) {
		at := func(size int) timing {
			return timing{(&row{unit: unit}).show(float64(size)), timed(b.runs, prepare(size))}
		}
		b.feature("Go", what, at(small), at(large))
	}
	both("`encode.Fit`, a screenshot", "px wide", 2560, 7680, func(width int) func() {
		in := encode.Input{Name: "a.png", Data: sample.Screenshot(b.seed, width, width*9/16)}
		return func() { must(encode.Fit(ctx, in)) }
	})
	both("`encode.PDFText`", "pages", 2, 500, func(pages int) func() {
		data := sample.PDF(slices.Repeat([]string{b.sentence(8)}, pages)...)
		return func() { must(encode.PDFText(ctx, data)) }
	})

	messages := func(n, answerBytes int) []wire.Message {
		all, _ := b.conversation(shape{turns: n / 2, answerBytes: answerBytes}, nil)
		return all
	}
	both("`export.HTML`", "messages", 200, 2000, func(n int) func() {
		all := messages(n, 4000)
		return func() { check(export.HTML(io.Discard, "title", all, nil)) }
	})
	host := &harness.Local{Project: b.folder(), Sessions: b.folder()}
	defer host.Close()
	provider := model.Provider{Name: "anthropic", API: model.Anthropic, BaseURL: b.model.url, Key: "none"}
	library := &harness.Harness{Host: host, Model: provider.Model(modelName)}
	both("`harness.Stream`, a turn", "messages", 2, 2000, func(n int) func() {
		asked := messages(n, 200)[:n-1]
		return func() {
			reply := httptest.NewRecorder()
			library.Stream(ctx, harness.Request{SessionID: uuid.NewV4().String(), Messages: asked}).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/", nil))
			if !strings.Contains(reply.Body.String(), "Noted") {
				panic("the turn failed: " + reply.Body.String())
			}
		}
	})

	project := b.folder()
	set := b.toolsIn(project)
	defer set.Close()
	source := func(lines int) string {
		name := uuid.NewV4().String() + ".ts"
		check(os.WriteFile(filepath.Join(project, name), []byte(b.code(lines)+"\n// version 0\n"), 0o600))
		return name
	}
	both("the `read` tool, the end of a file", "lines", 200, 1_000_000, func(lines int) func() {
		input := fmt.Sprintf(`{"path":%q,"offset":-100}`, source(lines))
		return func() { use(set, "read", input) }
	})
	both("the `write` tool", "lines", 200, 20_000, func(lines int) func() {
		content := quote(b.code(lines))
		return func() { use(set, "write", fmt.Sprintf(`{"path":%q,"content":%s}`, uuid.NewV4().String(), content)) }
	})
	both("the `edit` tool", "lines", 200, 20_000, func(lines int) func() {
		name, version := source(lines), 0
		use(set, "read", fmt.Sprintf(`{"path":%q}`, name))
		return func() {
			use(set, "edit", fmt.Sprintf(`{"path":%q,"old":"version %d","new":"version %d"}`, name, version, version+1))
			version++
		}
	})
	both("the `shell` tool", "lines of output", 2, 1_000_000, func(lines int) func() {
		return func() { use(set, "shell", fmt.Sprintf(`{"command":"seq %d"}`, lines)) }
	})
}
