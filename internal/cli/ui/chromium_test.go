//go:build e2e

package ui_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/cli/clitest"
)

// browser speaks the DevTools protocol over pipes, which takes no port and no library.
type browser struct {
	*clitest.Rig
	in, out *os.File
	replies *bufio.Reader
	calls   int
	session string
	// complaints are uncaught exceptions and what the console logged, refusals under the content policy among them.
	complaints []string
}

type params map[string]any

func launch(r *clitest.Rig) *browser {
	profile, err := os.MkdirTemp("", "peerwatch-chromium-")
	r.Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	b := &browser{Rig: r}
	cmd.ExtraFiles = make([]*os.File, 2)
	cmd.ExtraFiles[0], b.in, err = os.Pipe()
	r.Expect(err).NotTo(HaveOccurred())
	b.out, cmd.ExtraFiles[1], err = os.Pipe()
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(cmd.Start()).To(Succeed(), "this test needs chromium on PATH")
	for _, file := range cmd.ExtraFiles {
		r.Expect(file.Close()).To(Succeed())
	}
	r.T.Cleanup(func() {
		_, _ = b.in.Close(), b.out.Close() // which ends it
		_, _ = cmd.Wait(), os.RemoveAll(profile)
	})
	b.replies = bufio.NewReader(b.out)

	target := call[struct{ TargetID string }](b, "Target.createTarget", params{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}).SessionID
	b.do("Runtime.enable", nil)
	b.do("Log.enable", nil)
	b.resize(1440, 860)
	return b
}

func call[Result any](b *browser, method string, p params) Result {
	b.T.Helper()
	b.calls++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{b.calls, method, p, b.session})
	b.Expect(err).NotTo(HaveOccurred())
	b.Expect(b.in.Write(append(request, 0))).Error().NotTo(HaveOccurred())
	b.Expect(b.out.SetReadDeadline(time.Now().Add(2 * time.Minute))).To(Succeed())
	for {
		raw, err := b.replies.ReadBytes(0)
		b.Expect(err).NotTo(HaveOccurred())
		var reply struct {
			ID            int
			Method        string
			Params, Error json.RawMessage
			Result        Result
		}
		b.Expect(json.Unmarshal(raw[:len(raw)-1], &reply)).To(Succeed())
		if reply.ID == b.calls {
			b.Expect(string(reply.Error)).To(BeEmpty(), method)
			return reply.Result
		}
		if reply.Method == "Runtime.exceptionThrown" || reply.Method == "Log.entryAdded" {
			b.complaints = append(b.complaints, string(reply.Params))
		}
	}
}

func (b *browser) do(method string, p params) { call[struct{}](b, method, p) }

// eval returns the zero value if the expression throws, as it may while a page loads.
func eval[T any](b *browser, expression string) T {
	return call[struct{ Result struct{ Value T } }](b, "Runtime.evaluate", params{
		"expression": fmt.Sprintf("(() => { try { return %s } catch {} })()", expression), "returnByValue": true,
	}).Result.Value
}

func (b *browser) open(link string) { b.do("Page.navigate", params{"url": link}) }

func (b *browser) resize(width, height int) {
	b.do("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// text waits on what the user can read in the first match.
func (b *browser) text(selector string) AsyncAssertion {
	return b.Eventually(func() string { return eval[string](b, fmt.Sprintf("document.querySelector(%q).innerText", selector)) })
}

// count waits on the number of matches.
func (b *browser) count(selector string) AsyncAssertion {
	return b.Eventually(func() int { return eval[int](b, fmt.Sprintf("document.querySelectorAll(%q).length", selector)) })
}

// click uses the mouse, so it misses whatever is covered or off the screen.
func (b *browser) click(selector string) {
	b.count(selector).ShouldNot(BeZero())
	box := eval[struct{ X, Y, Width, Height float64 }](b, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.do("Input.dispatchMouseEvent", params{"type": kind, "x": box.X + box.Width/2, "y": box.Y + box.Height/2, "button": "left", "clickCount": 1})
	}
}

// photograph saves the page in both colour schemes, if SCREENSHOTS names a directory.
func (b *browser) photograph(name string) {
	directory := os.Getenv("SCREENSHOTS")
	if directory == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		b.do("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
		png := call[struct{ Data []byte }](b, "Page.captureScreenshot", nil).Data
		b.Expect(os.WriteFile(filepath.Join(directory, name+"-"+scheme+".png"), png, 0o644)).To(Succeed())
	}
}
