package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/store"
)

// The bounds of a mail, however many errors it tells of.
const (
	maxCauses     = 20
	maxListed     = 1000 // errors in the attachment, and that a template sees
	maxCauseText  = 500
	maxText       = 256 << 10
	maxAttachment = 2 << 20
)

// digest is the errors that one mail tells of.
type digest struct {
	*Watch
	now     time.Time
	count   int
	lastSeq int64
	errors  []store.Error // the oldest of them
	last    time.Time
	causes  []store.ErrorGroup
	held    int         // messages of the flow that wait behind its errors
	task    *store.Task // that the mail opens
	saved   string      // the attachment's file
}

// gather reads the oldest size errors of a watch's backlog.
func (s *Service) gather(ctx context.Context, w *Watch, size int) (d *digest, err error) {
	d = &digest{Watch: w, now: s.now(), lastSeq: w.Backlog.LastSeq}
	if size < w.Backlog.Count {
		if d.lastSeq, err = s.store.UntoldSeq(ctx, w.Watch, size); err != nil {
			return nil, err
		}
	}
	filter := store.ErrorFilter{UntoldBy: w.Watch, Before: d.lastSeq + 1}
	if d.errors, err = s.store.OldestErrors(ctx, filter, maxListed); err != nil {
		return nil, err
	}
	newest, err := s.store.Errors(ctx, filter, 1)
	if len(newest) == 0 || len(d.errors) == 0 || err != nil {
		return d, err
	}
	d.last = newest[0].Time
	if d.causes, err = s.store.ErrorGroups(ctx, filter, maxCauses); err != nil {
		return nil, err
	}
	if d.held, err = s.store.CountErrors(ctx, store.ErrorFilter{Flow: w.Flow, Statuses: []store.Status{store.Held}}); err != nil {
		return nil, err
	}
	if w.Settings.Halt {
		d.task = &store.Task{ID: store.NewID(), Watch: w.Watch, Assignee: w.Settings.Assignee, Opened: d.now}
	}
	d.count, err = s.store.CountErrors(ctx, filter)
	return d, err
}

// compose always gives a mail. Flaws are the parts that could not be made as the site asks.
func (d *digest) compose() (mail connection.Mail, flaws []error) {
	mail = connection.Mail{From: d.block.From, To: d.Settings.To, Cc: d.Settings.Cc}
	if d.task != nil && checkAddresses([]string{d.task.Assignee}) == nil {
		mail.Cc = append(slices.Clip(mail.Cc), d.task.Assignee)
	}
	var attachErr, saveErr, subjectErr, textErr error
	if d.Settings.Content != Generic && (d.Settings.Attach || d.Settings.AttachmentDir != "") {
		var file connection.Attachment
		file, attachErr = d.attachment()
		if saveErr = d.save(file); d.Settings.Attach || saveErr != nil {
			mail.Attachments = []connection.Attachment{file}
		}
	}
	mail.Subject, subjectErr = d.fill(d.block.Subject, "subject", d.subject())
	mail.Text, textErr = d.fill(d.block.Text, "text", d.text())
	mail.Text += d.haltText()
	return mail, slices.DeleteFunc([]error{attachErr, saveErr, subjectErr, textErr}, func(err error) bool { return err == nil })
}

func (d *digest) save(file connection.Attachment) error {
	if d.Settings.AttachmentDir == "" {
		return nil
	}
	path, err := createIn(d.block.Dir, d.Settings.AttachmentDir, file.Name)
	if err == nil {
		if err = os.WriteFile(path, file.Content, 0o600); err == nil {
			d.saved = path
			return nil
		}
		err = errors.Join(err, os.Remove(path))
	}
	return fmt.Errorf("the list of errors could not be saved, and is attached instead: %w", err)
}

func (d *digest) unsave() {
	if d.saved != "" {
		_ = os.Remove(d.saved) // a stray list harms nothing
	}
}

func (d *digest) subject() string {
	subject := fmt.Sprintf("weir: %s in %s", diag.Plural(d.count, "error"), d.FlowName)
	if d.Settings.Content == Generic || len(d.causes) == 0 {
		return subject
	}
	var codes []string
	for _, c := range d.causes {
		if !slices.Contains(codes, c.Newest.Code) {
			codes = append(codes, c.Newest.Code)
		}
	}
	const shown = 3
	if len(codes) > shown {
		codes = append(codes[:shown], "…")
	}
	return subject + ": " + strings.Join(codes, ", ")
}

