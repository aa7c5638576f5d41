package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/mailer"
	"github.com/weirflow/weir/runtime/store"
)

// longestWait is the most that a watch waits to try a mail again.
const longestWait = time.Minute

// sender sends the mails of one notification.
type sender struct {
	*Service
	block *Notification
	// notBefore holds off the flows whose last try failed.
	notBefore map[string]time.Time
}

func (s *Service) newSender(n *Notification) *sender {
	return &sender{Service: s, block: n, notBefore: map[string]time.Time{}}
}

// round sends every mail that is due.
func (s *sender) round(ctx context.Context) error {
	for again := true; again && ctx.Err() == nil; {
		watches, err := s.Watches(ctx)
		if err != nil {
			return err
		}
		again = false
		for _, w := range watches {
			if w.block != s.block || s.now().Before(s.notBefore[w.Flow]) || ctx.Err() != nil {
				continue
			}
			if size := w.due(s.now()); size > 0 {
				if err := s.send(ctx, w, size); err != nil {
					return err
				}
				again = true
			}
		}
	}
	return nil
}

// due says of how many errors a mail should tell now. It first forgives the
// mails of the burst whose spacing has passed.
func (w *Watch) due(now time.Time) int {
	s := &w.Settings
	passed := max(0, int(now.Sub(w.SpentAt)/s.Spacing))
	if w.Spent = min(w.Spent, s.Burst); passed >= w.Spent {
		w.Spent, w.SpentAt = 0, now
	} else {
		w.Spent, w.SpentAt = w.Spent-passed, w.SpentAt.Add(time.Duration(passed)*s.Spacing)
	}
	switch left := s.Burst - w.Spent; {
	case w.Task != nil, left == 0, len(s.Classes) == 0:
		return 0
	case w.Backlog.Count < s.Count && now.Sub(w.Backlog.Since) < s.Interval:
		return 0
	case s.Content == Multiple && left > 1 && !s.Halt:
		return min(s.Count, w.Backlog.Count)
	}
	return w.Backlog.Count
}

// send tells of the oldest errors of a backlog. Only the store's failures are its errors.
func (s *sender) send(ctx context.Context, w *Watch, size int) error {
	ctx, cancel := finishing(ctx)
	defer cancel()
	d, err := s.gather(ctx, w, size)
	if err != nil {
		return err
	}
	if d.count == 0 { // an operator has purged them
		return s.store.SaveWatch(ctx, w.WatchState, d.lastSeq, nil)
	}
	log := s.log.With("notification", w.Notification, "flow", w.FlowName)
	mail, flaws, failure := s.deliver(ctx, d, log)
	before, now := w.WatchState, s.now()
	w.Trouble = ""
	if trouble := errors.Join(append(flaws, failure)...); trouble != nil {
		w.Trouble = trouble.Error()
	}
	if before.Trouble == "" || failure != nil && before.LastMail.Equal(before.TroubleSince) {
		w.TroubleSince, w.AdminTold = now, false // new trouble, or a flaw that has become a failure
	}
	if failure == nil {
		w.LastMail = now
		w.Spent++
		if w.Trouble != "" {
			w.TroubleSince = now
		}
		if d.task != nil {
			d.task.Subject = mail.Subject
		}
		if err := s.record(ctx, w.WatchState, d.lastSeq, d.task); err != nil {
			return err
		}
		log.Info("notified", "errors", d.count)
	} else {
		s.notBefore[w.Flow] = now.Add(min(max(now.Sub(w.TroubleSince), pollInterval), longestWait))
	}
	if w.Trouble != "" && w.TroubleSince.Equal(now) {
		log.Error("a notification failed", "sent", failure == nil, "cause", w.Trouble)
	}
	// If the administrator could not be reached during the trouble, they hear of it afterwards.
	if trouble := cmp.Or(w.Trouble, before.Trouble); trouble != "" && !w.AdminTold {
		w.AdminTold = s.tellAdmin(ctx, w, "notifications for "+w.FlowName+" failed", troubleText(w, trouble, failure != nil, mail))
	}
	return s.store.SaveWatch(ctx, w.WatchState, 0, nil)
}

// record waits for a store that is away, since a mail that is not recorded is sent again.
func (s *sender) record(ctx context.Context, state store.WatchState, toldSeq int64, task *store.Task) error {
	for {
		if err := s.store.SaveWatch(ctx, state, toldSeq, task); err == nil || ctx.Err() != nil {
			return err
		}
		pause(ctx)
	}
}

// deliver sends a digest as well as it can. Flaws are what went wrong without stopping it.
func (s *sender) deliver(ctx context.Context, d *digest, log *slog.Logger) (mail connection.Mail, flaws []error, failure error) {
	mail, flaws = d.compose()
	receipt, err := connection.Post(ctx, s.block.Connection, mail, log)
	if refusal, ok := errors.AsType[*value.Error](err); ok && refusal.Code == mailer.Refused && len(mail.Attachments) > 0 {
		flaws = append(flaws, fmt.Errorf("the mail was refused with its attachment: %w", err))
		mail.Attachments, mail.Text = nil, mail.Text+"\nThe attachment is left out, since the mail server refused it.\n"
		receipt, err = connection.Post(ctx, s.block.Connection, mail, log)
	}
	if err != nil {
		d.unsave() // the next try writes its own
		return mail, flaws, err
	}
	for _, refusal := range receipt.Refused {
		flaws = append(flaws, fmt.Errorf("%s did not get the mail: %s", refusal.Address, refusal.Reason))
	}
	return mail, flaws, nil
}

func troubleText(w *Watch, trouble string, unsent bool, mail connection.Mail) string {
	var b strings.Builder
	fmt.Fprintf(&b, "The notification %s ran into trouble at %s:\n\n%s\n\n", w.Notification, showTime(w.TroubleSince), indent(trouble))
	switch {
	case unsent:
		fmt.Fprintf(&b, "No error is lost, and weir keeps trying. The mail that waits is:\n\n%s\n", indent(mail.Subject+"\n\n"+mail.Text))
	case w.Trouble == "":
		b.WriteString("It works again, and the mail that waited has been sent.\n")
	default:
		b.WriteString("The mail was sent nevertheless.\n")
	}
	return b.String()
}

// tellAdmin reports whether there is no need to try again.
func (s *Service) tellAdmin(ctx context.Context, w *Watch, subject, text string) bool {
	server := cmp.Or(w.block.AdminConnection, w.block.Connection)
	if len(w.Settings.Admin) == 0 || server == nil {
		return true // the log has it
	}
	_, err := connection.Post(ctx, server, connection.Mail{From: w.block.From, To: w.Settings.Admin, Subject: "weir: " + subject, Text: text}, s.log)
	if err != nil {
		s.log.Debug("cannot reach the administrator", "notification", w.Notification, "cause", err.Error())
	}
	return err == nil
}
