package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/notify"
	"github.com/weirflow/weir/runtime/store"
)

var _ = register(func(a *app) *cobra.Command {
	return group(operating, "notify", "See and change who is told of errors", a.notifyList(), a.notifySet(), a.notifyResolve())
})

type watchJSON struct {
	Notification string            `json:"notification"`
	Flow         string            `json:"flow"`
	FlowName     string            `json:"flow_name"`
	Status       notify.Status     `json:"status"`
	Waiting      int               `json:"waiting"`
	LastMail     time.Time         `json:"last_mail,omitzero"`
	Trouble      string            `json:"trouble,omitempty"`
	Task         *taskJSON         `json:"task,omitempty"`
	Settings     map[string]string `json:"settings"`
	ChangedBy    map[string]string `json:"changed_by,omitempty"` // for each setting that is overridden
}

type taskJSON struct {
	ID       string    `json:"id"`
	Assignee string    `json:"assignee"`
	Subject  string    `json:"subject"`
	Opened   time.Time `json:"opened"`
}

func jsonOfWatch(w *notify.Watch) watchJSON {
	shown := watchJSON{w.Notification, w.Flow, w.FlowName, w.Status(), w.Backlog.Count, w.LastMail, w.Trouble, nil, w.Values(), map[string]string{}}
	if t := w.Task; t != nil {
		shown.Task = &taskJSON{t.ID, t.Assignee, t.Subject, t.Opened}
	}
	for _, o := range w.Overrides {
		shown.ChangedBy[o.Name] = o.Who
	}
	return shown
}

func (w watchJSON) note() string {
	switch {
	case w.Task == nil:
		return store.Clip(w.Trouble, shownCause)
	case w.Task.Assignee == "":
		return "task " + w.Task.ID
	}
	return "task " + w.Task.ID + " for " + w.Task.Assignee
}

func (a *app) scopeFlags(cmd *cobra.Command, scope *notify.Scope) {
	cmd.Flags().StringVar(&scope.Flow, "flow", "", "only for this `FLOW`")
	cmd.Flags().StringVar(&scope.Notification, "notification", "", "only for the notification block with this `ADDRESS`")
	_ = cmd.RegisterFlagCompletionFunc("flow", a.complete(flowNames)) // fails only for a flag that does not exist
	// An unset shell variable must not widen what is changed.
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("flow") && scope.Flow == "" {
			return errors.New("--flow is empty")
		}
		return nil
	}
}

func (a *app) notifyList() *cobra.Command {
	var scope notify.Scope
	cmd := a.operate(&cobra.Command{
		Use: "list", Args: operands(0, 0),
		Short: "List each flow's notifications, with the errors that wait for a mail and the open tasks",
		Long:  "List each flow's notifications, with the errors that wait for a mail and the open tasks.\nWith --flow or --json, the settings in force are shown too.",
	}, func(ctx context.Context, o *operation, _ []string) error {
		watches, err := notify.NewDesk(o.Plan, o.Store).Select(ctx, scope)
		if err != nil {
			return err
		}
		shown := collect(watches, jsonOfWatch)
		err = printList(o.app, o.json, shown, []any{"FLOW", "NOTIFICATION", "STATUS", "WAITING", "LAST MAIL", "TO", "NOTE"}, func(w watchJSON) []any {
			var last any = w.LastMail
			if w.LastMail.IsZero() {
				last = "never"
			}
			return []any{w.FlowName, w.Notification, w.Status, w.Waiting, last, w.Settings["to"], w.note()}
		})
		if err != nil || o.json || scope.Flow == "" {
			return err
		}
		t := o.table()
		for _, w := range shown {
			t.row()
			t.row("SETTING OF "+w.Notification, "VALUE", "CHANGED BY")
			for _, name := range notify.SettingNames() {
				t.row(name, w.Settings[name], w.ChangedBy[name])
			}
		}
		return t.Flush()
	})
	a.scopeFlags(cmd, &scope)
	return cmd
}

func (a *app) notifySet() *cobra.Command {
	var scope notify.Scope
	var reset []string
	cmd := a.operate(&cobra.Command{
		Use:   "set [NAME=VALUE...]",
		Short: "Change a notification while the site runs",
		Long: "Change a notification, on every replica and until the change is reset. Commas separate the items of a list.\n" +
			"The names are " + strings.Join(notify.SettingNames(), ", ") + ".",
		Example: "  weir notify set count=10 to=day@utility.example,night@utility.example\n  weir notify set --flow sp_sync halt=true --reset count",
	}, func(ctx context.Context, o *operation, pairs []string) error {
		values := map[string]string{}
		for _, pair := range pairs {
			name, text, ok := strings.Cut(pair, "=")
			if !ok {
				return fmt.Errorf("%q is not NAME=VALUE. To name a flow, use --flow", pair)
			}
			values[name] = text
		}
		if err := notify.NewDesk(o.Plan, o.Store).Set(ctx, scope, values, reset, operator()); err != nil {
			return err
		}
		changed := len(values) + len(reset)
		return o.done(map[string]any{"changed": changed}, "Changed %s.", diag.Plural(changed, "setting"))
	})
	a.scopeFlags(cmd, &scope)
	cmd.Flags().StringSliceVar(&reset, "reset", nil, "withdraw the change to the setting with this `NAME`")
	return cmd
}

func (a *app) notifyResolve() *cobra.Command {
	var note string
	cmd := a.operate(&cobra.Command{
		Use: "resolve TASK|FLOW", Args: operands(1, 1), ValidArgsFunction: a.completeFirst(flowNames),
		Short: "Resolve a task, so that its flow's mails go on",
	}, func(ctx context.Context, o *operation, args []string) error {
		resolved, err := notify.NewDesk(o.Plan, o.Store).Resolve(ctx, args[0], note, operator())
		if err != nil {
			return err
		}
		return o.done(map[string]any{"resolved": len(resolved)}, "Resolved %s.", diag.Plural(len(resolved), "task"))
	})
	cmd.Flags().StringVar(&note, "note", "", "what was done, as `TEXT` for the audit log")
	return cmd
}
