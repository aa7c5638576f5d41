package diag

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is a way of showing text on a terminal.
type Style string

// The styles, as their ANSI parameters.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
)

// Colour says whether text is styled.
type Colour bool

// Paint returns text in a style, or as it is.
func (c Colour) Paint(style Style, text string) string {
	if !c || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Printable spells out whatever in text could command a terminal, or reorder
// what it shows. It keeps tabs and line ends, and leaves JSON meaning the same.
func Printable(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '\n', r == '\t', r == '\r' && strings.HasPrefix(text[i:], "\r\n"):
			b.WriteRune(r)
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)), r < ' ':
			fmt.Fprintf(&b, `\x%02x`, text[i])
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// OneLine is Printable for a cell of a table.
func OneLine(text string) string { return lineBreaks.Replace(Printable(text)) }
