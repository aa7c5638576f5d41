package catalog

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/value"
)

var update = flag.Bool("update", false, "rewrite the reference pages")

var allKinds = slices.Concat(dsl.Kinds, Kinds)

const generated = "<!-- Generated from the code by `go test ./runtime/catalog -update`. -->\n\n"

func TestReferencePagesAreCurrent(t *testing.T) {
	for name, text := range map[string]string{"blocks.md": blocksPage(), "steps.md": stepsPage(), "functions.md": functionsPage()} {
		path, text := filepath.Join("..", "..", "docs", "reference", name), generated+strings.TrimRight(text, "\n")+"\n"
		if *update {
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		} else if saved, _ := os.ReadFile(path); string(saved) != text {
			t.Errorf("docs/reference/%s is stale: run go test ./runtime/catalog -update", name)
		}
	}
}

const howToRead = "An attribute is read once, when the site loads, unless it is *per message*. " +
	"Every block also takes `enabled`, and is as if not written where that is false.\n\n"

func blocksPage() string {
	return "# Blocks\n\nWhat a site declares. Triggers and steps are in [steps.md](steps.md).\n\n" + howToRead +
		"A declaration also takes `for_each`, a map or a list of texts, and then sees `each.key` and `each.value`. " +
		"`locals { name = … }` names values that are known at load, which are read as `local.<name>`.\n\n" +
		kindsPage(section{"At the top of a file", block.TopLevel}, section{"Beside a flow's steps", block.InFlow})
}

func stepsPage() string {
	return "# Triggers and steps\n\nA flow is one trigger, then steps in the order written. What a site declares is in [blocks.md](blocks.md).\n\n" + howToRead +
		kindsPage(section{"Triggers", block.TriggerRole}, section{"Steps", block.StepRole})
}

type section struct {
	title string
	role  block.Role
}

func kindsPage(sections ...section) string {
	var index, body strings.Builder
	for _, s := range sections {
		kinds := slices.DeleteFunc(slices.Clone(allKinds), func(k *block.Kind) bool { return k.Role != s.role })
		slices.SortFunc(kinds, func(a, b *block.Kind) int { return strings.Compare(heading(a), heading(b)) })
		var links []string
		fmt.Fprintf(&body, "## %s\n\n", s.title)
		for _, kind := range kinds {
			links = append(links, fmt.Sprintf("[%s](#%s)", heading(kind), strings.ReplaceAll(heading(kind), " ", "-")))
			fmt.Fprintf(&body, "### %s\n\n%s%s\n\n```hcl\n%s\n```\n\n", heading(kind), prose(kind.Help), traits(kind), hclwrite.Format([]byte(strings.TrimSpace(kind.Example))))
			if rows := fieldRows("", reflect.TypeOf(kind.New())); rows != "" {
				body.WriteString("| Name | Takes | Default | Meaning |\n|---|---|---|---|\n" + rows + "\n")
			}
		}
		fmt.Fprintf(&index, "- **%s:** %s\n", s.title, strings.Join(links, ", "))
	}
	return index.String() + "\n" + body.String()
}

func heading(k *block.Kind) string { return strings.TrimSpace(k.Keyword + " " + k.Variant) }

// traits says in words what a kind's flags say.
func traits(k *block.Kind) (text string) {
	for _, trait := range []struct {
		holds bool
		says  string
	}{
		{k.Effects&block.NeedsLabel != 0, "It needs a label, and its result is `step.<label>`."},
		{k.Effects&(block.HasResult|block.NeedsLabel) == block.HasResult, "With a label, its result is `step.<label>`."},
		{k.Effects&block.ReplacesBody != 0, "Without one, its result becomes the body."},
		{k.Effects&block.Reaches != 0, "It reaches outside, so a test mocks it."},
		{k.Effects&block.EndsFlow != 0, "No step may follow it."},
		{k.Secrets, "Its attributes may take sensitive variables."},
		{len(k.Provides) > 0, "The flow sees " + codeList(k.Provides) + "."},
	} {
		if trait.holds {
			text += " " + trait.says
		}
	}
	return text
}

