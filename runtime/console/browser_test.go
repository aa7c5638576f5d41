//go:build servers

package console_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var chromium = testserver.Shared(func(h *testserver.Host) (context.Context, error) {
	program, err := testserver.Program("chromium", "chromium")
	if err != nil {
		return nil, err
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.UserDataDir(h.Dir), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	h.OnClose(stop)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	h.OnClose(closeBrowser)
	return ctx, chromedp.Do(ctx)
})

// tab is a browser's window, with cookies of its own.
type tab struct {
	*site
	ctx context.Context
}

func (s *site) signIn(token string) tab {
	s.Helper()
	ctx, closeTab := chromedp.NewContext(chromium(s), chromedp.WithNewBrowserContext(), chromedp.WithNewWindow(true))
	s.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 5*patience)
	s.Cleanup(cancel)
	b := tab{s, ctx}
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(s.url), chromedp.SendKeys(chromedp.CSS("[name=token]"), token))
	b.follow("Sign in")
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b tab, script string) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b, err)
	return result
}

// control is a script that finds the link or button with these words.
func control(words string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("a, button")].find(control => control.textContent.trim() == %q)`, words)
}

// follow clicks a control that leads to another page, and returns that page's status.
func (b tab) follow(words string) int {
	b.Helper()
	b.sees(words)
	response, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.JSPath(control(words))))
	must(b, err)
	return int(response.Status)
}

// sees waits for words, without reloading.
func (b tab) sees(words string) {
	b.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		text := strings.Join(strings.Fields(evaluate[string](b, "document.body.innerText")), " ")
		if strings.Contains(text, words) {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("the page does not show %q:\n%s", words, text)
		}
	}
}

func TestBrowserRepairsADVMMiss(t *testing.T) {
	s := startSite(t)
	b := s.signIn(operatorToken)
	b.sees("Nothing needs attention")
	s.send(order("1", "a", "MX", "1"), order("2", "b", "MX", "2"))
	b.sees("2 messages parked in billing")
	b.follow("Add the missing row")
	b.do(chromedp.SendKeys(chromedp.CSS(`[name="cell.name"]`), "Mexico"))
	b.follow("Add the row and retry 2 messages")
	s.printed(bill("1", "Mexico", "2"), bill("2", "Mexico", "4"))
	b.sees("It was retried by Olga, and went through")
}

func TestBrowserEditsAndRetries(t *testing.T) {
	s := startSite(t)
	s.send("<order>\r\n<id>1</id><account>a</account><country>US</country><quantity>21</quantity>\r\n")
	e := s.waiting(1)[0]
	b := s.signIn(operatorToken)
	b.follow("Look at it")
	b.do(chromedp.Click(chromedp.JSPath(control("Edit and retry…"))), chromedp.Focus(chromedp.CSS("textarea")))
	evaluate[bool](b, `!document.activeElement.setSelectionRange(1e6, 1e6)`)
	b.do(chromedp.KeyEvent("</order>"))
	b.follow("Send the edited message")
	s.printed(bill("1", "United States", "42"))
	b.sees("and went through")
	b.sees("What was sent in its place")
	stored, err := s.Store.GetError(s.Context(), e.ID)
	must(t, err)
	if string(stored.Edited) != string(stored.Message.Body)+"</order>" {
		t.Errorf("sent %q for %q", stored.Edited, stored.Message.Body)
	}
}

func TestBrowserResumesAJob(t *testing.T) {
	s := startSite(t)
	b := s.signIn(operatorToken)
	b.follow("Jobs")
	b.follow("statements")
	b.do(chromedp.SendKeys(chromedp.CSS(`[name="param.last"]`), "FR"))
	b.follow("Start statements")
	b.sees("Run 1 failed")
	s.printed(`{"statement":"United States"}`, `{"statement":"Canada"}`)
	s.post("dvms/country/row", "do", "save", "cell.code", "FR", "cell.name", "France").is(http.StatusOK)
	b.follow("Resume run 1")
	b.sees("Run 1 complete")
	s.printed(`{"statement":"France"}`)
}

func TestBrowserRefusesAViewer(t *testing.T) {
	s := startSite(t)
	s.send(order("1", "a", "US", "many"))
	e := s.waiting(1)[0]
	b := s.signIn(viewerToken)
	b.follow("Look at it")
	b.sees("You are a viewer")
	if !evaluate[bool](b, control("Retry this message")+`.matches(":disabled")`) {
		t.Error("a viewer's button is on")
	}
	// So it would be on a page that an operator had left open in this browser.
	evaluate[bool](b, control("Retry this message")+`.closest("fieldset").disabled = false`)
	if status := b.follow("Retry this message"); status != http.StatusForbidden {
		t.Errorf("a viewer's retry got %d", status)
	}
	b.sees("Nothing was changed")
	if s.waiting(1)[0].ID != e.ID {
		t.Error("the message was retried")
	}
}

func TestBrowserFitsEveryPageOnAPhone(t *testing.T) {
	s := startSite(t)
	paths := s.fill()
	b := s.signIn(operatorToken)
	b.do(chromedp.EmulateViewport(390, 800))
	for _, path := range paths {
		b.do(chromedp.Navigate(s.url + path))
		if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 390 {
			t.Errorf("%s is %d pixels wide", path, width)
		}
		if evaluate[bool](b, `[...document.querySelectorAll("td")].some(cell => cell.getBoundingClientRect().right > 390)`) {
			t.Errorf("%s has a cell out of sight", path)
		}
		if evaluate[bool](b, `!!document.getElementById("planted")`) {
			t.Errorf("%s has a message's markup", path)
		}
	}
}
