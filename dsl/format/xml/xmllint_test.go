//go:build servers

package xml

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func mutate(random *rand.Rand, doc string) string {
	pieces := []string{"<", ">", "/", "&", ";", `"`, "'", "=", ":", " ", "-", "?", "!", "]]>", "x", "1", "\x01", "\xC3", "\uFFFE", "×", ` k=""`, "<a>", "</a>", ""}
	at := random.IntN(len(doc))
	return doc[:at] + pieces[random.IntN(len(pieces))] + doc[min(at+random.IntN(3), len(doc)):]
}

// xmllint reports a fault of namespaces without failing, so its words are read.
var complaint = regexp.MustCompile(`(?m)^(\d+)\.xml:\d+: (?:parser|namespace|I/O) error : (.*)`)

func TestAgreesWithXmllint(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var docs []string
	for seed := range 300 {
		doc := documents.Example(seed)
		docs = append(docs, doc)
		for range 10 {
			docs = append(docs, mutate(random, doc))
		}
	}
	args := []string{"--noout", "--nonet"}
	for i, doc := range docs {
		args = append(args, strconv.Itoa(i)+".xml")
		if err := os.WriteFile(filepath.Join(dir, args[len(args)-1]), []byte(doc), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "xmllint", args...)
	command.Dir = dir
	report, err := command.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		t.Fatalf("xmllint should run, and refuse some: %v", err)
	}
	refusals := map[string]string{}
	for _, match := range complaint.FindAllStringSubmatch(string(report), -1) {
		// Whether a namespace is a URI is no matter of well-formedness.
		if !strings.Contains(match[2], "is not a valid URI") {
			refusals[match[1]] = match[2]
		}
	}
	for i, doc := range docs {
		_, err := Format{}.Parse([]byte(doc))
		refusal, refused := refusals[strconv.Itoa(i)]
		// libxml2 lets a few slips in the XML declaration pass.
		lenient := !refused && err != nil && strings.HasPrefix(doc, "<?xml") && !declarationIsGood(doc)
		if refused != (err != nil) && !lenient {
			t.Errorf("%q\nweir: %v\nxmllint: %s", doc, err, refusal)
		}
	}
	t.Logf("xmllint refused %d of %d", len(refusals), len(docs))
}

func declarationIsGood(doc string) bool {
	_, err := detectCharset([]byte(doc))
	return err == nil
}
