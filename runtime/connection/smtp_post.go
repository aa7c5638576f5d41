package connection

import (
	"context"
	"log/slog"
	"strings"

	"github.com/weirflow/weir/runtime/store"
)

// maxLoggedText bounds the text of a mail that is logged in place of being sent.
const maxLoggedText = 8 << 10

// Post sends a mail, and logs each recipient who was refused. With no server, it
// logs the mail instead.
func Post(ctx context.Context, server *SMTP, m Mail, log *slog.Logger) (Receipt, error) {
	if server == nil {
		names := make([]string, len(m.Attachments))
		for i, attachment := range m.Attachments {
			names[i] = attachment.Name
		}
		fields := []any{"to", strings.Join(m.To, ", "), "subject", m.Subject, "attachments", strings.Join(names, ", ")}
		if log.Enabled(ctx, slog.LevelDebug) { // the text may quote messages
			fields = append(fields, "text", store.Clip(m.Text, maxLoggedText))
		}
		log.WarnContext(ctx, "mail not sent: no mail server is set", fields...)
		return Receipt{}, nil
	}
	receipt, err := server.Send(ctx, m)
	if err != nil {
		return receipt, err
	}
	for _, refusal := range receipt.Refused {
		log.WarnContext(ctx, "a recipient did not get a mail", "recipient", refusal.Address, "subject", m.Subject, "cause", refusal.Reason)
	}
	return receipt, nil
}
