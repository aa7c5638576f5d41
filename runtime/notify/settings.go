package notify

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/mailer"
)

// What a mail holds.
const (
	Generic  = "generic"
	Single   = "single"
	Multiple = "multiple"
)

const (
	// DefaultRetention is how long a settled error is kept where no notification says.
	DefaultRetention = 90 * 24 * time.Hour
	never            = "never"
)

// Settings are the attributes of a notification that can change while it runs.
type Settings struct {
	Classes       []string      `weir:"classes" default:"[\"business\", \"technical\"]" help:"The classes of error that it tells of. With none it sends nothing, and only purges."`
	To            []string      `weir:"to" help:"Who gets the mails."`
	Cc            []string      `weir:"cc" help:"Who gets a copy."`
	Admin         []string      `weir:"admin" help:"Who is told when notifying or purging itself fails."`
	Content       string        `weir:"content" default:"single" oneof:"generic,single,multiple" help:"generic is one mail that says only how many errors there are. single is one mail with the details of all. multiple is a mail for every count errors, with their details."`
	Count         int           `weir:"count" default:"100" help:"A mail goes when a flow has this many new errors."`
	Interval      time.Duration `weir:"interval" default:"5m" help:"A mail also goes when the first of fewer errors has waited this long."`
	Burst         int           `weir:"burst" default:"5" help:"The most mails that a flow gets in quick succession. The last of them takes all the errors that wait."`
	Spacing       time.Duration `weir:"spacing" default:"5m" help:"Each time this passes, one more mail is allowed, up to burst."`
	Attach        bool          `weir:"attach" default:"true" help:"Whether the list of errors is attached. Either way, the mail says where to find them."`
	AttachmentDir string        `weir:"attachment_dir" help:"A folder in which that list is also saved, absolute or relative to the site. The mail names the file."`
	Halt          bool          `weir:"halt" help:"Whether each mail opens a task, which stops that flow's mails until a person resolves it. Messages still flow."`
	Assignee      string        `weir:"assignee" help:"The person or group that gets those tasks. A mail address also gets a copy of the mail."`
	PurgeAfter    string        `weir:"purge_after" help:"How long its flows' errors are kept once settled, such as \"30d\", or \"never\". By default, 90 days."`
	ArchiveDir    string        `weir:"archive_dir" help:"A folder in which errors are saved with their messages before they are purged, absolute or relative to the site."`
}

// retention is 0 if the settings do not say.
func (s *Settings) retention() (time.Duration, error) {
	switch s.PurgeAfter {
	case "":
		return 0, nil
	case never:
		return forever, nil
	}
	d, err := block.AsDuration(value.Text(s.PurgeAfter))
	if err != nil || d < time.Second {
		return 0, fmt.Errorf(`%q is neither "never" nor a length of time such as "12h" or "30d"`, s.PurgeAfter)
	}
	return d, nil
}

// setting is one of Settings, as the text that operators read and write.
type setting struct {
	name  string
	show  func(*Settings) string
	parse func(*Settings, string) error
	check func(*Settings) error
}

var settings = []setting{
	define("classes", lists, func(s *Settings) *[]string { return &s.Classes }, checkClasses),
	define("to", lists, func(s *Settings) *[]string { return &s.To }, checkAddresses),
	define("cc", lists, func(s *Settings) *[]string { return &s.Cc }, checkAddresses),
	define("admin", lists, func(s *Settings) *[]string { return &s.Admin }, checkAddresses),
	define("content", texts, func(s *Settings) *string { return &s.Content }, checkContent),
	define("count", numbers, func(s *Settings) *int { return &s.Count }, checkPositive),
	define("interval", durations, func(s *Settings) *time.Duration { return &s.Interval }, nil),
	define("burst", numbers, func(s *Settings) *int { return &s.Burst }, checkPositive),
	define("spacing", durations, func(s *Settings) *time.Duration { return &s.Spacing }, checkSpacing),
	define("attach", bools, func(s *Settings) *bool { return &s.Attach }, nil),
	define("attachment_dir", texts, func(s *Settings) *string { return &s.AttachmentDir }, nil),
	define("halt", bools, func(s *Settings) *bool { return &s.Halt }, nil),
	define("assignee", texts, func(s *Settings) *string { return &s.Assignee }, nil),
	define("purge_after", texts, func(s *Settings) *string { return &s.PurgeAfter }, checkRetention),
	define("archive_dir", texts, func(s *Settings) *string { return &s.ArchiveDir }, nil),
}

