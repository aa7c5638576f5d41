package diff

import (
	"regexp"
	"strings"
)

// Hidden stands in for a secret.
const Hidden = "(sensitive)"

const secretWords = `password|passwd|passphrase|pwd|secret|authorization|credentials?|cookie|token|(?:api|access|secret|private|client|signing|subscription)[-_]?key`

var (
	secretName = regexp.MustCompile(`(?i)password|passphrase|secret|(?:` + secretWords + `)"?$`)
	// Each keeps its first group, and hides the rest of its match up to its second, if it has one.
	secretsInText = []*regexp.Regexp{
		regexp.MustCompile(`(://[^\s:/@]*:)\S*(@)`),
		regexp.MustCompile(`(://)[^\s:/@]+(@)`),
		regexp.MustCompile(`(?i)((?:` + secretWords + `|[?&]key|[?&]sig)=)(?:'[^']*'|"[^"]*"|[^\s&;]+)`),
		regexp.MustCompile(`(?i)((?:` + secretWords + `)"\s*:\s*")(?:\\.|[^"\\])+`),
		regexp.MustCompile(`(?i)(<[\w:.-]*(?:` + secretWords + `)(?:\s[^<>]*)?>)[^<]+`),
	}
)

// isSecretName reports whether what has this name is a credential. Where that is
// guarded, as in a connection, any key is one; elsewhere keys are those of tables and state.
func isSecretName(name string, guarded bool) bool {
	name = strings.ToLower(name)
	return secretName.MatchString(name) || guarded && strings.HasSuffix(name, "key") && name != "host_key"
}

// Redact returns text without the credentials typed in it, or Hidden if its name is a credential's.
func Redact(name, text string) string {
	if text != "" && isSecretName(name, false) {
		return Hidden
	}
	if !strings.ContainsAny(text, "@=:<") {
		return text
	}
	for _, pattern := range secretsInText {
		text = pattern.ReplaceAllString(text, "${1}"+Hidden+"${2}")
	}
	return text
}
