package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// tab is a page in a real Chromium. Anything that the page writes to the console fails the test.
type tab struct {
	*rig
	ctx context.Context
}

func needChromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("NINESHARP_TEST_REDIS") == "required" {
		t.Fatal("NINESHARP_TEST_REDIS=required, but PATH has no chromium")
	}
	t.Skip("PATH has no chromium")
	return ""
}

// openTab lets pass the console's notes of requests that ended in one of the expected statuses.
func (r *rig) openTab(expected ...int) *tab {
	r.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needChromium(r.T)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WindowSize(1280, 900), chromedp.Env("TZ=Asia/Kolkata"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for m, err := range messages {
			excused := slices.ContainsFunc(expected, func(status int) bool { return strings.Contains(m.Text, fmt.Sprint("status of ", status)) })
			if err == nil && m.Type != chromedp.ConsoleDebug && !excused {
				r.Errorf("the console says: %s", m.Text)
			}
		}
	})
	r.Cleanup(func() {
		closeTab()
		stopBrowser()
		listening.Wait()
	})
	return &tab{r, ctx}
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	b.must(chromedp.Do(ctx, actions...))
}

// eval runs statements in the page, where $ is querySelector, and returns what they return.
func (b *tab) eval(script string) (any, error) {
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	wrapped := "(async $ => { " + script + "\nreturn true })(s => document.querySelector(s))"
	return chromedp.Run(ctx, chromedp.Evaluate[any](wrapped, chromedp.EvalAwaitPromise))
}

func (b *tab) run(script string) {
	b.Helper()
	_, err := b.eval(script)
	b.must(err)
}

func (b *tab) check(expression string) {
	b.Helper()
	if holds, err := b.eval("return Boolean(" + expression + ")"); holds != true {
		b.Errorf("want %s (error %v)", expression, err)
	}
}

// await asks again after an error, since the page may be giving way to another.
func (b *tab) await(expression string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		holds, err := b.eval(`return document.readyState == "complete" && Boolean(` + expression + ")")
		if holds == true {
			return
		}
		if time.Now().After(deadline) {
			text, _ := b.eval("return document.body.innerText")
			b.Fatalf("gave up waiting for %s (error %v) in:\n%.2000v", expression, err, text)
		}
	}
}

func (b *tab) awaitText(phrase string) {
	b.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", phrase))
}

// click uses the mouse, so it fails on what is hidden or covered.
func (b *tab) click(selector string) {
	b.Helper()
	b.await(fmt.Sprintf("$(%q)?.checkVisibility()", selector))
	at, err := b.eval(fmt.Sprintf(`const it = $(%q); it.scrollIntoView({block: "center"});
		const box = it.getClientRects()[0]; return [box.x + box.width / 2, box.y + box.height / 2]`, selector))
	b.must(err)
	b.do(chromedp.MouseClickXY(at.([]any)[0].(float64), at.([]any)[1].(float64)))
}

func (b *tab) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// hurry makes the present page update many times a second, and counts its requests in window.requests.
func (b *tab) hurry() {
	b.Helper()
	b.run(`const [later, get] = [setTimeout, fetch];
		window.requests = 0;
		window.pause = ms => new Promise(done => later(done, ms));
		window.setTimeout = (f, ms) => later(f, Math.min(ms, 150));
		window.fetch = (...args) => (requests++, get(...args));
		document.dispatchEvent(new Event("visibilitychange"));`)
}
