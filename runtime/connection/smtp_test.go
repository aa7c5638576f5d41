package connection

import (
	"net"
	"net/textproto"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/connection/mailer"
)

// scriptedSMTP gives these replies to RCPT and to a mail's text, and hangs up at QUIT.
func scriptedSMTP(t *testing.T, toRecipient, toText string) *SMTP {
	port := serve(t, func(conn net.Conn) {
		text := textproto.NewConn(conn)
		for reply := "220 ready"; text.PrintfLine("%s", reply) == nil; {
			line, err := text.ReadLine()
			switch {
			case err != nil || line == "QUIT":
				return
			case strings.HasPrefix(line, "RCPT"):
				reply = toRecipient
			case line == "DATA":
				_ = text.PrintfLine("354 go on")
				_, _ = text.ReadDotBytes()
				reply = toText
			default:
				reply = "250 ok"
			}
		}
	})
	return &SMTP{Decl: underTest, Host: "127.0.0.1", Port: port, Security: "none", From: "a@example.com"}
}

func TestSMTPReplies(t *testing.T) {
	send := func(toRecipient, toText string) error {
		_, err := scriptedSMTP(t, toRecipient, toText).Send(t.Context(), Mail{To: []string{"b@example.com"}})
		return err
	}
	noError(t, send("250 ok", "250 queued")) // though QUIT is never answered
	wantError(t, send("550 no such user", ""), value.Business, mailer.BadAddress, "no such user")
	wantError(t, send("450 greylisted", ""), value.Technical, link.Failed, "greylisted")
	wantError(t, send("530 log in first", ""), value.Technical, link.Failed, "log in first")
	wantError(t, send("250 ok", "552 too large"), value.Business, mailer.Refused, "too large")
	wantError(t, send("250 ok", "451 try later"), value.Technical, link.Failed, "try later")
}
