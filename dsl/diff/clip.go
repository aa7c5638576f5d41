package diff

import "strings"

// Clip shortens two texts to about limit bytes each, and keeps the place where they first differ.
func Clip(old, next string, limit int) (string, string) {
	common := 0
	for common < min(len(old), len(next)) && old[common] == next[common] {
		common++
	}
	start := 0
	if max(len(old), len(next)) > limit && common > limit/2 {
		start = common - limit/4
	}
	clip := func(text string) string {
		end := min(start+limit, len(text))
		if start == 0 && end == len(text) {
			return text
		}
		kept := strings.ToValidUTF8(text[start:end], "")
		if start > 0 {
			kept = "…" + kept
		}
		if end < len(text) {
			kept += "…"
		}
		return kept
	}
	return clip(old), clip(next)
}
