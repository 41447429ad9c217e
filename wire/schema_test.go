package wire_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/staple/staple/wire"
)

var update = flag.Bool("update", false, "rewrite the goldens")

// A change to a golden is a change to the protocol: review it as one.
func TestSchemasMatchTheirGoldens(t *testing.T) {
	for _, body := range []reflect.Type{
		reflect.TypeFor[wire.Start](), reflect.TypeFor[wire.Send](), reflect.TypeFor[wire.AgentPatch](),
		reflect.TypeFor[wire.NewPlan](), reflect.TypeFor[wire.PlanPatch](), reflect.TypeFor[wire.Answer](),
		reflect.TypeFor[wire.AgentAnswer](), reflect.TypeFor[wire.AgentList](), reflect.TypeFor[wire.PlanList](),
		reflect.TypeFor[wire.Page](), reflect.TypeFor[wire.ModelList](), reflect.TypeFor[wire.Preferences](),
		reflect.TypeFor[wire.FoundList](), reflect.TypeFor[wire.Error](),
	} {
		schema, err := wire.Schema(body)
		if err != nil {
			t.Fatal(err)
		}
		got, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join("testdata", body.Name()+".schema.json")
		if *update {
			if err := os.WriteFile(path, append(got, '\n'), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want), string(got)+"\n"); diff != "" {
			t.Errorf("%s is out of date; run `go test ./wire -update`:\n%s", path, diff)
		}
	}
}
