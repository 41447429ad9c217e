package model

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"slices"
)

// A body is a request's JSON, cut where files go. They are turned into base64
// only as they are sent, so that a hundred images cost no memory and the
// upload starts at once.
//
//	{"url":"data:image/png;base64,      "},{"url":"data:…,      "}]}
//	└───────────── json ─────────┘└file┘└───── json ─────┘└file┘└json┘
type body []piece

type piece struct{ json, file []byte }

// An inline is a JSON string of a prefix and then a file in base64.
type inline struct {
	prefix string
	data   []byte
}

func dataURL(file Block) inline { return inline{"data:" + file.MediaType + ";base64,", file.Data} }

func newBody[T any](request T) (body, error) {
	var cuts []int64
	var b body
	cut := json.MarshalToFunc(func(enc *jsontext.Encoder, f inline) error {
		err := enc.WriteToken(jsontext.String(f.prefix))
		cuts, b = append(cuts, enc.OutputOffset()-1), append(b, piece{file: f.data})
		return err
	})
	text, err := json.Marshal(request, json.WithMarshalers(cut), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, err
	}
	var from int64
	for i, to := range cuts {
		b[i].json, from = text[from:to], to
	}
	return append(b, piece{json: text[from:]}), nil
}

func (b body) size() (n int64) {
	for _, p := range b {
		n += int64(len(p.json) + base64.StdEncoding.EncodedLen(len(p.file)))
	}
	return n
}

func (b body) open() io.ReadCloser { return io.NopCloser(&bodyReader{left: slices.Clone(b)}) }

// encodeChunk is a multiple of 3, so that only a file's end is padded, and
// fills the 32 KiB that net/http copies at a time.
const encodeChunk = 24 << 10

type bodyReader struct {
	left           body
	ready, encoded []byte
}

func (r *bodyReader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if len(r.left) == 0 {
			return 0, io.EOF
		}
		switch next := &r.left[0]; {
		case len(next.json) > 0:
			r.ready, next.json = next.json, nil
		case len(next.file) > 0:
			n := min(len(next.file), encodeChunk)
			r.encoded = base64.StdEncoding.AppendEncode(r.encoded[:0], next.file[:n])
			r.ready, next.file = r.encoded, next.file[n:]
		default:
			r.left = r.left[1:]
		}
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

// A content is a message's parts or, where it has none, its plain text.
type content[P any] struct {
	text  string
	parts []P
}

func (c content[P]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if c.parts == nil {
		return enc.WriteToken(jsontext.String(c.text))
	}
	return json.MarshalEncode(enc, c.parts)
}

// contentOf gives blocks as parts, except that lone text stays a plain string.
func contentOf[P any](blocks []Block, part func(Block) P) content[P] {
	if len(blocks) == 1 && blocks[0].Kind == Text {
		return content[P]{text: blocks[0].Text}
	}
	var c content[P]
	for _, b := range blocks {
		c.parts = append(c.parts, part(b))
	}
	return c
}
