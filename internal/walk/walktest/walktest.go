// Package walktest makes the large tree that benchmarks share.
package walktest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Large makes 100,000 files like source code, 300 MB in 5,000 folders, with a
// .gitignore of the usual length. One file in a thousand holds "NeedleHandler".
func Large(tb testing.TB) string {
	const folders, perFolder = 5000, 20
	root := tb.TempDir()
	write := func(name string, content []byte) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	ignore := []byte("*.py[cod]\n*~\n.#*\n")
	for i := range 25 {
		ignore = fmt.Appendf(ignore, "*.ext%d\nbuild%[1]d/\n/out/%[1]d\n**/cache%[1]d/*.tmp\n", i)
	}
	write(".gitignore", ignore)

	random := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("request Handler value err context buffer Node index result config New Close string length user Error parse next")
	word := func() string { return words[random.IntN(len(words))] }
	for i := range folders * perFolder {
		var text []byte
		for size := 500 + random.IntN(5000); len(text) < size; {
			text = fmt.Appendf(text, "func %s%s(%s int) {\n\tif %s := %s.%s(%d); err != nil {\n\t\treturn\n\t}\n}\n",
				word(), word(), word(), word(), word(), word(), random.IntN(100))
		}
		if i%1000 == 500 {
			text = append(text, "func NeedleHandler() {} // 2031-04-05\n"...)
		}
		folder := i / perFolder
		write(fmt.Sprintf("area%d/part%d/unit%d/file%d.go", folder/250, folder/10%25, folder%10, i%perFolder), text)
	}
	return root
}