func (d *digest) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s had %s %s.\n", d.FlowName, diag.Plural(d.count, "error"), period(d.errors[0].Time, d.last))
	if d.held > 0 {
		fmt.Fprintf(&b, "Held behind an error of the same key: %s.\n", diag.Plural(d.held, "message"))
	}
	if d.Settings.Content != Generic {
		d.writeCauses(&b)
	}
	b.WriteString("\nTo see them all:\n")
	if link := d.link(); link != "" {
		fmt.Fprintf(&b, "  %s\n", link)
	}
	fmt.Fprintf(&b, "  %s\n", d.command())
	if d.saved != "" {
		fmt.Fprintf(&b, "  %s\n", d.location())
	}
	if d.count > len(d.errors) && d.Settings.Content != Generic && (d.Settings.Attach || d.saved != "") {
		fmt.Fprintf(&b, "The file lists only the first %d.\n", len(d.errors))
	}
	if name, selected := d.selector(); selected != "" && slices.ContainsFunc(d.errors, canRetry) {
		fmt.Fprintf(&b, "\nOnce the cause is mended, to send all parked messages again:\n  weir errors retry --%s %s\n", name, shellWord(selected))
	}
	return b.String()
}

func canRetry(e store.Error) bool { return e.Status == store.Parked && e.Queue != "" }

func (d *digest) writeCauses(b *strings.Builder) {
	others := d.count
	for _, c := range d.causes {
		e := &c.Newest
		others -= c.Count
		fmt.Fprintf(b, "\n%d × %s (%s)", c.Count, diag.OneLine(e.Code), e.Class)
		if e.At != "" {
			fmt.Fprintf(b, " at %s", diag.OneLine(e.At))
		}
		fmt.Fprintf(b, "\n  %s\n", causeText(e))
		fmt.Fprintf(b, "  Newest: %s, %s", diag.OneLine(cmp.Or(e.BusinessID, "no business id")), e.Status)
		if e.Status.Waits() && e.ErrorQueue != "" {
			fmt.Fprintf(b, " in %s", e.ErrorQueue)
		}
		fmt.Fprintf(b, "\n  weir errors show %s\n", shellWord(e.ID))
	}
	if others > 0 {
		fmt.Fprintf(b, "\n%d × other causes\n", others)
	}
}

// haltText is no part of the template, which must not be able to hide a halt.
func (d *digest) haltText() string {
	if d.task == nil {
		return ""
	}
	return fmt.Sprintf("\nMails for %s are halted until %s resolves this task. Messages still flow.\n  weir notify resolve %s\n",
		d.FlowName, cmp.Or(d.task.Assignee, "someone"), d.task.ID)
}

// selector gives the flag or query parameter that finds the errors. Those that no
// flow recorded are found by their queue.
func (d *digest) selector() (name, selected string) {
	switch {
	case !slices.ContainsFunc(d.causes, func(c store.ErrorGroup) bool { return c.Newest.Flow != d.Flow }):
		return "flow", d.Flow
	case !slices.ContainsFunc(d.causes, func(c store.ErrorGroup) bool { return c.Newest.Queue != d.errors[0].Queue }):
		return "queue", d.errors[0].Queue
	}
	return "", ""
}

func (d *digest) link() string {
	if d.block.ConsoleURL == "" {
		return ""
	}
	query := url.Values{"status": {"all"}}
	if name, selected := d.selector(); selected != "" {
		query.Set(name, selected)
	}
	return strings.TrimRight(d.block.ConsoleURL, "/") + "/console/errors?" + query.Encode()
}

func (d *digest) command() string {
	if name, selected := d.selector(); selected != "" {
		return "weir errors list --all --" + name + " " + shellWord(selected)
	}
	return "weir errors list --all"
}

// location is where the attachment is saved, or "".
func (d *digest) location() string {
	if d.saved == "" {
		return ""
	}
	host, _ := os.Hostname() // without one, the path still helps
	return host + ":" + d.saved
}

// shellWord quotes text for a command that someone will paste. An error's id may come from a header.
func shellWord(text string) string {
	if text = diag.OneLine(text); text != "" && safeName(text) == text {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func causeText(e *store.Error) string { return store.Clip(diag.OneLine(e.Text), maxCauseText) }

func showTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func period(first, last time.Time) string {
	if from, to := showTime(first), showTime(last); from != to {
		return "from " + from + " to " + to
	}
	return "at " + showTime(first)
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
}
