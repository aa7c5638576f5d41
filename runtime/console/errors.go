package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

var _ = addPages(
	page{path: "errors", section: "Errors", template: "errors", show: (*Console).errors, changes: changes{
		"retry": settling(ticked, retry), "retry-all": settling(allShown, retry),
		"discard": settling(ticked, discard), "discard-all": settling(allShown, discard),
	}},
	page{path: "errors.csv", show: (*Console).errorsSheet},
)

const (
	shownGroups = 100
	// MaxSheetRows is the most errors that one download lists.
	MaxSheetRows = 10_000
)

// tab is a set of statuses, in an operator's words.
type tab struct {
	Key, Name, Help      string
	CanRetry, CanDiscard bool
	statuses             []store.Status
}

var tabs = []tab{
	{"", "Waiting", "These messages are kept safe until someone retries or discards them.", true, true, store.Waiting},
	{"retrying", "Being retried", "These messages are back in their queues, and their flows have not yet taken them.", false, false, []store.Status{store.Retrying}},
	{
		"handled", "Handled", "An error policy dealt with these, usually by telling the sender. Retry one only if the sender has sent nothing newer.",
		true, false, []store.Status{store.Handled},
	},
	{"closed", "Closed", "These were retried or discarded.", false, false, []store.Status{store.Resolved, store.Retried, store.Discarded}},
	{"all", "All", "Every error that the store still has.", false, false, nil},
}

type errorsView struct {
	Tabs  []tab
	Tab   tab
	Flows []*dsl.Flow
	Tasks []store.Task
	// UpTo keeps an action on "all" from taking errors that came after the page was shown.
	UpTo int64

	// Groups are shown unless one of them, or a search, asks for a List.
	Groups     []store.ErrorGroup
	MoreGroups bool
	IsList     bool
	List       []store.Error
	Older      string
	// Total is 0 for a search of more than a page, since counting that would read every message.
	Total int
}

// filterOf reads the errors that an address selects.
func filterOf(r *request) (store.ErrorFilter, tab, error) {
	query := r.URL.Query()
	i := slices.IndexFunc(tabs, func(t tab) bool { return t.Key == query.Get("status") })
	if i < 0 {
		return store.ErrorFilter{}, tab{}, notFound{fmt.Errorf("there is no status %q", query.Get("status"))}
	}
	return store.ErrorFilter{
		Statuses: tabs[i].statuses, Flow: query.Get("flow"), Queue: query.Get("queue"), Like: query.Get("like"), Text: strings.TrimSpace(query.Get("q")),
	}, tabs[i], nil
}

func (c *Console) errors(r *request) (any, error) {
	ctx := r.Context()
	filter, tab, err := filterOf(r)
	if err != nil {
		return nil, err
	}
	v := &errorsView{Tabs: tabs, Tab: tab, Flows: c.Plan.Flows, IsList: filter.Like != "" || filter.Text != ""}
	if v.UpTo, err = c.Store.LastErrorSeq(ctx); err != nil {
		return nil, err
	}
	if v.Tasks, err = c.notify.Tasks(ctx); err != nil {
		return nil, err
	}
	if !v.IsList {
		v.Groups, err = c.Store.ErrorGroups(ctx, filter, shownGroups)
		causesFirst(v.Groups)
		v.Total, v.MoreGroups = total(v.Groups), len(v.Groups) == shownGroups
		return v, err
	}
	if filter.Text == "" {
		if v.Total, err = c.Store.CountErrors(ctx, filter); err != nil {
			return nil, err
		}
	}
	filter.Before = r.numberIn("before")
	list, err := c.Store.Errors(ctx, filter, pageSize+1)
	if v.List, v.Older = firstPage(r, list, func(e store.Error) int64 { return e.Seq }); v.Older == "" && filter.Before == 0 {
		v.Total = len(v.List)
	}
	return v, err
}

// causesFirst puts the held messages last, however many they are: they wait only for the others.
func causesFirst(groups []store.ErrorGroup) {
	rank := map[string]int{store.HeldCode: 1}
	slices.SortStableFunc(groups, func(a, b store.ErrorGroup) int { return rank[a.Newest.Code] - rank[b.Newest.Code] })
}

// causeOf puts a group into words. Its errors share a code and a line, but each may quote another value.
func causeOf(group store.ErrorGroup) string {
	switch text := store.Clip(group.Newest.Text, shownText); {
	case group.Newest.Code == store.HeldCode:
		return "Held behind an earlier message with the same key, until that one is retried or discarded."
	case group.Count > 1:
		return sentence("the latest: " + text)
	default:
		return sentence(text)
	}
}

func (c *Console) errorsSheet(r *request) (any, error) {
	filter, _, err := filterOf(r)
	if err != nil {
		return nil, err
	}
	list, err := c.Store.Errors(r.Context(), filter, MaxSheetRows)
	rows := [][]string{{"error", "time", "status", "flow", "queue", "business id", "class", "code", "cause", "at"}}
	for _, e := range list {
		rows = append(rows, []string{e.ID, when(e.Time), string(e.Status), e.FlowName, e.Queue, e.BusinessID, string(e.Class), e.Code, e.Text, e.At})
	}
	return &download{"errors.csv", csv.ForPeople(rows)}, err
}

// ticked selects the errors whose boxes are ticked.
func ticked(r *request) (parked.Selection, error) {
	if len(r.PostForm["id"]) == 0 {
		return parked.Selection{}, errors.New("tick at least one message first")
	}
	return parked.ByID(r.PostForm["id"]...), nil
}

// allShown selects what the page's address does, or the group that the form names, as of when the page was shown.
func allShown(r *request) (parked.Selection, error) {
	filter, tab, err := filterOf(r)
	upTo, _ := strconv.ParseInt(r.PostForm.Get("up-to"), 10, 64)
	if err == nil && (!tab.CanRetry || upTo <= 0) {
		err = errors.New("only waiting or handled errors can be taken together, from their own tab")
	}
	filter.Like, filter.Before = cmp.Or(r.PostForm.Get("like"), filter.Like), upTo+1
	r.next = withQuery(r.next, "like", "", "before", "")
	return filter, err
}

func settling(choose func(*request) (parked.Selection, error), act func(*Console, *request, parked.Selection) (string, error)) func(*Console, *request) (string, error) {
	return func(c *Console, r *request) (string, error) {
		selection, err := choose(r)
		if err != nil {
			return "", err
		}
		return act(c, r, selection)
	}
}

func retry(c *Console, r *request, selection parked.Selection) (string, error) {
	return retried(c.Desk.Retry(r.Context(), selection, nil, r.user.Name))
}

func discard(c *Console, r *request, selection parked.Selection) (string, error) {
	result, err := c.Desk.Discard(r.Context(), selection, r.user.Name)
	return settled("Discarded %s.", result, err)
}

func retried(result parked.Result, err error) (string, error) {
	return settled("Sent %s back to be tried again.", result, err)
}

// settled puts the result of a retry or a discard into words, even one that failed midway.
func settled(format string, result parked.Result, err error) (string, error) {
	var words []string
	if result.Done > 0 {
		words = append(words, fmt.Sprintf(format, diag.Plural(result.Done, "message")))
	}
	words = append(words, result.Left()...)
	if err != nil && result.Done > 0 {
		err = fmt.Errorf("%s Then it stopped: %w", words[0], err)
	}
	return cmp.Or(strings.Join(words, " "), "No message was waiting."), err
}
