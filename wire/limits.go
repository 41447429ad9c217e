// Package wire holds the types, limits and validation of Staple's HTTP
// protocol. Both ends share it, so each rule is written once.
//
// It checks a request's shape and sizes. Whether a file's bytes are what they
// claim to be is for package encode to say.
package wire

// The media types that a model is shown. Any other file is staged.
const (
	PNG  = "image/png"
	JPEG = "image/jpeg"
	WebP = "image/webp"
	PDF  = "application/pdf"
	Text = "text/plain"
)

// Byte limits are decimal and count decoded bytes.
const (
	MaxFiles       = 10
	MaxTotalBytes  = 3_000_000 // of one message's native and inline files
	MaxImageBytes  = 1_500_000
	MaxPDFBytes    = 3_000_000
	MaxTextBytes   = 100_000
	MaxUploadBytes = 100_000_000 // of one staged file
)

// String limits count UTF-16 code units after trimming; see Length and Trim.
const (
	MaxWords    = 16_000
	MaxFileName = 255
	MaxTitle    = 80
	maxKey      = 128
	maxName     = 200 // of a plan, a model, an effort or a media type
	maxReason   = 1000
	maxPath     = 4096
)

// Body caps leave room for MaxTotalBytes in base64 beside the longest words,
// names and key in JSON's widest escape.
const (
	MaxStartBody = 4_116_676
	MaxSendBody  = 4_113_604
	MaxPlanBody  = 8192
	MaxPatchBody = 4096
)

// MaxPageRows is the most messages that one Page holds.
const MaxPageRows = 200

// MaxBytes is the size limit of one file of this type, or 0 for a type that
// no model is shown.
func MaxBytes(mediaType string) int {
	switch mediaType {
	case PNG, JPEG, WebP:
		return MaxImageBytes
	case PDF:
		return MaxPDFBytes
	case Text:
		return MaxTextBytes
	}
	return 0
}

// IsImage reports whether mediaType is one of the image types that a model is shown.
func IsImage(mediaType string) bool {
	return mediaType == PNG || mediaType == JPEG || mediaType == WebP
}

// A Route is how a file reaches the model.
type Route string

// The routes.
const (
	Native Route = "native" // as an image or a document
	Inline Route = "inline" // as text in a fence
	Staged Route = "staged" // as a path, to open with tools
)
