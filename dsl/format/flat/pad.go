package flat

import (
	"strings"
	"unicode/utf8"
)

// Pad fills text out to a width in characters, in front of it or after it. Zeros
// in front go after a sign. Longer text is returned as it is.
func Pad(text string, width int, fill string, inFront bool) string {
	padding := strings.Repeat(fill, max(0, width-utf8.RuneCountInString(text)))
	switch {
	case !inFront:
		return text + padding
	case fill == "0" && len(text) > 1 && (text[0] == '-' || text[0] == '+'):
		return text[:1] + padding + text[1:]
	}
	return padding + text
}

// FirstCharacters returns at most n characters from the start of text.
func FirstCharacters(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}
