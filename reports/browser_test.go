package reports_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// findChromium installs a browser if the machine has none.
func findChromium() string {
	GinkgoHelper()
	var complaint strings.Builder
	find := exec.Command("../.ci/browser")
	find.Stderr = &complaint
	path, err := find.Output()
	Expect(err).NotTo(HaveOccurred(), complaint.String)
	return strings.TrimSpace(string(path))
}

// startBrowser runs a headless browser until the calling container ends.
func startBrowser() context.Context {
	GinkgoHelper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(findChromium()), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	DeferCleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	DeferCleanup(closeBrowser)
	Expect(chromedp.Do(browser)).To(Succeed())
	return browser
}

// tab is a page in the browser.
type tab struct {
	ctx context.Context
	url string

	mu       sync.Mutex
	problems []string
}

// openTab shows a page from a folder that holds nothing else. The spec fails if the page writes to the console or
// asks for anything.
func openTab(browser context.Context, page string) *tab {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "report.html")
	write(path, page)
	t := &tab{url: (&url.URL{Scheme: "file", Path: path}).String()}
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(t.notice))
	DeferCleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	DeferCleanup(cancel)
	t.ctx = ctx
	DeferCleanup(func() { Expect(t.takeProblems()).To(BeEmpty()) })
	t.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate(t.url))
	return t
}

func (t *tab) notice(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != t.url && !strings.HasPrefix(e.Request.URL, "data:") {
			t.problems = append(t.problems, "request: "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		t.problems = append(t.problems, "log: "+e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		t.problems = append(t.problems, fmt.Sprint("console: ", e.Type))
	case *runtime.EventExceptionThrown:
		t.problems = append(t.problems, fmt.Sprint("exception: ", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	}
}

func (t *tab) takeProblems() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	problems := t.problems
	t.problems = nil
	return problems
}

func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(t.ctx, steps...)).To(Succeed())
}

func (t *tab) click(selector string) {
	GinkgoHelper()
	t.do(chromedp.Click(chromedp.CSS(selector)))
}

// press sends keys to an element.
func (t *tab) press(selector, keys string) {
	GinkgoHelper()
	t.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// texts returns the text of the matching elements that a reader can see.
func (t *tab) texts(selector string) []string {
	GinkgoHelper()
	return evaluate[[]string](t, "[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", selector)
}

// cutOff returns the text of the matching elements that reach past the screen, or past what scrolls them.
func (t *tab) cutOff(selector string) []string {
	GinkgoHelper()
	Expect(t.texts(selector)).NotTo(BeEmpty())
	return evaluate[[]string](t, `[...document.querySelectorAll(%q)]
		.filter(e => e.getBoundingClientRect().right > 1 + Math.min(innerWidth, e.closest(".scroll").getBoundingClientRect().right))
		.map(e => e.textContent)`, selector)
}

// downloads lets the page save files, and returns what reads them.
func (t *tab) downloads() func(name string) ([]byte, error) {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	allow := cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	Expect(chromedp.Call(t.ctx, cdpbrowser.SetDownloadBehavior, allow)).Error().NotTo(HaveOccurred())
	return func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) }
}

func (t *tab) unfoldAll() {
	GinkgoHelper()
	Expect(evaluate[int](t, `[...document.querySelectorAll("details")].map(d => d.open = true).length`)).To(BeNumerically(">", 0))
}

func evaluate[T any](t *tab, format string, args ...any) T {
	GinkgoHelper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	Expect(err).NotTo(HaveOccurred())
	return value
}
