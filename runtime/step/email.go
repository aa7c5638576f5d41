package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/mailer"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Email](block.Kind{
	Keyword: "email", Effects: block.Reaches,
	Help: "Sends a mail at once. It fails only if no recipient gets it; one whom the server refuses is logged. " +
		"With no connection the mail is logged, and a test needs no mock for it.",
	Example: `email {
  connection = connection.mail
  to         = ["billing@utility.example"]
  subject    = "Order ${body.order.id} needs a review"
  text       = "The order is attached."

  attachment { name = "order.xml" }
}`,
})

// Email sends a mail.
type Email struct {
	Connection  *connection.SMTP  `weir:"connection" help:"The mail server. With none, or null, the mail is written to the log."`
	From        *eval.Expr        `weir:"from" help:"The sender. By default, the connection's."`
	To          *eval.Expr        `weir:"to,required" help:"An address, or a list of them."`
	Cc          *eval.Expr        `weir:"cc" help:"Who gets a copy: an address, or a list of them."`
	Subject     *eval.Expr        `weir:"subject,required" help:"The subject. Line breaks become spaces."`
	Text        *eval.Expr        `weir:"text" help:"The mail, as plain text."`
	Attachments []EmailAttachment `weir:"attachment" help:"A file to attach."`
}

// EmailAttachment is a file in a mail.
type EmailAttachment struct {
	Name   *eval.Expr    `weir:"name,required" help:"The file's name."`
	Body   *eval.Expr    `weir:"body" help:"What it holds. By default, the body. Text is attached as it is, unless a format is set."`
	Format format.Format `weir:"format" help:"How it is written. By default, as the body is."`
}

// Check implements block.Checker.
func (s *Email) Check(p block.Problems) {
	checkAddresses(p, "from", s.From)
	checkAddresses(p, "cc", s.Cc)
	noTo := checkAddresses(p, "to", s.To)
	if s.Connection != nil && noTo && s.Cc == nil {
		p.Errorf("to", "No recipient", "This mail has a connection, but nobody to go to.")
	}
	if s.Connection != nil && s.From == nil && !s.Connection.HasSender() {
		p.Errorf("connection", "No sender", "Set from, here or on the connection %s.", s.Connection.Address())
	}
}

// checkAddresses checks addresses that are known at load, and reports whether they are known to be none.
func checkAddresses(p block.Problems, name string, e *eval.Expr) (none bool) {
	if e == nil {
		return false
	}
	v, known := e.Constant()
	if !known {
		return false
	}
	addresses, err := mailer.AsAddresses(v)
	if err == nil {
		err = mailer.CheckAddresses(addresses)
	}
	if err != nil {
		p.Errorf(name, "Invalid address", "For %s: %s", name, e.Cause(err))
	}
	return err == nil && len(addresses) == 0
}

// Run implements executor.Step.
func (s *Email) Run(f *executor.Frame) (*executor.Body, error) {
	mail, err := s.compose(f)
	if err == nil {
		_, err = connection.Post(f.Context(), s.Connection, mail, f.Log())
	}
	return nil, err
}

func (s *Email) compose(f *executor.Frame) (m connection.Mail, err error) {
	scope := f.Scope()
	if m.From, err = s.From.OptionalText(scope); err != nil {
		return m, err
	}
	if m.To, err = eval.As(s.To, scope, mailer.AsAddresses); err != nil {
		return m, err
	}
	if s.Cc != nil {
		if m.Cc, err = eval.As(s.Cc, scope, mailer.AsAddresses); err != nil {
			return m, err
		}
	}
	if m.Subject, err = s.Subject.Text(scope); err != nil {
		return m, err
	}
	if m.Text, err = s.Text.OptionalText(scope); err != nil {
		return m, err
	}
	m.Attachments = make([]connection.Attachment, len(s.Attachments))
	for i, attachment := range s.Attachments {
		if m.Attachments[i], err = attachment.write(f); err != nil {
			return m, err
		}
	}
	return m, nil
}

func (a EmailAttachment) write(f *executor.Frame) (file connection.Attachment, err error) {
	if file.Name, err = a.Name.Text(f.Scope()); err != nil {
		return file, err
	}
	body, err := f.BodyOf(a.Body, a.Format)
	if err != nil {
		return file, err
	}
	if a.Format == nil && a.Body != nil && !a.Body.IsName("body") && !a.Body.IsName("source") {
		v, _ := body.Value() // Bytes reports what cannot be written
		if plain, err := value.AsText(v); err == nil {
			file.Content = []byte(plain)
			return file, nil
		}
	}
	if body.Format.Kind() != "text" {
		file.ContentType = body.Format.ContentType()
	}
	file.Content, err = body.Bytes()
	return file, err
}

// CallsNothing implements executor.Homebound.
func (s *Email) CallsNothing() bool { return s.Connection == nil }

// Request implements executor.Caller. The body is the mail's text.
func (s *Email) Request(f *executor.Frame) (request executor.Request, err error) {
	mail, err := s.compose(f)
	if err != nil {
		return request, err
	}
	var fields, attachments value.Builder
	for _, attachment := range mail.Attachments {
		attachments.Set(attachment.Name, value.Text(attachment.Content))
	}
	fields.Set("from", value.TextOrNull(mail.From))
	fields.Set("to", addressList(mail.To))
	fields.Set("cc", addressList(mail.Cc))
	fields.Set("subject", value.Text(mail.Subject))
	fields.Set("text", value.Text(mail.Text))
	fields.Set("attachments", attachments.Object())
	request = executor.Request{Fields: fields.Object(), Body: executor.RawBody([]byte(mail.Text), text.Format{})}
	if s.Connection != nil {
		request.Connection = s.Connection
	}
	return request, nil
}

// Reply implements executor.Caller.
func (*Email) Reply(*executor.Frame, executor.Reply) (*executor.Body, error) { return nil, nil }

func addressList(addresses []string) value.List {
	list := make(value.List, len(addresses))
	for i, address := range addresses {
		list[i] = value.Text(address)
	}
	return list
}
