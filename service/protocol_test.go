package service_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"uuid"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func TestBadMessagesAreRefusedWithTheirCause(t *testing.T) {
	r := newRig(t)
	id := r.start("")
	file := func(name, mediaType string, data []byte) wire.Attachment {
		return wire.Attachment{Name: name, MediaType: mediaType, Data: data}
	}
	body := func(words string, files ...wire.Attachment) []byte {
		return wire.Marshal(wire.Send{Text: words, ClientKey: "k", Attachments: files})
	}
	png, pdf := sample.PNG(8, 8), sample.PDF("a")
	full := file("full.png", wire.PNG, sample.PadPNG(png, wire.MaxImageBytes))
	over := make([]byte, wire.MaxImageBytes+1)
	for name, c := range map[string]struct {
		body  []byte
		cause string
	}{
		"unknown type":      {body("a", file("a.gif", "image/gif", sample.GIF(1))), `a.gif: type "image/gif" is not accepted`},
		"contradicted type": {body("a", file("a.png", wire.PNG, sample.JPEG(8, 8))), "a.png: "},
		"cut-off image":     {body("a", file("a.png", wire.PNG, png[:len(png)-20])), "a.png: "},
		"encrypted PDF":     {body("a", file("a.pdf", wire.PDF, sample.EncryptedPDF())), "encrypted"},
		"not UTF-8":         {body("a", text("a.txt", "caf\xe9")), "UTF-8"},
		"NUL":               {body("a", text("a.txt", "a\x00b")), "a.txt: "},
		"not bare base64":   {bytes.Replace(body("a", text("a.txt", "abc")), []byte("YWJj"), []byte("data:text/plain;base64,YWJj"), 1), "bare base64"},
		"no name":           {body("a", text(" ", "abc")), "file 1: name is missing"},
		"name of two lines": {body("a", text("a\nb", "abc")), "one line"},
		"PNG too large":     {body("a", file("a.png", wire.PNG, over)), "a.png: 1500001 bytes is over the limit of 1500000"},
		"JPEG too large":    {body("a", file("a.jpg", wire.JPEG, over)), "a.jpg: 1500001 bytes"},
		"WebP too large":    {body("a", file("a.webp", wire.WebP, over)), "a.webp: 1500001 bytes"},
		"PDF too large":     {body("a", file("a.pdf", wire.PDF, sample.PadPDF(pdf, wire.MaxPDFBytes+1))), "a.pdf: 3000001 bytes"},
		"text too large":    {body("a", text("a.txt", strings.Repeat("a", wire.MaxTextBytes+1))), "a.txt: 100001 bytes"},
		"eleven files":      {body("a", slices.Repeat([]wire.Attachment{text("a", "a")}, 11)...), "11 files"},
		"over the total":    {body("a", full, full, text("last.txt", "a")), "last.txt takes the message's files to 3000001 bytes"},
		"no words":          {body(" ", text("a", "a")), "needs words"},
		"unknown upload":    {body("a", wire.Attachment{Name: "a.log", MediaType: wire.Text, Upload: strings.Repeat("0", 64)}), "a.log: there is no such upload"},
	} {
		status, answer := r.do(http.MethodPost, "/api/agents/"+id+"/messages", token, c.body)
		var refusal wire.Error
		ok(t, wire.Unmarshal(answer, &refusal))
		if status != http.StatusBadRequest || refusal.Word != wire.InvalidRequest || !strings.Contains(refusal.Detail, c.cause) {
			t.Errorf("%s: got %d %s, want the cause %q", name, status, answer, c.cause)
		}
	}
	_, err := r.Start(t.Context(), r.project.ID, wire.Start{IdempotencyKey: "k", Attachments: []wire.Attachment{text("a", "a")}})
	if !wire.Is(err, wire.InvalidRequest) || !strings.Contains(err.Error(), "need a task") {
		t.Errorf("files with no task: got %v", err)
	}
	if left := r.finish(id); len(left) > 0 || len(holding(t, r.data, full.Data)) > 0 {
		t.Errorf("a refusal left something behind: %s", script(left))
	}
}

func TestTheLargestMessageIsAccepted(t *testing.T) {
	r := newRig(t)
	widest := func(n int) string { return strings.Repeat(`\u0001`, n) }
	var files []string
	for i := range wire.MaxFiles {
		size := wire.MaxTotalBytes/wire.MaxFiles + 1 // the size that base64 pads most
		if i == 0 {
			size -= wire.MaxFiles
		}
		data := base64.StdEncoding.EncodeToString(sample.PadPDF(sample.PDF("a"), size))
		files = append(files, fmt.Sprintf(`{"name":"%s","mediaType":"application/pdf","data":"%s"}`, widest(wire.MaxFileName), data))
	}
	rest := fmt.Sprintf(`"%s","attachments":[%s]}`, widest(wire.MaxWords), strings.Join(files, ","))
	for path, start := range map[string]string{
		"/api/agents/" + r.start("") + "/messages": `{"clientKey":"` + widest(128) + `","text":`,
		"/api/plans/" + r.project.ID + "/agents":   `{"idempotencyKey":"` + widest(128) + `","task":`,
	} {
		if status, answer := r.do(http.MethodPost, path, token, []byte(start+rest)); status/100 != 2 {
			t.Errorf("%s: got %d %.200s", path, status, answer)
		}
	}
}

