package telemetry

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
)

// Limits on the log. Lines are alike if they have one level, message, flow and error.
const (
	LogPeriod = 30 * time.Second
	// MaxAlikeWarnings and MaxAlikeLines are how many alike lines a period may
	// have: of warnings and errors, and of the rest.
	MaxAlikeWarnings = 5
	MaxAlikeLines    = 100
	// maxSorts is how many sorts of line a flow may have in a period. Further ones count
	// as alike, since a log step can put an id in its message.
	maxSorts = 20
)

// Log is a logger that stays readable in a storm: past a limit it counts lines
// in place of writing them. At the level debug it writes them all.
type Log struct {
	*slog.Logger
	limiter *limiter
}

// NewLog writes lines of text, or of JSON.
func NewLog(w io.Writer, level slog.Level, asJSON bool) *Log {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: tidy}
	var handler slog.Handler = slog.NewTextHandler(w, options)
	if asJSON {
		handler = slog.NewJSONHandler(w, options)
	}
	l := &limiter{summaries: slog.New(handler), counts: map[sort]int{}, sorts: map[string]int{}}
	if level > slog.LevelDebug {
		handler = limited{Handler: handler, limiter: l}
	}
	return &Log{slog.New(handler), l}
}

// Flush ends the period, and tells of the lines that were left out.
func (l *Log) Flush() { l.limiter.flush() }

func tidy(_ []string, a slog.Attr) slog.Attr {
	switch {
	case a.Value.Kind() == slog.KindDuration: // JSON would have nanoseconds
		return slog.String(a.Key, a.Value.Duration().String())
	case a.Key == "id" || a.Key == "message_id":
		return slog.String(a.Key, clip(a.Value.String()))
	}
	return a
}

// sort is what alike lines share.
type sort struct {
	level                      slog.Level
	message, subject, code, at string
}

func (s *sort) note(a slog.Attr) bool {
	switch {
	case a.Key == "flow" || a.Key == "for":
		s.subject = a.Value.String()
	case a.Key == "error" && a.Value.Kind() == slog.KindGroup:
		for _, field := range a.Value.Group() {
			switch field.Key {
			case "code":
				s.code = field.Value.String()
			case "at":
				s.at = field.Value.String()
			}
		}
	}
	return true
}

func (s sort) limit() int {
	if s.level >= slog.LevelWarn {
		return MaxAlikeWarnings
	}
	return MaxAlikeLines
}

type limited struct {
	slog.Handler
	limiter *limiter
	sort    sort // as far as With has told
}

// Handle implements slog.Handler.
func (h limited) Handle(ctx context.Context, record slog.Record) error {
	h.sort.level, h.sort.message = record.Level, record.Message
	record.Attrs(h.sort.note)
	if !h.limiter.admit(h.sort) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

// WithAttrs implements slog.Handler.
func (h limited) WithAttrs(attributes []slog.Attr) slog.Handler {
	for _, a := range attributes {
		h.sort.note(a)
	}
	h.Handler = h.Handler.WithAttrs(attributes)
	return h
}

// WithGroup implements slog.Handler.
func (h limited) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}

// limiter counts the lines of a period, which begins with its first line.
type limiter struct {
	summaries *slog.Logger

	mutex  sync.Mutex
	ending *time.Timer // nil between periods
	counts map[sort]int
	sorts  map[string]int // by subject
}

func (l *limiter) admit(s sort) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.ending == nil {
		l.ending = time.AfterFunc(LogPeriod, l.flush)
	}
	if l.counts[s] == 0 {
		if l.sorts[s.subject]++; l.sorts[s.subject] > maxSorts {
			s = sort{level: s.level, message: "various", subject: s.subject}
		}
	}
	l.counts[s]++
	return l.counts[s] <= s.limit()
}

func (l *limiter) flush() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for s, count := range l.counts {
		if count <= s.limit() {
			continue
		}
		l.summaries.LogAttrs(context.Background(), s.level, "lines left out", slog.Int("count", count-s.limit()), slog.String("like", s.message),
			unlessEmpty("flow", s.subject), slog.GroupAttrs("error", unlessEmpty("code", s.code), unlessEmpty("at", s.at)))
	}
	if l.ending != nil {
		l.ending.Stop()
	}
	l.ending = nil
	clear(l.counts)
	clear(l.sorts)
}

// unlessEmpty gives the zero Attr, which handlers leave out, for no text.
func unlessEmpty(key, text string) slog.Attr {
	if text == "" {
		return slog.Attr{}
	}
	return slog.String(key, text)
}
