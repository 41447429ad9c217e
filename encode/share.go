package encode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/staple/staple/wire"
)

// minImageShare is the room that documents must leave each image. A full
// message of images gets exactly this.
const minImageShare = wire.MaxTotalBytes / wire.MaxFiles

// FitAll is Fit of each input and then Share. Its error names every file that was refused.
func FitAll(ctx context.Context, ins []Input) ([]File, error) {
	if err := checkCount(len(ins)); err != nil {
		return nil, err
	}
	files := make([]File, len(ins))
	err := inParallel(ctx, len(ins), func(i int) (err error) {
		files[i], err = Fit(ctx, ins[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return Share(ctx, files)
}

// Share makes the results of Fit fit one message: it stages the documents
// that overflow the total, and fits the largest images again from their
// originals. It keeps the order and does not change its argument, so call it
// on Fit's results again when one of them is removed.
func Share(ctx context.Context, files []File) ([]File, error) {
	if err := checkCount(len(files)); err != nil {
		return nil, err
	}
	files = slices.Clone(files)
	var images []*File
	room, reserved := int64(wire.MaxTotalBytes), int64(0)
	for i, file := range files {
		if file.Route == wire.Native && wire.IsImage(file.MediaType) {
			images = append(images, &files[i])
			reserved += min(file.Bytes, minImageShare)
		}
	}
	for i, file := range files {
		switch {
		case file.Route == wire.Staged || wire.IsImage(file.MediaType):
		case file.Bytes > room-reserved:
			files[i] = file.staged("no room left in this message")
		default:
			room -= file.Bytes
		}
	}

	// An image under an equal share stays as it is, and leaves the rest to the others.
	slices.SortStableFunc(images, func(a, b *File) int { return cmp.Compare(a.Bytes, b.Bytes) })
	for len(images) > 0 && images[0].Bytes <= room/int64(len(images)) {
		room, images = room-images[0].Bytes, images[1:]
	}
	err := inParallel(ctx, len(images), func(i int) error {
		file, err := refit(ctx, *images[i], int(room)/len(images))
		if err != nil {
			return fmt.Errorf("%s: %w", images[i].Name, err)
		}
		*images[i] = file
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range files {
		files[i].again = nil
	}
	return files, nil
}

func refit(ctx context.Context, file File, budget int) (File, error) {
	if file.again != nil {
		return run(ctx, 0, func() (File, error) { return file.again.run(ctx, file, budget) })
	}
	src, err := file.Original.open()
	if err != nil {
		return File{}, err
	}
	defer src.Close()
	if src.Size() != file.OriginalBytes {
		return File{}, errors.New("the file has changed since it was attached; attach it again")
	}
	data, err := file.Original.load(src)
	if err != nil {
		return File{}, err
	}
	return fitImageWithin(ctx, file, data, budget)
}

func checkCount(n int) error {
	if n > wire.MaxFiles {
		return fmt.Errorf("%d files is over the limit of %d for one message; send the rest in another, or attach an archive", n, wire.MaxFiles)
	}
	return nil
}
