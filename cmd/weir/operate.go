package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/host"
)

// operation is one command's use of a site's broker and store. It needs no
// secret of the site's, and no running `weir run`.
type operation struct {
	*app
	*host.Host
	json bool
}

type operationWork func(ctx context.Context, o *operation, args []string) error

// operate makes cmd run work as an operation that reads no DVM, and gives it --json.
func (a *app) operate(cmd *cobra.Command, work operationWork) *cobra.Command {
	return a.operateOn(withoutRows, cmd, work)
}

func (a *app) operateOn(how dsl.Options, cmd *cobra.Command, work operationWork) *cobra.Command {
	o := &operation{app: a}
	cmd.Flags().BoolVar(&o.json, "json", false, "print JSON, one object a line")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		plan, err := a.load(how)
		if err != nil {
			return err
		}
		if o.Host, err = a.open(cmd.Context(), plan, host.Config{}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, o.Close()) }()
		o.Desk.Waiting = func() { o.notef("Waiting for another process to finish its work on the errors.") }
		return work(cmd.Context(), o, args)
	}
	return cmd
}

// done prints the result of an action: as a sentence, or as JSON.
func (o *operation) done(result map[string]any, format string, args ...any) error {
	if o.json {
		return o.printJSON(result)
	}
	return o.printBody(fmt.Appendf(nil, format, args...))
}

// operator is who the audit log says acted.
func operator() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprintf("uid %d", os.Getuid())
}

// moment is a flag that takes a time, a date, or how long ago.
type moment struct{ at *time.Time }

func (m moment) Type() string { return "TIME" }

func (m moment) String() string {
	if m.at == nil || m.at.IsZero() {
		return ""
	}
	return m.at.Format(time.RFC3339)
}

func (m moment) Set(text string) (err error) {
	if ago, err := block.AsDuration(value.Text(text)); err == nil {
		*m.at = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if *m.at, err = time.Parse(layout, text); err == nil {
			return nil
		}
	}
	return errors.New("write how long ago, as in 90m or 7d, or a date in UTC, or a time such as 2025-01-15T08:00:00-05:00")
}

func periodFlags(cmd *cobra.Command, since, until *time.Time) {
	cmd.Flags().Var(moment{since}, "since", "from this time on: how long ago (90m, 7d), a date in UTC, or an RFC 3339 time")
	cmd.Flags().Var(moment{until}, "until", "before this time")
}
