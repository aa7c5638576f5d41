package connection

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/mail"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection/mailer"
)

// SMTPKind is connection "smtp".
var SMTPKind = &block.Kind{
	Keyword: "connection", Variant: "smtp", Secrets: true,
	Help: "A mail server, for the email step and for notifications.",
	Example: `connection "smtp" "mail" {
  host     = "smtp.utility.example"
  username = "weir"
  password = var.smtp_password
  from     = "Integrations <weir@utility.example>"
}`,
	New: func() any { return new(SMTP) },
}

// SMTP is a mail server.
type SMTP struct {
	block.Decl
	Host     string `weir:"host,required" help:"The server's name or address."`
	Port     int    `weir:"port" min:"1" help:"The server's port: by default 587, or 465 for implicit TLS, or 25 for none."`
	Security string `weir:"tls" default:"\"starttls\"" oneof:"starttls,implicit,none" help:"How the link is encrypted. With starttls, a server that does not offer it is refused."`
	Username string `weir:"username" help:"The user to log in as. Without one, weir does not log in."`
	Password string `weir:"password" help:"The user's password."`
	From     string `weir:"from" help:"The sender of mails that name none."`
	TLS      `weir:",inline"`
	Limits   `weir:",inline"`

	hasSender bool
	opened    lazy[*mailer.Server]
}

// What Send takes and gives.
type (
	// Mail is one message.
	Mail = mailer.Mail
	// Attachment is a file in a Mail.
	Attachment = mailer.Attachment
	// Receipt tells of a Mail that the server took.
	Receipt = mailer.Receipt
)

var smtpPorts = map[mailer.Security]int{mailer.StartTLS: 587, mailer.ImplicitTLS: 465, mailer.NoTLS: 25}

// Check implements block.Checker.
func (s *SMTP) Check(p block.Problems) {
	s.Limits.check(p)
	s.TLS.check(p)
	checkHost(p, s.Host, s.Port)
	s.hasSender = p.Has("from")
	if s.Username != "" && !p.Has("password") || s.Password != "" && !p.Has("username") {
		p.Errorf("", "Incomplete credentials", "Set both username and password, or neither.")
	}
	if s.Username != "" && mailer.Security(s.Security) == mailer.NoTLS {
		p.Errorf("tls", "Password without encryption", `weir sends a password only over TLS. Choose "starttls" or "implicit", or remove username.`)
	}
	if _, err := mail.ParseAddress(s.From); s.From != "" && err != nil {
		p.Errorf("from", "Invalid address", `Write one address, such as "weir@utility.example" or "Integrations <weir@utility.example>".`)
	}
}

// HasSender reports whether from is set, even by a variable that has no value yet.
func (s *SMTP) HasSender() bool { return s.hasSender }

// Send delivers a mail to every recipient that the server accepts, and lists the
// others in the receipt. An error means that the server confirmed it for nobody.
func (s *SMTP) Send(ctx context.Context, m Mail) (Receipt, error) {
	m.From = cmp.Or(m.From, s.From)
	return s.opened.get(s.server).Send(ctx, m)
}

func (s *SMTP) server() *mailer.Server {
	security := cmp.Or(mailer.Security(s.Security), mailer.StartTLS)
	return &mailer.Server{
		Link: s.link(&s.Decl, s.Password),
		Host: s.Host, Port: cmp.Or(s.Port, smtpPorts[security]),
		Username: s.Username, Password: s.Password,
		Security: security,
		TLS:      func() (*tls.Config, error) { return s.TLS.config(s.Decl.Dir) },
	}
}

// Close implements io.Closer. Each mail has a session of its own, so none is open.
func (s *SMTP) Close() error { return nil }
