package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/telemetry"
)

// app is what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	site                string
	vars, varFiles      []string
	broker, store, data string
	logLevel, logFormat string

	log *telemetry.Log // nil until it is needed
}

// The groups under which help lists the commands.
const (
	authoring = "authoring"
	operating = "operating"
)

var commands []func(*app) *cobra.Command

// register adds a command, so that a new command is one new file.
func register(command func(*app) *cobra.Command) bool {
	commands = append(commands, command)
	return true
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Check and run integrations that are written as HCL",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. See %s --help", err, cmd.CommandPath())
	})
	root.AddGroup(&cobra.Group{ID: authoring, Title: "Write and check a site:"}, &cobra.Group{ID: operating, Title: "Run and operate it:"})

	flags := root.PersistentFlags()
	flags.StringVarP(&a.site, "site", "C", ".", "the site's folder, `DIR`; file operands stay relative to the working directory")
	flags.StringArrayVar(&a.vars, "var", nil, "set a variable, as `NAME=VALUE`")
	flags.StringArrayVar(&a.varFiles, "var-file", nil, "read variables from a `FILE` of name = value pairs")
	flags.StringVar(&a.broker, "broker", "", "RabbitMQ's amqp:// or amqps:// `URL`, or WEIR_BROKER or WEIR_BROKER_FILE; by default, embedded queues")
	flags.StringVar(&a.store, "store", "", "PostgreSQL's postgres:// `URL`, or WEIR_STORE or WEIR_STORE_FILE; by default, an embedded store")
	flags.StringVar(&a.data, "data", "", "the `DIR` of the embedded queues and store, or WEIR_DATA; by default, .weir in the site")
	flags.Var(oneOf(&a.logLevel, "info", "debug", "warn", "error"), "log-level", "the least that is logged")
	flags.Var(oneOf(&a.logFormat, "text", "json"), "log-format", "how logs are written")
	_ = root.MarkPersistentFlagDirname("site") // fails only for a flag that does not exist

	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}

// group makes a command that only holds others.
func group(groupID, name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, GroupID: groupID, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("%s has no command %q. Did you mean %q?", cmd.CommandPath(), args[0], near[0]) //nolint:staticcheck // a question
			}
			return fmt.Errorf("%s has no command %q. See %[1]s --help", cmd.CommandPath(), args[0])
		},
	}
	cmd.AddCommand(members...)
	return cmd
}

// operands accepts from least to most operands; a negative most is no limit.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("wrong number of operands. Write %s", cmd.UseLine())
		}
		return nil
	}
}

// choice is a flag with a few possible values.
type choice struct {
	chosen  *string
	options []string
}

// oneOf makes a choice whose default is the first option.
func oneOf(target *string, options ...string) choice {
	*target = options[0]
	return choice{target, options}
}

func (c choice) String() string { return *c.chosen }
func (c choice) Type() string   { return strings.Join(c.options, "|") }

func (c choice) Set(text string) error {
	if !slices.Contains(c.options, text) {
		return fmt.Errorf("choose from %s", strings.Join(c.options, ", "))
	}
	*c.chosen = text
	return nil
}

// logger writes to stderr, as the flags say.
func (a *app) logger() *slog.Logger {
	if a.log == nil {
		var level slog.Level
		_ = level.UnmarshalText([]byte(a.logLevel)) // the flag takes only levels
		a.log = telemetry.NewLog(a.stderr, level, a.logFormat == "json")
	}
	return a.log.Logger
}

// dataDir holds the embedded queues and store.
func (a *app) dataDir() string {
	return cmp.Or(a.data, os.Getenv("WEIR_DATA"), filepath.Join(a.site, ".weir"))
}

// brokerURL is "" for the embedded broker.
func (a *app) brokerURL() (string, error) { return setting(a.broker, "WEIR_BROKER") }

// storeURL is "" for the embedded store.
func (a *app) storeURL() (string, error) { return setting(a.store, "WEIR_STORE") }

// setting is a flag, or else an environment variable, or else the file that <variable>_FILE names.
func setting(flag, variable string) (string, error) {
	given, file := cmp.Or(flag, os.Getenv(variable)), os.Getenv(variable+"_FILE")
	if given != "" || file == "" {
		return given, nil
	}
	text, err := dsl.ReadText(file)
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", variable, err)
	}
	if given = strings.TrimSpace(text); given == "" {
		return "", fmt.Errorf("%s_FILE: %s is empty", variable, file)
	}
	return given, nil
}
