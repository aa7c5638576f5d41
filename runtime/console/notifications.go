package console

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/notify"
	"github.com/weirflow/weir/runtime/store"
)

var _ = addPages(
	page{path: "notifications", section: "Notifications", template: "notifications", show: (*Console).notifications, changes: changes{"resolve": (*Console).resolveTask}},
	page{path: "notifications/{notification}/{flow}", section: "Notifications", template: "notification", show: (*Console).notification, changes: changes{
		"save": (*Console).saveSettings, "save-for-all": (*Console).saveSettings,
	}},
)

func (c *Console) notifications(r *request) (any, error) {
	watches, err := c.notify.Watches(r.Context())
	if err != nil {
		return nil, err
	}
	tasks, err := c.notify.Tasks(r.Context())
	return struct {
		Watches []*notify.Watch
		Tasks   []store.Task
	}{watches, tasks}, err
}

func (c *Console) resolveTask(r *request) (string, error) {
	_, err := c.notify.Resolve(r.Context(), r.PostForm.Get("task"), r.PostForm.Get("note"), r.user.Name)
	return "The task is resolved, and its mails go out again.", err
}

// settingField is one of notify.Settings in a form.
type settingField struct {
	Name, Text, Help string
	Choices          []string
	// Fixed marks the folders: where weir writes on its machine is not for a browser to say.
	Fixed    bool
	Override *store.WatchOverride
}

func settingFields(w *notify.Watch) (fields []settingField) {
	values := w.Values()
	for field := range reflect.TypeFor[notify.Settings]().Fields() {
		name := field.Tag.Get("weir")
		f := settingField{Name: name, Text: values[name], Help: field.Tag.Get("help"), Fixed: strings.HasSuffix(name, "_dir")}
		if choices := field.Tag.Get("oneof"); choices != "" {
			f.Choices = strings.Split(choices, ",")
		} else if field.Type.Kind() == reflect.Bool {
			f.Choices = []string{"true", "false"}
		}
		for _, override := range w.Overrides {
			if override.Name == name {
				f.Override = &override
			}
		}
		fields = append(fields, f)
	}
	return fields
}

func (c *Console) watchOf(r *request) (*notify.Watch, error) {
	watches, err := c.notify.Watches(r.Context())
	if err != nil {
		return nil, err
	}
	wanted := store.Watch{Notification: r.PathValue("notification"), Flow: r.PathValue("flow")}
	if i := slices.IndexFunc(watches, func(w *notify.Watch) bool { return w.Watch == wanted }); i >= 0 {
		return watches[i], nil
	}
	return nil, notFound{errors.New("no such notification covers that flow")}
}

func (c *Console) notification(r *request) (any, error) {
	w, err := c.watchOf(r)
	if err != nil {
		return nil, err
	}
	return struct {
		Watch  *notify.Watch
		Fields []settingField
	}{w, settingFields(w)}, nil
}

// saveSettings overrides only what was changed in the form.
func (c *Console) saveSettings(r *request) (string, error) {
	w, err := c.watchOf(r)
	if err != nil {
		return "", err
	}
	scope, whose := notify.Scope{Notification: w.Notification, Flow: w.Flow}, w.FlowName
	if r.PostForm.Get("do") == "save-for-all" {
		scope.Flow, whose = "", "every flow that has none of its own"
	}
	values := map[string]string{}
	var reset []string
	for _, f := range settingFields(w) {
		switch typed := r.PostForm.Get("set." + f.Name); {
		case f.Fixed:
		case r.PostForm.Has("reset."+f.Name) && f.Override != nil:
			if (f.Override.Flow == w.Flow) != (scope.Flow != "") {
				return "", errors.New("undo the change of " + f.Name + " as it was made: for this flow, or for every flow")
			}
			reset = append(reset, f.Name)
		case r.PostForm.Has("set."+f.Name) && typed != r.PostForm.Get("was."+f.Name):
			values[f.Name] = typed
		}
	}
	if len(values)+len(reset) == 0 {
		return "The settings are as they were.", nil
	}
	return "Saved the settings for " + whose + ".", c.notify.Set(r.Context(), scope, values, reset, r.user.Name)
}
