package pick

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindRanksNamesBeforePathsBeforeScatteredLetters(t *testing.T) {
	index := newIndex([]string{"cart/x.go", "c/a/r/t.go", "src/deep/down/Cart.go", "mycart.go", "other.go", "док/Корзина.md"})
	for query, want := range map[string]string{
		"CART": "src/deep/down/Cart.go mycart.go cart/x.go c/a/r/t.go",
		"крз":  "док/Корзина.md",
		"":     "other.go cart/x.go mycart.go c/a/r/t.go",
		"zzz":  "",
	} {
		var got []string
		for _, match := range index.Find(query, 4) {
			got = append(got, match.Str)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func BenchmarkFindAmong100000(b *testing.B) {
	paths := make([]string, 100_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("packages/service-%d/src/components/widget_%d_test.tsx", i%300, i)
	}
	index := newIndex(paths)
	for _, query := range []string{"w", "widget_9999", "srvcmp77tst", "nothing"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				index.Find(query, 6)
			}
		})
	}
}
