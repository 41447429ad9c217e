package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"image"
	"image/png"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/staple/staple/encode/internal/pngrows"
	"github.com/staple/staple/encode/internal/resample"
)

func openPNG(s *Source) error {
	if mended := pngrows.Mend(s.data); mended != nil {
		s.data, s.Mended = mended, true
	}
	if _, err := s.measure(png.DecodeConfig); err != nil {
		return err
	}
	left := maxMetadata
	inflate := func(packed []byte) []byte {
		r, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil
		}
		data, _ := io.ReadAll(io.LimitReader(r, int64(left))) // damaged metadata gives what it can
		left = max(0, left-len(data)-maxMetadata/256)
		return data
	}
	// Damage is left for decoding to report, so that a file's start is enough to describe it.
	_ = pngrows.Chunks(s.data, func(chunk pngrows.Chunk) {
		keyword, rest, _ := bytes.Cut(chunk.Body, []byte{0})
		switch {
		case chunk.Kind == "eXIf":
			s.readEXIF(chunk.Body)
		case chunk.Kind == "cICP" && len(chunk.Body) > 0:
			s.colours.primaries = int(chunk.Body[0])
		case chunk.Kind == "acTL" && len(chunk.Body) >= 4:
			s.Animated, s.Frames = true, int(binary.BigEndian.Uint32(chunk.Body))
		case len(rest) < 2 || left == 0:
		case chunk.Kind == "iCCP":
			s.colours.profile = inflate(rest[1:])
		case chunk.Kind == "tEXt", chunk.Kind == "iTXt" && rest[0] == 0:
			s.readPNGText(string(keyword), rest)
		case chunk.Kind == "zTXt":
			s.readPNGText(string(keyword), inflate(rest[1:]))
		case chunk.Kind == "iTXt":
			fields := bytes.SplitN(rest[2:], []byte{0}, 3) // language, translated keyword, text
			s.readPNGText(string(keyword), inflate(fields[len(fields)-1]))
		}
	})
	if s.Animated {
		s.play = s.playAPNG
	} else if s.rows = pngrows.Open(s.data); s.rows == nil {
		s.decode = png.Decode
	}
	return nil
}

func (s *Source) readPNGText(keyword string, text []byte) {
	// ImageMagick's way: a line with the name, one with the length, and then lines of hexadecimal.
	raw := func() []byte {
		lines := bytes.SplitN(bytes.TrimLeft(text, "\n\x00"), []byte("\n"), 3)
		data, _ := hex.AppendDecode(nil, bytes.ReplaceAll(lines[len(lines)-1], []byte("\n"), nil))
		return data
	}
	switch keyword {
	case "XML:com.adobe.xmp":
		s.readXMP(text)
	case "Raw profile type xmp":
		s.readXMP(raw())
	case "Raw profile type exif", "Raw profile type APP1":
		s.readEXIF(raw())
	case "exif:GPSLatitude":
		s.Located = true
	}
}

func scalePNG(ctx context.Context, rows *pngrows.Image, size image.Point) (image.Image, error) {
	img := image.NewNRGBA(image.Rectangle{Max: size})
	return img, rows.Rows(ctx, resample.NewScaler(img, rows.Width, rows.Height, rows.HasAlpha).Push)
}

// playAPNG makes each frame a PNG of its own, so that only one is in memory at a time.
func (s *Source) playAPNG(see func(*image.NRGBA) error) error {
	type part struct {
		control []byte
		pixels  [][]byte
	}
	var parts []part
	var header, palette []byte
	err := pngrows.Chunks(s.data, func(chunk pngrows.Chunk) {
		switch chunk.Kind {
		case "IHDR":
			header = chunk.Body
		case "PLTE", "tRNS":
			palette = pngrows.AppendChunk(palette, chunk)
		case "fcTL":
			parts = append(parts, part{control: chunk.Body})
		case "fdAT":
			chunk.Body = chunk.Body[4:] // after its sequence number
			fallthrough
		case "IDAT":
			if len(parts) > 0 { // an image before the first frame is only a stand-in
				parts[len(parts)-1].pixels = append(parts[len(parts)-1].pixels, chunk.Body)
			}
		}
	})
	if err != nil {
		return err
	}
	if len(parts) != s.Frames || len(palette) > 2048 { // a palette and its alphas take half of that
		return errors.New("its frames do not match its header")
	}
	stage := newStage(s.stored, see)
	for _, part := range parts {
		field := func(at int) int { return int(binary.BigEndian.Uint32(part.control[at:])) }
		place := image.Rect(0, 0, field(4), field(8)).Add(image.Pt(field(12), field(16)))
		if !place.In(stage.canvas.Rect) {
			return errors.New("a frame lies outside the picture")
		}
		file := pngrows.AppendChunk([]byte(pngrows.Signature), pngrows.Chunk{Kind: "IHDR", Body: slices.Concat(part.control[4:12], header[8:])})
		file = pngrows.AppendChunk(append(file, palette...), pngrows.Chunk{Kind: "IDAT", Body: slices.Concat(part.pixels...)})
		img, err := png.Decode(bytes.NewReader(pngrows.AppendChunk(file, pngrows.Chunk{Kind: "IEND"})))
		if err != nil {
			return err
		}
		if err := stage.show(frame{img: img, place: place, after: disposal(part.control[24]), blend: part.control[25] == 1}); err != nil {
			return err
		}
	}
	return nil
}