func TestChecksComeInTheProtocolsOrder(t *testing.T) {
	r := newRig(t)
	agent, unknown := "/api/agents/"+r.start(""), "/api/agents/"+uuid.NewV4().String()
	huge := bytes.Repeat([]byte(" "), wire.MaxPatchBody+1)
	for _, c := range []struct {
		method, path, token string
		body                []byte
		want                wire.Word
	}{
		{http.MethodPut, "/api/agents/x/messages?after=x", "", nil, wire.MethodNotAllowed},
		{http.MethodGet, "/api/agents/x/messages?after=-1:0", "", nil, wire.InvalidRequest},
		{http.MethodGet, "/api/agents/x/messages", "", nil, wire.NotFound},
		{http.MethodGet, unknown + "/messages", "", nil, wire.InvalidToken},
		{http.MethodGet, "/api/plans", "wrong", nil, wire.InvalidToken},
		{http.MethodPatch, unknown, token, huge, wire.NotFound},
		{http.MethodPatch, agent, token, huge, wire.RequestTooLarge},
		{http.MethodPost, "/api/plans/" + uuid.NewV4().String() + "/agents", token, []byte(`{}`), wire.InvalidRequest},
		{http.MethodGet, "/api/nothing", token, nil, wire.NotFound},
	} {
		if status, answer := r.do(c.method, c.path, c.token, c.body); status != c.want.Status() || !bytes.HasPrefix(answer, []byte(`{"error":"`+c.want)) {
			t.Errorf("%s %s: got %d %s, want %s", c.method, c.path, status, answer, c.want)
		}
	}
	if status, _ := r.do(http.MethodGet, "/api/agents/"+strings.ToUpper(filepath.Base(agent))+"/messages", token, nil); status != http.StatusOK {
		t.Errorf("an id in upper case: got %d", status)
	}
}

func TestARepeatedKeyChangesNothing(t *testing.T) {
	r := newRig(t)
	path, start := "/api/plans/"+r.project.ID+"/agents", []byte(`{"idempotencyKey":"k","task":"one"}`)
	first, _ := r.do(http.MethodPost, path, token, start)
	again, body := r.do(http.MethodPost, path, token, start)
	if first != http.StatusCreated || again != http.StatusOK {
		t.Fatalf("got %d and %d", first, again)
	}
	var answer wire.AgentAnswer
	ok(t, wire.Unmarshal(body, &answer))
	r.finish(answer.Agent.ID)
	errs := make(chan error)
	for range 8 {
		go func() {
			_, err := r.Send(t.Context(), answer.Agent.ID, wire.Send{Text: "two", ClientKey: "k"})
			errs <- err
		}()
	}
	for range 8 {
		ok(t, <-errs)
	}
	r.wantScript(r.finish(answer.Agent.ID), "user: one | assistant: OK. | user: two | assistant: OK.")
}

func TestFilesAreStoredOnceAndReadAsDataURLsOrReferences(t *testing.T) {
	r := newRig(t)
	image := wire.Attachment{Name: "shot.png", MediaType: wire.PNG, Data: sample.PNG(40, 30)}
	id := r.start("look", image, text("a.go", "package a\r\n"))
	r.finish(id)
	r.send(id, "again", image)
	byReference := r.finish(id)[0].Files()[0]
	if got := must(r.Fetch(t.Context(), byReference))(t); !bytes.Equal(got, image.Data) || byReference.Width != 40 || strings.HasPrefix(byReference.URL, "data:") {
		t.Errorf("by reference: got %+v", byReference)
	}
	files := r.page("/api/agents/" + id + "/messages").Messages[0].Files()
	if files[0].URL != wire.DataURL(wire.PNG, image.Data) || files[1].URL != wire.DataURL(wire.Text, []byte("package a\r\n")) {
		t.Errorf("by default: got %+v", files)
	}
	if copies := holding(t, filepath.Join(r.data, "store"), image.Data); r.place.Blobs == "" && len(copies) != 1 {
		t.Errorf("the image is stored in %q", copies)
	}
}

