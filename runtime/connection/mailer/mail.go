// Package mailer writes mails and hands them to an SMTP server.
package mailer

import (
	"bytes"
	"mime"
	netmail "net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/wneessen/go-mail"

	"github.com/weirflow/weir/dsl/value"
)

// Codes of the business errors about mail.
const (
	BadAddress = "bad_address"
	Refused    = "mail_refused"
)

// maxSubject, in characters, keeps a subject made from data within what servers take for a line.
const maxSubject = 900

// Mail is one message. With both Text and HTML, the reader's program chooses.
type Mail struct {
	From        string
	To, Cc      []string
	Subject     string // line breaks become spaces
	Text, HTML  string
	Attachments []Attachment
}

// Attachment is a file in a mail.
type Attachment struct {
	Name        string
	ContentType string // by default, what the name's extension suggests
	Content     []byte
}

// Receipt tells of a mail that the server took.
type Receipt struct {
	MessageID string
	Accepted  []string
	Refused   []Refusal
}

// Refusal is a recipient who does not get the mail.
type Refusal struct {
	Address   string
	Reason    string
	Temporary bool // the server may accept the address later
}

// compose leaves out, and lists, the recipients that are not addresses.
func (m *Mail) compose() (*mail.Msg, []Refusal, error) {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if hasControl(m.From) || msg.From(m.From) != nil {
		return nil, nil, value.Errorf(BadAddress, "the sender %s is not a mail address; set from, here or on the connection", value.Quote(m.From))
	}
	to, badTo := parseAddresses(m.To)
	cc, badCc := parseAddresses(m.Cc)
	msg.ToMailAddress(to...)
	if len(cc) > 0 {
		msg.CcMailAddress(cc...)
	}
	subject := []rune(oneLine(m.Subject))
	if len(subject) > maxSubject {
		subject = append(subject[:maxSubject], '…')
	}
	msg.Subject(string(subject))
	msg.SetMessageID()
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies

	if m.Text != "" || m.HTML == "" {
		msg.AddAlternativeString(mail.TypeTextPlain, m.Text)
	}
	if m.HTML != "" {
		msg.AddAlternativeString(mail.TypeTextHTML, m.HTML)
	}
	for _, attachment := range m.Attachments {
		if err := attachment.addTo(msg); err != nil {
			return nil, nil, err
		}
	}
	return msg, slices.Concat(badTo, badCc), nil
}

func (a Attachment) addTo(msg *mail.Msg) error {
	var options []mail.FileOption
	if a.ContentType != "" {
		if _, _, err := mime.ParseMediaType(a.ContentType); err != nil || hasControl(a.ContentType) {
			return value.Errorf(value.BadArgument, "%s is not a content type", value.Quote(a.ContentType))
		}
		options = append(options, mail.WithFileContentType(mail.ContentType(a.ContentType)))
	}
	msg.AttachReadSeeker(oneLine(a.Name), bytes.NewReader(a.Content), options...)
	return nil
}

func parseAddresses(texts []string) (addresses []*netmail.Address, bad []Refusal) {
	for _, text := range texts {
		address, err := netmail.ParseAddress(text)
		if err != nil || hasControl(text+address.Name) {
			bad = append(bad, Refusal{Address: text, Reason: "it is not a mail address"})
			continue
		}
		addresses = append(addresses, address)
	}
	return addresses, bad
}

func hasControl(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
