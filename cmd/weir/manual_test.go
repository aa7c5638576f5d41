package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const manualPreface = `<!-- Generated from the code by ` + "`go test ./cmd/weir -run Manual -update`" + `. -->

# Commands

Results go to standard output, and all else to standard error. The exit code is 0 for success and 1 for failure.
The commands that operate a site need its files, its broker and its store, but none of its secrets and no running ` + "`weir run`" + `.
Where JSON shows a message, a body that is not UTF-8 is given as ` + "`body_base64`" + `.
On a terminal, control characters in messages are spelt out, and ` + "`NO_COLOR`" + ` turns colour off.

` + "`weir completion bash|zsh|fish|powershell`" + ` prints a script that completes commands, and the names of a site's flows, queues and DVMs.

Every command takes these flags:

`

func TestManualIsCurrent(t *testing.T) {
	root := new(app).root()
	var index, sections strings.Builder
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() || cmd.Args != nil {
			fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", cmd.CommandPath(), strings.ReplaceAll(cmd.CommandPath(), " ", "-"), cmd.Short)
			long := cmd.Long
			if long == "" {
				long = cmd.Short + "."
			}
			fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n```\n%s\n%s```\n", cmd.CommandPath(), long, strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.NonInheritedFlags().FlagUsagesWrapped(120))
		}
		for _, member := range cmd.Commands() {
			describe(member)
		}
	}
	for _, cmd := range root.Commands() {
		describe(cmd)
	}
	text := manualPreface + "```\n" + root.PersistentFlags().FlagUsagesWrapped(120) + "```\n\n| Command | Does |\n|---|---|\n" + index.String() + sections.String()

	const page = "../../docs/commands.md"
	if *update {
		if err := os.WriteFile(page, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if saved, _ := os.ReadFile(page); string(saved) != text {
		t.Error("docs/commands.md is stale: run go test ./cmd/weir -run Manual -update")
	}
}