// SettingNames lists what Set can change.
func SettingNames() []string {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = s.name
	}
	return names
}

// change sets one setting from its text, or fails and changes nothing.
func (s *Settings) change(name, text string) error {
	i := slices.IndexFunc(settings, func(s setting) bool { return s.name == name })
	if i < 0 {
		return unknownSetting(name)
	}
	changed := *s
	err := settings[i].parse(&changed, strings.TrimSpace(text))
	if err == nil {
		err = settings[i].check(&changed)
	}
	if err != nil {
		return fmt.Errorf("for %s: %s", name, cause(err))
	}
	*s = changed
	return nil
}

func unknownSetting(name string) error {
	if suggestion := diag.Suggest(name, SettingNames()); suggestion != "" {
		return fmt.Errorf("there is no setting %q.%s", name, suggestion)
	}
	return fmt.Errorf("there is no setting %q. Choose from %s", name, strings.Join(SettingNames(), ", "))
}

// spelling is how a type of setting is written as text.
type spelling[T any] struct {
	show  func(T) string
	parse func(string) (T, error)
}

func define[T any](name string, as spelling[T], field func(*Settings) *T, check func(T) error) setting {
	return setting{
		name:  name,
		show:  func(s *Settings) string { return as.show(*field(s)) },
		parse: func(s *Settings, text string) (err error) { *field(s), err = as.parse(text); return err },
		check: func(s *Settings) error {
			if check == nil {
				return nil
			}
			return check(*field(s))
		},
	}
}

func fromText[T any](convert func(value.Value) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) { return convert(value.Text(text)) }
}

var (
	texts     = spelling[string]{func(text string) string { return text }, fromText(value.AsText)}
	numbers   = spelling[int]{strconv.Itoa, fromText(value.AsInt)}
	bools     = spelling[bool]{strconv.FormatBool, fromText(value.AsBool)}
	durations = spelling[time.Duration]{showDuration, fromText(block.AsDuration)}
	lists     = spelling[[]string]{func(items []string) string { return strings.Join(items, ", ") }, splitList}
)

// splitList splits at the commas that are not in quotes, as in "Doe, Jo" <jo@utility.example>.
func splitList(text string) (items []string, _ error) {
	quoted, start := false, 0
	for i, c := range text + "," {
		switch {
		case c == '"':
			quoted = !quoted
		case c == ',' && (!quoted || i == len(text)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items, nil
}

func showDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch text := d.String(); {
	case d > 0 && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d > 0 && d%time.Hour == 0:
		return strings.TrimSuffix(text, "0m0s")
	case d > 0 && d%time.Minute == 0:
		return strings.TrimSuffix(text, "0s")
	default:
		return text
	}
}

var checkAddresses = mailer.CheckAddresses

func checkClasses(classes []string) error {
	for _, class := range classes {
		if _, err := value.AsClass(value.Text(class)); err != nil {
			return err
		}
	}
	return nil
}

func checkContent(content string) error {
	if !slices.Contains([]string{Generic, Single, Multiple}, content) {
		return fmt.Errorf("it must be one of generic, single, multiple, not %q", content)
	}
	return nil
}

func checkPositive(n int) error {
	if n < 1 {
		return errors.New("it must be at least 1")
	}
	return nil
}

func checkSpacing(d time.Duration) error {
	if d < time.Second {
		return errors.New("it must be at least 1s")
	}
	return nil
}

func checkRetention(text string) error {
	_, err := (&Settings{PurgeAfter: text}).retention()
	return err
}

// cause is an error's text, without its class and code.
func cause(err error) string {
	if failure, ok := err.(*value.Error); ok { //nolint:errorlint // a wrapped one has more to say
		return failure.Message
	}
	return err.Error()
}

func sentence(err error) string { return diag.Sentence(cause(err)) }
