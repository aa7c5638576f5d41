package testserver

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/mail"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// maxMails is how many mails a Mailpit keeps.
const maxMails = "10000"

// MailpitServer is an SMTP server that keeps what it receives.
type MailpitServer struct {
	Port int // of SMTP, on 127.0.0.1

	api string
}

// ReceivedMail is a mail as Mailpit read it.
type ReceivedMail struct {
	From                mail.Address
	To, Cc, Bcc         []mail.Address // Bcc holds the recipients that no header names
	Subject, Text, HTML string
	Username            string // who logged in to send it
	Attachments         []ReceivedAttachment
	Raw                 []byte `json:"-"`
}

// ReceivedAttachment is a file in a ReceivedMail.
type ReceivedAttachment struct {
	PartID, FileName, ContentType string
	Content                       []byte `json:"-"`
}

// Mailpit starts a server for this test alone. It has no TLS and no login, unless
// flags, which are Mailpit's own, say so.
func Mailpit(t testing.TB, flags ...string) *MailpitServer {
	t.Helper()
	return Private(t, func(host *Host) (*MailpitServer, error) {
		program, err := Program("mailpit", "mailpit")
		if err != nil {
			return nil, err
		}
		web := Addr(FreePort())
		s := &MailpitServer{Port: FreePort(), api: "http://" + web + "/api/v1/"}
		process, err := host.Run(exec.Command(program, append([]string{
			"--listen", web, "--smtp", Addr(s.Port), "--database", filepath.Join(host.Dir, "mail.db"),
			"--max", maxMails, "--disable-version-check", "--smtp-disable-rdns",
		}, flags...)...))
		if err != nil {
			return nil, err
		}
		return s, process.Await(func() error { return errors.Join(Listening(web)(), Listening(Addr(s.Port))()) })
	})
}

// Mails returns what has arrived so far, oldest first.
func (s *MailpitServer) Mails(t testing.TB) []ReceivedMail {
	t.Helper()
	var list struct{ Messages []struct{ ID string } }
	must(t, json.Unmarshal(s.get(t, "messages?limit="+maxMails), &list))
	var mails []ReceivedMail
	for _, summary := range slices.Backward(list.Messages) {
		path := "message/" + summary.ID
		m := ReceivedMail{Raw: s.get(t, path+"/raw")}
		must(t, json.Unmarshal(s.get(t, path), &m))
		for i, attachment := range m.Attachments {
			m.Attachments[i].Content = s.get(t, path+"/part/"+attachment.PartID)
		}
		mails = append(mails, m)
	}
	return mails
}

func (s *MailpitServer) get(t testing.TB, path string) []byte {
	t.Helper()
	reply, err := http.Get(s.api + path)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	if reply.StatusCode != http.StatusOK {
		t.Fatalf("Mailpit answered %s to %s: %s", reply.Status, path, body)
	}
	return body
}
