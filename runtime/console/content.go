package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
)

const (
	// MaxShownBody is how much of a body a page shows. A download has all of it.
	MaxShownBody = 64 << 10
	// MaxEditedBody is the largest body that is edited in the page. A larger one is replaced by a file.
	MaxEditedBody = 1 << 20

	maxIndent   = 20
	sourceLines = 10 // on each side of the one that failed
)

// excerpt is a body made fit to read. It is always text.
type excerpt struct {
	// Parts are joined by Mark, which is what the error is about.
	Parts                 []string
	Mark                  string
	Size                  int
	Cut, Indented, Binary bool
}

func excerptOf(body []byte, mark string) excerpt {
	e := excerpt{Mark: mark, Size: len(body), Cut: len(body) > MaxShownBody, Binary: !utf8.Valid(body)}
	text := unixLines(string(body[:min(len(body), MaxShownBody)]))
	if strings.Count(strings.TrimSpace(text), "\n") <= 1 {
		indented := indent(text)
		text, e.Indented = indented, indented != text
	}
	if e.Parts = []string{diag.Printable(text)}; mark != "" {
		e.Parts = splitAtWord(e.Parts[0], mark)
	}
	return e
}

// splitAtWord is strings.Split, except where word is only a part of a longer one.
func splitAtWord(text, word string) (parts []string) {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
	}
	start := 0
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return append(parts, text[start:])
		}
		at := from + i
		if from = at + len(word); !inWord(at-1) && !inWord(from) {
			parts, start = append(parts, text[start:at]), from
		}
	}
}

var emptyElement = regexp.MustCompile(`(?m)^(<[^/?!](?:[^<>]*[^<>/])?>)\n</`)

// indent breaks up JSON or XML that came on one line. It must cope with XML that is not well formed.
func indent(text string) string {
	var out bytes.Buffer
	if strings.Count(text, "[")+strings.Count(text, "{") < 1000 && json.Indent(&out, []byte(text), "", "  ") == nil {
		return out.String()
	}
	if out.Reset(); !strings.HasPrefix(text, "<") {
		return text
	}
	depth := 0
	for i, line := range strings.Split(emptyElement.ReplaceAllString(strings.ReplaceAll(text, "><", ">\n<"), "$1</"), "\n") {
		if strings.HasPrefix(line, "</") {
			depth = max(depth-1, 0)
		}
		if i > 0 {
			out.WriteString("\n" + strings.Repeat("  ", min(depth, maxIndent)))
		}
		out.WriteString(line)
		if len(line) > 2 && !strings.ContainsAny(line[1:2], "?!") && !strings.Contains(line, "</") && !strings.HasSuffix(line, "/>") {
			depth++
		}
	}
	return out.String()
}

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*["']([^"']*)`)

// isEditable reports whether a body survives a text area, byte for byte.
func isEditable(body []byte) bool {
	if declared := declaredEncoding.FindSubmatch(body); declared != nil && !bytes.EqualFold(declared[1], []byte("UTF-8")) {
		return false
	}
	returns, pairs := bytes.Count(body, []byte("\r")), bytes.Count(body, []byte("\r\n"))
	evenLines := returns == 0 || returns == pairs && pairs == bytes.Count(body, []byte("\n"))
	return len(body) <= MaxEditedBody && evenLines && utf8.Valid(body) && bytes.IndexByte(body, 0) < 0
}

// editedBody gives what was typed the line ends of the original.
func editedBody(original []byte, typed string) ([]byte, error) {
	if !isEditable(original) {
		return nil, errors.New("this message cannot be edited as text. Choose a file to send in its place")
	}
	if typed = unixLines(typed); bytes.Contains(original, []byte("\r\n")) {
		typed = strings.ReplaceAll(typed, "\n", "\r\n")
	}
	return append([]byte{}, typed...), nil
}

type sourceLine struct {
	Number int
	Text   string
	Failed bool
}

// sourceAt is the HCL around file:line. It stays within one block, and shows none
// of the kinds in which a site might have written a secret.
func sourceAt(plan *dsl.Plan, at string) (lines []sourceLine) {
	colon := strings.LastIndex(at, ":")
	failed, _ := strconv.Atoi(at[colon+1:])
	file := plan.Sources[at[:max(colon, 0)]]
	if file == nil {
		return nil
	}
	body, ok := file.Body.(*hclsyntax.Body)
	if !ok {
		return nil
	}
	texts := strings.Split(unixLines(string(file.Bytes)), "\n")
	for _, block := range body.Blocks {
		first, last := block.Range().Start.Line, min(block.Range().End.Line, len(texts))
		if failed < first || failed > last || slices.Contains([]string{"variable", "connection", "bundle"}, block.Type) {
			continue
		}
		for n := max(first, failed-sourceLines); n <= min(last, failed+sourceLines); n++ {
			lines = append(lines, sourceLine{n, texts[n-1], n == failed})
		}
	}
	return lines
}

// download is a file that a browser saves, and never shows.
type download struct {
	name string
	data []byte
}

func (d *download) serve(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.name}))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	_, _ = w.Write(d.data) // the browser has left
}
