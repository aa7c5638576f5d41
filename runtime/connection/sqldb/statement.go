package sqldb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// MaxBinds is how many binds a statement may hold: what SQLite, the strictest, allows.
const MaxBinds = 32766

// Statement is SQL with named binds, such as :account. It suits any dialect, since
// a database's URL may be a secret that is unknown at load.
type Statement struct {
	text     string // up to the last token that is not a semicolon
	names    []string
	uses     []use
	question bool // it holds a ?, an operator in PostgreSQL and a bind elsewhere
}

// use is one place of a bind.
type use struct{ start, end, name int }

// SyntaxError is a mistake in the text of a statement.
type SyntaxError struct {
	Offset  int // in bytes
	Line    int // from 1
	Problem string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d of the statement: %s", e.Line, e.Problem)
}

// transactionControl is a statement that would leave a session in a state that
// its next user does not expect. The BEGIN of a PL/SQL block is not one.
var transactionControl = regexp.MustCompile(
	`(?i)^((commit|rollback|savepoint|release|end|abort|start)\b|begin\s*(;|$|\s(transaction|work|deferred|immediate|exclusive|isolation)\b))`)

// Parse finds the binds of a statement. Its error is a *SyntaxError.
func Parse(text string) (*Statement, error) {
	s := new(Statement)
	positions := map[string]int{}
	for at := 0; at < len(text); {
		kind, size, problem := scan(text[at:], at > 0 && isWordByte(text[at-1]))
		if kind == bindToken && len(s.uses) == MaxBinds {
			problem = fmt.Sprintf("there are more than %d binds", MaxBinds)
		}
		if kind != blankToken && s.text == "" && transactionControl.MatchString(text[at:]) {
			problem = "weir begins and ends transactions itself"
		}
		if problem != "" {
			return nil, &SyntaxError{at, 1 + strings.Count(text[:at], "\n"), problem}
		}
		if kind == bindToken {
			name := text[at+1 : at+size]
			if _, seen := positions[name]; !seen {
				positions[name] = len(s.names)
				s.names = append(s.names, name)
			}
			s.uses = append(s.uses, use{at, at + size, positions[name]})
		}
		s.question = s.question || text[at] == '?'
		if at += size; kind != blankToken {
			s.text = text[:at]
		}
	}
	if s.text == "" {
		return nil, &SyntaxError{0, 1, "there is no SQL"}
	}
	return s, nil
}

// Binds returns the names of the binds, each once, in the order of first use.
func (s *Statement) Binds() []string { return slices.Clone(s.names) }

// Text is the statement without a final semicolon or comment.
func (s *Statement) Text() string { return s.text }

// rewrite puts a database's own placeholder at each use of a bind. Both the place
// and the name are counted from 1.
func (s *Statement) rewrite(placeholder func(place, name int) string) string {
	var out strings.Builder
	at := 0
	for i, u := range s.uses {
		out.WriteString(s.text[at:u.start])
		out.WriteString(placeholder(i+1, u.name+1))
		at = u.end
	}
	out.WriteString(s.text[at:])
	return out.String()
}

// arguments appends the value of each bind: null, text, a plain number, a bool or a time.
func (s *Statement) arguments(values []value.Value, binds *value.Object) ([]value.Value, error) {
	for _, name := range s.names {
		v, ok := binds.Lookup(name)
		if !ok {
			return nil, value.Errorf(value.MissingValue, "the bind :%s has no value", name)
		}
		v, err := value.Scalar(v)
		if err != nil {
			return nil, err
		}
		switch v.(type) {
		case nil, value.Text, value.Number, value.Bool, value.Time:
			values = append(values, v)
		default:
			return nil, value.Errorf(value.WrongType, "the bind :%s takes one value, but this is %s", name, v.TypeName())
		}
	}
	return values, nil
}

type tokenKind uint8

const (
	sqlToken   tokenKind = iota
	blankToken           // spaces, comments and semicolons
	bindToken
)

var dollarQuote = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)

// scan measures the token that text begins with. A colon straight after a word
// is an array slice, as in a[1:n].
func scan(text string, afterWord bool) (kind tokenKind, size int, problem string) {
	first, second := text[0], byte(0)
	if len(text) > 1 {
		second = text[1]
	}
	switch {
	case strings.IndexByte(" \t\r\n;", first) >= 0:
		return blankToken, 1, ""
	case first == '-' && second == '-':
		line, _, _ := strings.Cut(text, "\n")
		return blankToken, len(line), ""
	case first == '/' && second == '*':
		body, _, closed := strings.Cut(text[2:], "*/")
		if !closed || strings.Contains(body, "/*") {
			return 0, 0, "a comment is not closed before the end, or before the next /*"
		}
		return blankToken, len(body) + 4, ""
	case first == '\'' || first == '"' || first == '`':
		return quoted(text, 1, text[:1]) // a doubled quote reads as two strings, to the same effect
	case first == ':' && second == ':':
		return sqlToken, 2, ""
	case (first == ':' && !afterWord || first == '$') && isDigit(second):
		return 0, 0, "binds have names, such as :id, and not numbers"
	case first == ':' && !afterWord && isNameByte(second):
		return bindToken, 1 + span(text[1:], isNameByte), ""
	case first == '$':
		if tag := dollarQuote.FindString(text); tag != "" {
			return quoted(text, len(tag), tag)
		}
	case isWordByte(first):
		return scanWord(text)
	}
	return sqlToken, 1, ""
}

// scanWord measures a word, or a string with a prefix that changes how it ends.
func scanWord(text string) (kind tokenKind, size int, problem string) {
	size = span(text, isWordByte)
	if size+1 >= len(text) || text[size] != '\'' {
		return sqlToken, size, ""
	}
	switch strings.ToLower(text[:size]) {
	case "q", "nq": // Oracle's q'[…]'
		closer := text[size+1 : size+2]
		if i := strings.Index("[({<", closer); i >= 0 {
			closer = "])}>"[i : i+1]
		}
		return quoted(text, size+2, closer+"'")
	case "e": // PostgreSQL's E'…\'…'
		for i := size + 1; i < len(text); i++ {
			if text[i] == '\\' || strings.HasPrefix(text[i:], "''") {
				i++
			} else if text[i] == '\'' {
				return sqlToken, i + 1, ""
			}
		}
		return 0, 0, unclosedQuote
	}
	return sqlToken, size, ""
}

const unclosedQuote = "a quote is not closed"

func quoted(text string, opener int, closer string) (kind tokenKind, size int, problem string) {
	length := strings.Index(text[opener:], closer)
	if length < 0 {
		return 0, 0, unclosedQuote
	}
	return sqlToken, opener + length + len(closer), ""
}

func span(text string, within func(byte) bool) (n int) {
	for n < len(text) && within(text[n]) {
		n++
	}
	return n
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isNameByte(b byte) bool {
	return isDigit(b) || b == '_' || 'a' <= b|0x20 && b|0x20 <= 'z' || b >= 0x80
}

func isWordByte(b byte) bool { return isNameByte(b) || b == '$' }