func codeList(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func fieldRows(prefix string, t reflect.Type) string {
	var rows strings.Builder
	for _, f := range block.Fields(t) {
		name, fallback, meaning := "`"+prefix+f.Name+"`", "", f.Help
		switch {
		case f.Form == block.NestedSteps:
			name = strings.TrimSpace(strings.ReplaceAll("`"+strings.TrimSuffix(prefix, ".")+"`", "``", "") + " *steps*")
			meaning = strings.TrimSpace("Steps, in order. " + meaning)
		case f.Form == block.BlockLabel:
			name = "`" + strings.TrimSuffix(prefix, ".") + "` *label*"
		}
		if f.Required {
			fallback = "required"
		} else if f.Default != "" {
			fallback = "`" + f.Default + "`"
		}
		if len(f.Sees) > 0 {
			meaning += " In scope: " + codeList(f.Sees) + "."
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s |\n", name, takes(f), cell(fallback), cell(prose(meaning)))
		if f.Form == block.NestedBlock {
			rows.WriteString(fieldRows(prefix+f.Name+".", f.Type))
		}
	}
	return rows.String()
}

func takes(f *block.Field) string {
	var what string
	switch f.Form {
	case block.NestedSteps:
		return "blocks"
	case block.NestedBlock:
		if f.Type.Kind() == reflect.Slice {
			return "blocks"
		}
		return "a block"
	case block.Syntax, block.PerMessage:
		what = "expression"
	case block.Chosen:
		what = typeName(f.RefType())
	default:
		what = typeName(f.Type)
	}
	if len(f.OneOf) > 0 {
		what = codeList(f.OneOf)
	}
	if f.Form == block.PerMessage || f.Form == block.Chosen {
		what += ", per message"
	}
	return what
}

var typeNames = map[reflect.Type]string{
	reflect.TypeFor[time.Duration](): "duration", reflect.TypeFor[block.Size](): "size", reflect.TypeFor[block.File](): "path",
	reflect.TypeFor[format.Format](): "format", reflect.TypeFor[*value.Object](): "object", reflect.TypeFor[value.Value](): "value",
}

func typeName(t reflect.Type) string {
	switch {
	case typeNames[t] != "":
		return typeNames[t]
	case t.Implements(reflect.TypeFor[value.Ref]()):
		return allKinds.Describe(t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Slice:
		return "list of " + typeName(t.Elem())
	case reflect.Map:
		return "map of " + typeName(t.Elem())
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "bool"
	}
	return "number"
}

// prose keeps Markdown from reading angle brackets and stars, outside code.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

var cell = strings.NewReplacer("|", `\|`, "\n", " ").Replace

func functionsPage() string {
	var index, body strings.Builder
	for _, group := range funcs.Groups() {
		var links []string
		fmt.Fprintf(&body, "## %s\n\n", group.Title)
		for _, f := range group.Funcs {
			links = append(links, fmt.Sprintf("[%s](#%[1]s)", f.Name))
			fmt.Fprintf(&body, "### %s\n\n`%s`\n\n%s%s\n\n", f.Name, signature(f), prose(f.Help), nullRule(f))
			if len(f.Examples) == 0 {
				continue
			}
			body.WriteString("```hcl\n")
			for _, example := range f.Examples {
				fmt.Fprintf(&body, "%s # %s\n", example.Call, example.Result)
			}
			body.WriteString("```\n\n")
		}
		fmt.Fprintf(&index, "- **%s:** %s\n", group.Title, strings.Join(links, ", "))
	}
	return "# Functions\n\nArguments are converted to their parameters' types. One in brackets may be left out. " +
		"A null list is empty; any other null argument is the error `missing_value`, unless the function says otherwise.\n\n" +
		index.String() + "\n" + body.String()
}

func signature(f *funcs.Func) string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		if params[i] = p.Name + " " + p.Type.String(); f.Variadic && i == len(params)-1 {
			params[i] += "…"
		} else if p.Optional {
			params[i] = "[" + params[i] + "]"
		}
	}
	return fmt.Sprintf("%s(%s) %s", f.Name, strings.Join(params, ", "), f.Returns)
}

func nullRule(f *funcs.Func) string {
	var names []string
	for _, p := range f.Params {
		if p.Null == funcs.Propagate && p.Type != funcs.List {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " A null `" + strings.Join(names, "` or `") + "` gives null."
}
