package integration

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/test/apiserver"
	"github.com/peerwatch/peerwatch/test/local"
)

// buildSkewedProber builds the real prober with each time.Now() passed through
// testdata/skew.go. Go reads the clock without libc, so nothing outside a process can shift it.
func buildSkewedProber(dir string) {
	sources := filepath.Join(apiserver.Root(), "internal", "prober")
	replace := map[string]string{filepath.Join(sources, "skew.go"): must(filepath.Abs("testdata/skew.go"))}
	for _, file := range must(filepath.Glob(filepath.Join(sources, "*.go"))) {
		replace[file] = filepath.Join(dir, filepath.Base(file))
		skewed := bytes.ReplaceAll(must(os.ReadFile(file)), []byte("time.Now()"), []byte("skew(time.Now())"))
		Expect(os.WriteFile(replace[file], skewed, 0o600)).To(Succeed())
	}
	overlay := filepath.Join(dir, "overlay.json")
	Expect(os.WriteFile(overlay, must(json.Marshal(struct{ Replace map[string]string }{replace})), 0o600)).To(Succeed())
	Expect(local.Build(dir, []string{"prober"}, "-overlay="+overlay)).To(Succeed())
}

var _ = Describe("Clocks that are weeks off, or step either way", func() {
	It("change nothing, and their owners are still believed", func() {
		const week = 7 * 24 * time.Hour
		dir := GinkgoT().TempDir()
		buildSkewedProber(dir)
		setClock := func(name string, offset time.Duration) {
			Expect(os.WriteFile(filepath.Join(dir, name), []byte(offset.String()), 0o600)).To(Succeed())
		}
		offsets := map[string]time.Duration{"a": 3 * week, "b": -3 * week}

		startManager()
		startProber("c")
		cluster.Bin = dir
		for name, offset := range offsets {
			setClock(name, offset)
			GinkgoT().Setenv("SKEW_FILE", filepath.Join(dir, name))
			startProber(name, "--refresh-interval=1s")
		}
		awaitProven("a", "b", "c")
		past := record()
		for name, offset := range offsets {
			Expect(observations(client.MatchingFields{"spec.observer": name})).To(
				HaveEach(HaveField("Spec.ReportedAt.Time", BeTemporally("~", time.Now().Add(offset), time.Hour))))
			for _, o := range must(observations(client.MatchingFields{"spec.observer": name})) {
				Expect(o.Spec.Written()).To(BeTemporally("~", time.Now(), time.Hour), "the age that people see")
			}
			Eventually(observations).WithArguments(client.MatchingFields{"spec.observer": name}).Should(HaveEach(HaveField("ManagedFields", BeEmpty())))
		}

		for _, step := range []time.Duration{week, -2 * week} {
			for name := range offsets {
				offsets[name] += step
				setClock(name, offsets[name])
				Eventually(probers[name].Log).Should(ContainSubstring("wall clock off by %s, monotonic by 0s", offsets[name]))
			}
			const writes = `peerwatch_prober_writes_total{result="ok"}`
			Eventually(metric).WithArguments(probers["a"].URL(), writes).Should(BeNumerically(">=", must(metric(probers["a"].URL(), writes))+3))
		}
		past.expectUntouched("a", "b", "c")

		probers["c"].Kill()
		awaitLook(suspect, "c")
		past.expectUntouched("a", "b")
		for _, reason := range []string{"ClockAhead", "Stale", "Replayed"} {
			Expect(metric(managerURL, `peerwatch_rejections_total{reason="`+reason+`"}`)).To(BeZero(), reason)
		}
	})
})
