//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
	"uuid"

	"github.com/staple/staple/client"
	"github.com/staple/staple/wire"
)

const (
	serveAddress = "127.0.0.1:7878" // the namespace is ours, so the port is free
	serveToken   = "a-token-that-never-leaves-the-namespace"
)

// serve starts `staple serve` on a history and waits until it listens.
func serve(h *history) *client.Client {
	cmd := h.command("serve", "--listen", serveAddress, "--root", h.home)
	cmd.Env = append(cmd.Env, "STAPLE_TOKEN="+serveToken)
	check(cmd.Start())
	for start := time.Now(); time.Since(start) < patience; time.Sleep(time.Millisecond) {
		if connection, err := net.Dial("tcp", serveAddress); err == nil {
			connection.Close()
			break
		}
	}
	return must(client.New("http://"+serveAddress, serveToken, client.Options{}))
}

// httpRows call `staple serve` through the Go client.
func httpRows(b *bench) {
	small := b.httpTimes(b.smallHistory())
	for i, large := range b.httpTimes(b.largeHistory()) {
		b.feature("HTTP", large.size, timing{smallSize, small[i].ms}, timing{largeSize, large.ms})
	}

	h := b.newHistory(shape{turns: 1})
	ctx, c, quick := context.Background(), serve(h), 3*b.runs
	project, shot, sent := must(c.Project(ctx, h.project)).ID, b.fitted().Attachment(), 0
	turn := func(screenshots int) float64 {
		return timed(quick, func() {
			start := wire.Start{IdempotencyKey: uuid.NewV4().String(), Task: new("Hello")}
			for range screenshots {
				file := shot
				file.Data, sent = numbered(shot.Data, sent), sent+1
				start.Attachments = append(start.Attachments, file)
			}
			for _, err := range c.Follow(ctx, must(c.Start(ctx, project, start)).ID, "") {
				check(err)
			}
		})
	}
	b.feature("HTTP", "start a conversation and follow its turn", timing{"words", turn(0)}, timing{"five screenshots", turn(5)})
	upload := func(size int) float64 {
		data := make([]byte, size)
		return timed(b.runs, func() {
			copy(data, b.question())
			must(c.Upload(ctx, bytes.NewReader(data)))
		})
	}
	b.feature("HTTP", "upload a file", timing{"1 KB", upload(1000)}, timing{"100 MB", upload(100e6)})
	b.feature("HTTP", "a turn on the AI SDK route", timing{"a word", timed(quick, chatTurn)}, timing{"a 400 KB answer", timed(b.runs, func() {
		b.model.expect(b.markdown(400_000), 400_000)
		chatTurn()
	})})
}

// httpTimes names each timing by what was timed.
func (b *bench) httpTimes(h *history) (times []timing) {
	defer endChildren()
	var c *client.Client
	ctx, quick := context.Background(), 3*b.runs
	add := func(what string, n int, f func()) { times = append(times, timing{what, timed(n, f)}) }
	add("`staple serve` until it listens", 1, func() { c = serve(h) })
	add("list 60 conversations", quick, func() { must(c.Search(ctx, client.Query{Limit: 60})) })
	add("search", quick, func() { must(c.Search(ctx, client.Query{Words: b.words[200], Limit: 60})) })
	add("read the newest page", quick, func() { must(c.Newest(ctx, h.id, 0, 12)) })
	add("read a whole conversation", 1, func() { must(c.Messages(ctx, h.id)) })
	add("list the gallery", quick, func() { must(c.Images(ctx, "", 0)) })
	add("rename", quick, func() { must(c.Patch(ctx, h.id, wire.AgentPatch{Title: new(b.sentence(3))})) })
	add("fork", 1, func() { must(c.Fork(ctx, h.id, "")) })
	return times
}

func chatTurn() {
	body := fmt.Sprintf(`{"id":%q,"trigger":"submit-message","messages":[{"id":"m","role":"user","parts":[{"type":"text","text":"Hello"}]}]}`, uuid.NewV4().String())
	request := must(http.NewRequest(http.MethodPost, "http://"+serveAddress+"/api/chat", bytes.NewBufferString(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + serveToken}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	if reply := must(io.ReadAll(response.Body)); !bytes.Contains(reply, []byte("text-delta")) {
		panic(fmt.Sprintf("the chat route answered %.200s", reply))
	}
}
