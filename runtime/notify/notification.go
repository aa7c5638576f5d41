// Package notify tells people of errors by mail, and purges the settled ones.
//
// It follows the store's errors and never touches a message on its way, so a dead
// mail server delays nothing. Each error that a notification covers joins the
// backlog of a watch, which is that notification over one flow, and leaves it when
// a mail server has taken a mail that tells of it.
package notify

import (
	"net/url"
	"slices"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection"
)

// Kinds holds the notification block.
var Kinds = block.Catalog{{
	Keyword: "notification",
	Help: "Who is told of errors, by what mails, and how long settled errors are kept. Each flow that it covers is counted, mailed and halted on its own. " +
		"`weir notify set` changes it while the site runs, all but `flows`, the connections, `from`, `console_url` and the template.",
	Example: `notification "operations" {
  connection = connection.mail
  to         = ["operations@utility.example"]
  admin      = ["postmaster@utility.example"]
  count      = 50
}`,
	New: func() any { return new(Notification) },
}}

// Notification is a notification block.
type Notification struct {
	block.Decl
	Flows           []*dsl.Flow      `weir:"flows" help:"The flows whose errors it covers. By default all, and the messages in error queues that belong to no flow."`
	Connection      *connection.SMTP `weir:"connection" help:"The mail server. With none, or null, mails are written to the log."`
	AdminConnection *connection.SMTP `weir:"admin_connection" help:"The mail server for mails to admin, so that they arrive when the other is down. By default, the same."`
	From            string           `weir:"from" help:"The sender. By default, the connection's."`
	ConsoleURL      string           `weir:"console_url" help:"Where people reach weir's console, for the links in mails."`
	Settings        `weir:",inline"`
	Template        `weir:",inline"`

	coversAll bool
}

// Check implements block.Checker.
func (n *Notification) Check(p block.Problems) {
	n.coversAll = !p.Has("flows")
	for _, s := range settings {
		if err := s.check(&n.Settings); err != nil {
			p.Errorf(s.name, "Invalid value", "For %s: %s", s.name, sentence(err))
		}
	}
	if n.lacksRecipient(&n.Settings) {
		p.Errorf("to", "No recipient", "This notification has a connection, but nobody to tell. Set to.")
	}
	if err := checkAddresses([]string{n.From}); n.From != "" && err != nil {
		p.Errorf("from", "Invalid address", "For from: %s", sentence(err))
	}
	for _, server := range []*connection.SMTP{n.Connection, n.AdminConnection} {
		if server != nil && n.From == "" && !server.HasSender() {
			p.Errorf("", "No sender", "Set from, here or on the connection %s.", server.Address())
		}
	}
	if link, err := url.Parse(n.ConsoleURL); n.ConsoleURL != "" &&
		(err != nil || link.Scheme != "http" && link.Scheme != "https" || link.Host == "" || link.User != nil || link.RawQuery != "") {
		p.Errorf("console_url", "Invalid URL", `Write an address such as "https://weir.utility.example", with no user, password or query.`)
	}
	n.Template.check(p)
}

func (n *Notification) lacksRecipient(s *Settings) bool {
	return n.Connection != nil && len(s.Classes) > 0 && len(s.To)+len(s.Cc) == 0
}

// covers takes nil for the errors of no flow.
func (n *Notification) covers(flow *dsl.Flow) bool {
	return n.coversAll || flow != nil && slices.Contains(n.Flows, flow)
}
