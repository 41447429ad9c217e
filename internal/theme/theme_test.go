package theme_test

import (
	"image/color"
	"math"
	"testing"

	"charm.land/lipgloss/v2"

	"github.com/staple/staple/internal/theme"
)

// contrast is WCAG's ratio, from 1 to 21.
func contrast(a, b color.Color) float64 {
	luminance := func(c color.Color) float64 {
		linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
		r, g, b, _ := c.RGBA()
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestEveryColourCanBeReadOnItsBackground(t *testing.T) {
	for _, c := range []struct {
		theme theme.Background
		on    color.Color
		least float64
	}{{theme.Light, color.White, 4.5}, {theme.Dark, color.Black, 4.5}, {theme.Unknown, color.White, 3.5}, {theme.Unknown, color.Black, 3.5}} {
		th := theme.On(c.theme)
		for _, style := range []lipgloss.Style{th.Dim, th.Accent, th.Good, th.Warn, th.Bad, th.Code} {
			if got := contrast(style.GetForeground(), c.on); got < c.least {
				t.Errorf("colour %v on %v has a contrast of %.1f", style.GetForeground(), c.on, got)
			}
		}
	}
}
