package step

import (
	"log/slog"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Log](block.Kind{
	Keyword: "log",
	Help:    "Writes a line to the log, with the flow and the business id.",
	Example: `log {
  message = "large order"
  fields  = { total = body.order.total }
}`,
})

// Log writes to the log.
type Log struct {
	Level   string     `weir:"level" default:"info" oneof:"debug,info,warn,error" help:"How serious it is."`
	Message *eval.Expr `weir:"message,required" help:"The text."`
	Fields  *eval.Expr `weir:"fields" help:"An object of further values."`
}

var levels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

// Run implements executor.Step.
func (s *Log) Run(f *executor.Frame) (*executor.Body, error) {
	message, err := s.Message.Text(f.Scope())
	if err != nil {
		return nil, err
	}
	fields, err := s.Fields.Object(f.Scope())
	if err != nil {
		return nil, err
	}
	var attributes []slog.Attr
	for name, v := range fields.All() {
		text, err := value.AsText(v)
		if err != nil {
			text = value.Show(v)
		}
		attributes = append(attributes, slog.String(name, text))
	}
	f.Log().LogAttrs(f.Context(), levels[s.Level], message, attributes...)
	return nil, nil
}
