package connect

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	got := split("amqp://u:a,b@one/v, amqps://two,amqp://three")
	if want := []string{"amqp://u:a,b@one/v", "amqps://two", "amqp://three"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNoURLMeansTheEmbeddedBroker(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".weir")
	b, err := Open("", dir, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if _, err := os.Stat(filepath.Join(dir, "queues.db")); err != nil {
		t.Error(err)
	}
}

func TestAnotherSchemeIsRefused(t *testing.T) {
	if b, err := Open("kafka://host", t.TempDir(), nil, nil); b != nil || err == nil {
		t.Errorf("got %v, %v", b, err)
	}
}
