package builtin

import (
	"slices"
	"testing"
)

func TestNamed(t *testing.T) {
	want := []string{"xml", "json", "jsonl", "csv", "flist", "text"}
	if !slices.Equal(Names(), want) {
		t.Errorf("the names are %q", Names())
	}
	for _, kind := range want {
		if f, ok := Named(kind); !ok || f.Kind() != kind {
			t.Errorf("%s is %v", kind, f)
		}
	}
	if _, ok := Named("fixed"); ok {
		t.Error("fixed has no defaults, and needs a declaration")
	}
}
