package mailer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// Security is how the link to a server is encrypted.
type Security string

// The kinds of Security.
const (
	StartTLS    Security = "starttls"
	ImplicitTLS Security = "implicit"
	NoTLS       Security = "none"
)

// Server is an SMTP server. It is spoken to command by command, since go-mail's
// own client drops a mail for all when one recipient is refused.
type Server struct {
	Link               *link.Link
	Host               string
	Port               int
	Username, Password string
	Security           Security
	TLS                func() (*tls.Config, error)
}

// Send delivers a mail in a session of its own.
func (s *Server) Send(ctx context.Context, m Mail) (Receipt, error) {
	msg, refused, err := m.compose()
	if err != nil {
		return Receipt{}, err
	}
	c, err := s.Link.Begin(ctx)
	if err != nil {
		return Receipt{}, err
	}
	defer c.End()
	receipt := Receipt{MessageID: msg.GetMessageID(), Refused: refused}
	return receipt, c.Fail("send the mail", s.send(c, msg, &receipt))
}

func (s *Server) send(c *link.Call, msg *mail.Msg, receipt *Receipt) error {
	recipients, err := msg.GetRecipients()
	if err != nil {
		return nobody(c, receipt.Refused)
	}
	sender, err := msg.GetSender(false)
	if err != nil {
		return err
	}
	client, err := s.dial(c)
	if err != nil {
		return link.Down(err)
	}
	// Once the server has the mail, nothing that it says or fails to say matters.
	defer func() { _ = client.Quit() }()

	if err := client.Mail(sender); err != nil {
		return fmt.Errorf("the sender %s: %w", sender, err)
	}
	slices.Sort(recipients)
	for _, recipient := range slices.Compact(recipients) {
		c.Progress()
		address := strings.Trim(recipient, "<>")
		if err := client.Rcpt(recipient); err == nil {
			receipt.Accepted = append(receipt.Accepted, address)
		} else if errors.As(err, new(*textproto.Error)) {
			receipt.Refused = append(receipt.Refused, Refusal{address, err.Error(), !isFinal(err)})
		} else {
			return err
		}
	}
	if len(receipt.Accepted) == 0 {
		return nobody(c, receipt.Refused)
	}
	err = writeData(c, client, msg)
	if isFinal(err) {
		return c.Errorf(value.Business, Refused, "the server refused the mail: %v", err)
	}
	return err
}

func writeData(c *link.Call, client *smtp.Client, msg *mail.Msg) error {
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := msg.WriteTo(moving{c, data}); err != nil {
		_ = client.Close() // any further command would end the half-written mail, and send it
		return err
	}
	return data.Close()
}

// moving is a writer whose every write counts as a call's progress.
type moving struct {
	call *link.Call
	to   io.Writer
}

func (m moving) Write(p []byte) (int, error) {
	m.call.Progress()
	return m.to.Write(p)
}

// isFinal reports a reply that blames the mail. 530 to 539 blame the login.
func isFinal(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code >= 500 && reply.Code/10 != 53
}

func nobody(c *link.Call, refused []Refusal) error {
	if len(refused) == 0 {
		return c.Errorf(value.Business, BadAddress, "the mail has no recipient")
	}
	class, code := value.Business, BadAddress
	reasons := make([]string, len(refused))
	for i, refusal := range refused {
		reasons[i] = value.Quote(refusal.Address) + ": " + refusal.Reason
		if refusal.Temporary {
			class, code = value.Technical, link.Failed
		}
	}
	return c.Errorf(class, code, "no recipient was accepted: %s", strings.Join(reasons, "; "))
}

// dial opens a session that is closed when the call ends.
func (s *Server) dial(c *link.Call) (*smtp.Client, error) {
	config, err := s.TLS()
	if err != nil {
		return nil, err
	}
	config.ServerName = s.Host
	socket, err := new(net.Dialer).DialContext(c, "tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c, func() { _ = socket.Close() })
	conn := socket
	if s.Security == ImplicitTLS {
		conn = tls.Client(socket, config)
	}
	client, err := smtp.NewClient(conn, s.Host)
	if err != nil {
		return nil, err
	}
	name, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	if err := client.Hello(name); err != nil {
		return nil, err
	}
	if s.Security == StartTLS {
		if offered, _ := client.Extension("STARTTLS"); !offered {
			return nil, errors.New(`the server does not offer STARTTLS; to send in the clear, set tls = "none"`)
		}
		if err := client.StartTLS(config); err != nil {
			return nil, err
		}
	}
	return client, s.login(client)
}

func (s *Server) login(client *smtp.Client) error {
	if s.Username == "" {
		return nil
	}
	_, offered := client.Extension("AUTH")
	switch mechanisms := strings.Fields(strings.ToUpper(offered)); {
	case slices.Contains(mechanisms, "PLAIN"):
		return client.Auth(smtp.PlainAuth("", s.Username, s.Password, s.Host, false))
	case slices.Contains(mechanisms, "LOGIN"):
		return client.Auth(smtp.LoginAuth(s.Username, s.Password, s.Host, false))
	}
	return errors.New("a username is set, but the server offers neither a PLAIN nor a LOGIN login")
}