func TestALostOrDamagedBlobCostsOnlyItself(t *testing.T) {
	r := newRig(t)
	lost, damaged := text("lost.txt", "the lost one"), text("damaged.txt", "the damaged one")
	id := r.start("look", lost, damaged)
	files := r.finish(id)[0].Files()
	blobs := r.place.OpenBlobs(t)
	spooled := must(blobs.Spool())(t)
	defer spooled.Close()
	must(spooled.WriteString("the damaged 0ne"))(t)
	ok(t, blobs.Remove(t.Context(), path.Base(files[0].URL)))
	ok(t, blobs.Keep(t.Context(), path.Base(files[1].URL), spooled))
	r = r.second()
	for i, cause := range []string{"missing", "damaged"} {
		if _, err := r.Fetch(t.Context(), files[i]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		if file := r.page("/api/agents/" + id + "/messages").Messages[0].Files()[i]; file.URL != "" || file.Filename == "" {
			t.Errorf("got %+v, want only a name", file)
		}
	}
	r.send(id, "hello", damaged)
	r.wantScript(r.finish(id), "user: look | assistant: OK. | user: hello | assistant: OK.")
	if got := must(r.Fetch(t.Context(), files[1]))(t); !bytes.Equal(got, damaged.Data) {
		t.Errorf("attaching it again left %q", got)
	}
}

func TestARemoteClientNamesNothingOutsideTheRoot(t *testing.T) {
	r := newRig(t)
	outside := t.TempDir()
	ok(t, os.Symlink(outside, filepath.Join(r.root, "link")))
	for _, directory := range []string{outside, "..", "link", filepath.Join(r.root, "shop", "..", ".."), "missing"} {
		body := wire.Marshal(wire.NewPlan{Name: "n", Directory: directory})
		if status, answer := r.do(http.MethodPost, "/api/plans", token, body); status != http.StatusBadRequest {
			t.Errorf("%s: got %d %s", directory, status, answer)
		}
	}
	laptop := must(r.Project(t.Context(), filepath.Join(outside, "blog")))(t)
	if again := must(r.Project(t.Context(), filepath.Join(outside, "blog")))(t); again.ID != laptop.ID || filepath.Dir(laptop.Directory) != filepath.Dir(r.project.Directory) {
		t.Errorf("got %+v and then %+v, want one project under the root", laptop, again)
	}
	if folder := filepath.Base(laptop.Directory); !strings.HasPrefix(folder, "blog-") {
		t.Errorf("the folder %q is not named after its project", folder)
	}
}

func TestArchivedThingsTakeNoMessages(t *testing.T) {
	r := newRig(t)
	id, other := r.start(""), r.start("")
	must(r.Patch(t.Context(), id, wire.AgentPatch{Archived: new(true)}))(t)
	if _, err := r.Send(t.Context(), id, wire.Send{Text: "a", ClientKey: "k"}); !wire.Is(err, wire.NotFound) {
		t.Errorf("an archived conversation: got %v", err)
	}
	if _, list := r.do(http.MethodGet, "/api/plans/"+r.project.ID+"/agents", token, nil); bytes.Contains(list, []byte(id)) || !bytes.Contains(list, []byte(other)) {
		t.Errorf("the list is %s", list)
	}
	if status, answer := r.do(http.MethodPatch, "/api/plans/"+r.project.ID, token, []byte(`{"archived":true}`)); status != http.StatusOK {
		t.Fatalf("got %d %s", status, answer)
	}
	if _, err := r.Send(t.Context(), other, wire.Send{Text: "a", ClientKey: "k"}); !wire.Is(err, wire.PlanArchived) {
		t.Errorf("an archived project: got %v", err)
	}
}

func TestALargeFileIsStagedAndNotPrompted(t *testing.T) {
	r := newRig(t)
	log := bytes.Repeat([]byte("a line of the log\n"), 50_000)
	upload := must(r.Upload(t.Context(), bytes.NewReader(log)))(t)
	id := r.start("grep it", wire.Attachment{Name: "app.log", MediaType: wire.Text, Upload: upload.ID, Reason: "too long"})
	file := r.finish(id)[0].Files()[0]
	if file.Route != wire.Staged || file.Reason != "too long" || !bytes.Equal(must(r.Fetch(t.Context(), file))(t), log) {
		t.Errorf("got %+v", file)
	}
	staged := holding(t, filepath.Join(r.data, "sessions"), log)
	if prompt := r.model.Last().Text(); len(staged) != 1 || !strings.Contains(prompt, staged[0]) || strings.Contains(prompt, "a line of the log") {
		t.Fatalf("staged at %q, with the prompt %.500q", staged, prompt)
	}
	ok(t, os.RemoveAll(filepath.Join(r.data, "sessions")))
	r.send(id, "again")
	if r.finish(id); !slices.Equal(holding(t, filepath.Join(r.data, "sessions"), log), staged) {
		t.Error("the file was not staged again once its folder had gone")
	}
}
