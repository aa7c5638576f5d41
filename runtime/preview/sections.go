package preview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/preview/replay"
)

// How much is shown to people. JSON has all.
const (
	mostDetails = 40  // of one change, or of one flow's replay
	mostFlows   = 12  // that one change reaches
	mostBytes   = 160 // of one value
)

func table[T any](title, headings string, rows []T, cells func(T) []string) []section {
	if len(rows) == 0 {
		return nil
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, headings)
	for _, row := range rows {
		texts := cells(row)
		for i := range texts {
			texts[i] = diag.OneLine(texts[i])
		}
		fmt.Fprintln(columns, strings.Join(texts, "\t"))
	}
	columns.Flush()
	s := section{title: title}
	for row := range strings.Lines(text.String()) {
		s.addf(plain, 0, "%s", strings.TrimSuffix(row, "\n"))
	}
	return []section{s}
}

func siteSections(site Site) (all []section) {
	var queues []Queue
	for _, q := range site.Queues {
		if q.ErrorQueue != "" {
			queues = append(queues, q)
		}
	}
	all = append(all, table("Queues", "NAME\tERROR QUEUE\tADDRESS", queues, func(q Queue) []string { return []string{q.Name, q.ErrorQueue, q.Address} })...)
	all = append(all, table("Flows", "NAME\tADDRESS\tSTARTED BY\tPUBLISHES TO\tCONNECTIONS", site.Flows, func(f Flow) []string {
		return []string{f.Name, f.Address, cmp.Or(f.Trigger, "call or job run") + " " + f.On, strings.Join(f.Publishes, ", "), strings.Join(f.Connections, ", ")}
	})...)
	all = append(all, table("Schedules", "FLOW\tCRON\tZONE", site.Schedules, func(s Schedule) []string { return []string{s.Flow, s.Cron, s.Zone} })...)
	all = append(all, table("DVMs", "NAME\tROWS\tFILE", site.DVMs, func(d DVM) []string { return []string{d.Name, diag.Number(d.Rows), d.File} })...)
	all = append(all, table("Extensions", "EXTENSION\tPOINT", site.Extensions, func(e Extension) []string { return []string{e.Address, e.Point} })...)
	if all == nil {
		return []section{{title: "The site has no queue, flow or DVM"}}
	}
	return all
}

var marks = map[diff.Action]mark{diff.Added: added, diff.Removed: removed, diff.Changed: changed, diff.Moved: changed}

func changesSection(against string, changes []diff.Change) section {
	counts := map[diff.Action]int{}
	var s section
	s.addf(aside, 0, "against %s", against)
	for _, c := range changes {
		counts[c.Action]++
		s.addf(plain, 0, "")
		if c.Action == diff.Moved {
			s.addf(changed, 0, "%s %s, moved from %s  (%s)", c.Kind, c.Address, c.From, c.At)
		} else {
			s.addf(marks[c.Action], 0, "%s %s  (%s)", c.Kind, c.Address, c.At)
		}
		for _, d := range c.Details[:min(len(c.Details), mostDetails)] {
			old, next := diff.Clip(d.Old, d.New, mostBytes)
			if old != "" && next != "" {
				old += " → "
			}
			s.addf(marks[d.Action], 1, "%s: %s%s", cmp.Or(d.Path, "order"), old, next)
		}
		s.more(len(c.Details))
		if flows := c.Flows; len(flows) > mostFlows {
			s.addf(aside, 1, "reaches %s and %d more", strings.Join(flows[:mostFlows], ", "), len(flows)-mostFlows)
		} else if len(flows) > 1 || len(flows) == 1 && c.Kind != "flow" {
			s.addf(aside, 1, "reaches %s", strings.Join(flows, ", "))
		}
	}
	var sums []string
	for _, action := range []diff.Action{diff.Added, diff.Changed, diff.Moved, diff.Removed} {
		if counts[action] > 0 {
			sums = append(sums, fmt.Sprintf("%s %s", diag.Number(counts[action]), action))
		}
	}
	if s.title = "Changes: " + strings.Join(sums, ", "); sums == nil {
		s.title = "No changes"
	}
	return s
}

func (s *section) more(total int) {
	if total > mostDetails {
		s.addf(aside, 1, "and %s more, which --json lists", diag.Number(total-mostDetails))
	}
}

