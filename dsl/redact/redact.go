// Package redact hides what looks like a credential, though nobody marked it as sensitive.
package redact

import (
	"regexp"
	"strings"
)

// Hidden stands in for a secret.
const Hidden = "(sensitive)"

const secretWords = `password|passwd|passphrase|pwd|secret|authorization|credentials?|cookie|token|(?:api|access|secret|private|client|signing|subscription)[-_]?key`

var (
	secretName = regexp.MustCompile(`(?i)password|passphrase|secret|(?:` + secretWords + `)"?$`)
	// guardedName is what else a header or a parameter that signs in may be called.
	guardedName = regexp.MustCompile(`key"?$|(?:^|[^a-z])(?:auth|pass|session|sig|signature)(?:[^a-z]|$)`)
	// Each keeps its first group, and hides the rest of its match up to its second, if it has one.
	secretsInText = []*regexp.Regexp{
		regexp.MustCompile(`(://[^\s:/@]*:)\S*(@)`),
		regexp.MustCompile(`(://)[^\s:/@]+(@)`),
		regexp.MustCompile(`(?i)((?:` + secretWords + `|[?&]key|[?&]sig)=)(?:'[^']*'|"[^"]*"|[^\s&;]+)`),
		regexp.MustCompile(`(?i)((?:` + secretWords + `)"\s*:\s*")(?:\\.|[^"\\])+`),
		regexp.MustCompile(`(?i)(<[\w:.-]*(?:` + secretWords + `)(?:\s[^<>]*)?>)[^<]+`),
	}
)

// IsSecretField reports whether what has this name is a credential. Where that is
// guarded, as in a connection, any key is one; elsewhere keys are those of tables and state.
func IsSecretField(name string, guarded bool) bool {
	name = strings.ToLower(name)
	return secretName.MatchString(name) || guarded && guardedName.MatchString(name) && name != "host_key"
}

// Text returns text without the credentials typed in it.
func Text(text string) string {
	if !strings.ContainsAny(text, "@=:<") {
		return text
	}
	for _, pattern := range secretsInText {
		text = pattern.ReplaceAllString(text, "${1}"+Hidden+"${2}")
	}
	return text
}

// secretsInSource each hide their first group, which holds no interpolation: a zero byte marks where one starts.
var secretsInSource = []*regexp.Regexp{
	regexp.MustCompile(`://[^\s:/@"]*:([^\s"\x00]*)@`),
	regexp.MustCompile(`(?i)"[^"]*(?:` + secretWords + `|[?&]key|[?&]sig)=([^\s&;"\x00]+)`),
	regexp.MustCompile(`(?i)(?:` + secretWords + `)"?\s*=\s*"((?:\\.|[^"\\\x00])+)"`),
}

// SourceLine stars out the credentials typed in a line of HCL, and keeps its length.
func SourceLine(line string) string {
	marked := strings.ReplaceAll(line, "${", "\x00{")
	for _, pattern := range secretsInSource {
		for _, at := range pattern.FindAllStringSubmatchIndex(marked, -1) {
			line = line[:at[2]] + strings.Repeat("*", at[3]-at[2]) + line[at[3]:]
		}
	}
	return line
}
