//go:build servers

package connection

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/connection/mailer"
	"github.com/weirflow/weir/runtime/testserver"
)

func smtpOn(server *testserver.MailpitServer, security string) *SMTP {
	return &SMTP{Decl: underTest, Host: "127.0.0.1", Port: server.Port, Security: security, From: "Weir <weir@example.com>"}
}

var shortMail = Mail{To: []string{"a@example.com"}, Text: "hello"}

func TestSMTPDelivers(t *testing.T) {
	server := testserver.Mailpit(t, "--smtp-allowed-recipients", `@example\.com$`)
	receipt, err := smtpOn(server, "none").Send(t.Context(), Mail{
		To:      []string{"Zoë <a@example.com>", "gone@example.org", "b@example.com\r\nBcc: x@example.com"},
		Cc:      []string{"c@example.com"},
		Subject: "Größe\r\nBcc: y@example.com", Text: "one\r\n.\r\ntwo", HTML: "<b>one</b>",
		Attachments: []Attachment{{Name: "a\r\nX-Added: 1.xml", ContentType: "application/octet-stream", Content: []byte{0, 255, '\n'}}},
	})
	noError(t, err)
	if fmt.Sprint(receipt.Accepted) != "[a@example.com c@example.com]" || len(receipt.Refused) != 2 {
		t.Errorf("got %+v", receipt)
	}
	mails := server.Mails(t)
	if len(mails) != 1 {
		t.Fatalf("%d mails arrived", len(mails))
	}
	m := mails[0]
	if m.Subject != "Größe Bcc: y@example.com" || m.From.Address != "weir@example.com" || m.To[0].Name != "Zoë" ||
		len(m.Bcc) != 0 || strings.TrimSpace(m.Text) != "one\r\n.\r\ntwo" || strings.TrimSpace(m.HTML) != "<b>one</b>" ||
		string(m.Attachments[0].Content) != "\x00\xff\n" || strings.Contains(string(m.Raw), "\nX-Added") {
		t.Errorf("got %s", m.Raw)
	}

	_, err = smtpOn(server, "none").Send(t.Context(), Mail{To: []string{"gone@example.org"}})
	wantError(t, err, value.Business, mailer.BadAddress, "gone@example.org")
	_, err = smtpOn(server, "none").Send(t.Context(), Mail{From: "a@example.com\nBcc: x@example.com", To: shortMail.To})
	wantError(t, err, value.Business, mailer.BadAddress, "the sender")
	_, err = smtpOn(server, "").Send(t.Context(), shortMail)
	wantError(t, err, value.Technical, link.Unreachable, "does not offer STARTTLS")
}

func TestSMTPOverTLS(t *testing.T) {
	certs, err := testserver.NewCertificates(t.TempDir())
	noError(t, err)
	users := filepath.Join(t.TempDir(), "users")
	noError(t, os.WriteFile(users, []byte("me:hunter2\n"), 0o600))
	for security, flag := range map[string]string{"starttls": "--smtp-require-starttls", "implicit": "--smtp-require-tls"} {
		t.Run(security, func(t *testing.T) {
			server := testserver.Mailpit(t, flag, "--smtp-tls-cert", certs.CertFile, "--smtp-tls-key", certs.KeyFile, "--smtp-auth-file", users)
			send := func(ca, password string) error {
				c := smtpOn(server, security)
				c.CACertFile, c.Username, c.Password = ca, "me", password
				_, err := c.Send(t.Context(), shortMail)
				return err
			}
			wantError(t, send("", "hunter2"), value.Technical, link.Unreachable, "certificate")
			wantError(t, send(certs.CAFile, "wrong"), value.Technical, link.Unreachable, "535")
			noError(t, send(certs.CAFile, "hunter2"))
			if mails := server.Mails(t); len(mails) != 1 || mails[0].Username != "me" {
				t.Errorf("got %+v", mails)
			}
		})
	}
}