func replaySection(result *replay.Result) section {
	s := section{title: fmt.Sprintf("Replay: %s of %s would differ", diag.Number(result.Different), diag.Plural(result.Messages, "message"))}
	for _, flow := range result.Flows {
		s.addf(plain, 0, "flow %s: %s of %s", flow.Address, diag.Number(flow.Different), diag.Number(flow.Messages))
		for _, g := range flow.Differences[:min(len(flow.Differences), mostDetails)] {
			m, text := describe(g)
			s.addf(m, 1, "%s of %s: %s", diag.Number(g.Count), diag.Number(flow.Messages), text)
			s.example(g)
		}
		s.more(len(flow.Differences))
		for _, g := range flow.Untested {
			s.addf(plain, 1, "%s of %s: %s in both, and not compared further", diag.Number(g.Count), diag.Number(flow.Messages), ending(g.New))
			s.example(g)
		}
	}
	if result.Unlisted > 0 {
		s.addf(changed, 0, "%s would differ in places beyond the first %s", diag.Plural(result.Unlisted, "message"), diag.Number(replay.MaxPlaces))
	}
	return s
}

func (s *section) example(g replay.Group) {
	s.addf(aside, 2, "%s", strings.TrimSuffix("as in "+g.Example+": "+g.Reason, ": "))
}

func describe(g replay.Group) (mark, string) {
	old, next := diff.Clip(g.Old, g.New, mostBytes)
	lead, field := "", cmp.Or(g.Path, "the body")
	if g.Varies {
		lead = "in many ways, such as "
	}
	switch g.Kind {
	case replay.OtherFate:
		return changed, fmt.Sprintf("now %s (was %s)", ending(g.New), ending(g.Old))
	case replay.OtherReason:
		return changed, fmt.Sprintf("the text of %s changes: %s%s → %s", g.Target, lead, old, next)
	case replay.OtherQueue:
		return changed, fmt.Sprintf("sent to other queues: %s%s → %s", lead, cmp.Or(old, "none"), cmp.Or(next, "none"))
	case replay.OtherOutputs:
		return changed, fmt.Sprintf("%s: %s%s → %s times", g.Target, lead, old, next)
	case replay.FieldAdded:
		return added, fmt.Sprintf("%s is added: %s%s  (%s)", field, lead, visible(next), g.Target)
	case replay.FieldRemoved:
		return removed, fmt.Sprintf("%s is removed: %s%s  (%s)", field, lead, visible(old), g.Target)
	default:
		return changed, fmt.Sprintf("%s: %s%s → %s  (%s)", field, lead, visible(old), visible(next), g.Target)
	}
}

// ending spells a fate, and the code after it.
func ending(text string) string {
	switch fate, code, _ := strings.Cut(text, " "); replay.Fate(fate) {
	case replay.Failed:
		return "failed with " + code
	case replay.Handled:
		return "failed with " + code + ", handled by the policy"
	case replay.Stopped:
		return "stopped at an outside call"
	case replay.NoFlow:
		return "without a flow"
	default:
		return fate
	}
}

// visible quotes text whose edges could not be seen.
func visible(text string) string {
	if text == "" || strings.TrimSpace(text) != text {
		return strconv.Quote(text)
	}
	return text
}

func liveSection(live *Live) section {
	s := section{title: "Live environment: " + diag.Plural(len(live.Hazards), "hazard")}
	switch {
	case !live.Store:
		s.addf(aside, 0, "No store was given, so the deployed site, its DVM overrides and its errors are not known.")
	case live.Deployed.IsZero():
		s.addf(aside, 0, "The store has no record of a deployed site.")
	default:
		s.addf(aside, 0, "The deployed site started at %s.", live.Deployed.UTC().Format(time.RFC3339))
	}
	if !live.Broker {
		s.addf(aside, 0, "No broker was given, so no queue was looked at.")
	}
	for _, hazard := range live.Hazards {
		s.addf(removed, 0, "%s: %s", hazard.Code, hazard.Message)
	}
	for _, name := range live.NewQueues {
		s.addf(added, 0, "The queue %s would be declared.", name)
	}
	for _, o := range live.Overrides {
		s.addf(plain, 0, "Overrides of the DVM %s: %d in force, %d now in the file, %d lapsed.", o.DVM, o.Apply, o.InFile, o.Lapse)
	}
	return s
}
