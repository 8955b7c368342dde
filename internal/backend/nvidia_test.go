//go:build unix

package backend

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// Made up. The files in testdata are recorded.
const (
	madeUpFirst  = "0, GPU-aa-00, NVIDIA GeForce RTX 4090, 24564\n"
	madeUpSecond = "1, GPU-aa-01, NVIDIA GeForce RTX 4090, 24564\n"
	madeUpLost   = "Unable to determine the device handle for GPU1: Unknown Error"
)

var h200 = []membership.GPU{{Name: "NVIDIA H200", Count: 1, MemoryMiB: 143771}}

func rtx(count int32) []membership.GPU {
	return []membership.GPU{{Name: "NVIDIA GeForce RTX 4090", Count: count, MemoryMiB: 24564}}
}

// fakeSMI is a shell script. Beside it, at "$0.name", it may keep files.
func fakeSMI(t *testing.T, script string) NvidiaSMI {
	path := filepath.Join(t.TempDir(), "nvidia-smi")
	NewWithT(t).Expect(os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700)).To(Succeed())
	return NvidiaSMI{Enabled: true, Path: path, MinGPUs: 1}
}

func prints(text string) string { return "printf %s '" + text + "'\n" }

func TestNvidiaSMIOutput(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		expected result
	}{
		"recorded": {
			`[ "$*" = "--query-gpu=index,uuid,name,memory.total --format=csv,noheader,nounits" ] && cat testdata/recorded-h200.txt`,
			result{health: sound, gpus: h200}},
		"recorded, no devices": {"cat testdata/recorded-no-devices.txt; exit 6",
			result{health: down, fault: "exit status 6: No devices were found"}},
		"mixed cards": {prints(madeUpFirst+madeUpSecond) + "cat testdata/recorded-h200.txt",
			result{health: sound, gpus: append(rtx(2), h200...)}},
		"CRLF": {prints(strings.ReplaceAll(madeUpFirst+madeUpSecond, "\n", "\r\n")), result{health: sound, gpus: rtx(2)}},
		"shared memory": {prints("0, GPU-aa-00, NVIDIA GB10, [N/A]\n"),
			result{health: sound, gpus: []membership.GPU{{Name: "NVIDIA GB10", Count: 1}}}},
		"one lost, exit 0": {prints(madeUpFirst + madeUpLost), result{health: impaired, fault: madeUpLost, gpus: rtx(1)}},
		"error in a field": {prints("0, GPU-aa-00, NVIDIA L4, [GPU is lost]"),
			result{health: down, fault: "found 0 of 1 GPUs: 0, GPU-aa-00, NVIDIA L4, [GPU is lost]"}},
		"rows and an error": {prints(madeUpFirst) + "echo bad infoROM >&2; exit 14",
			result{health: impaired, fault: "exit status 14: bad infoROM", gpus: rtx(1)}},
		"silent": {"", result{health: down, fault: "found 0 of 1 GPUs"}},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(newCards(fakeSMI(t, c.script)).run(t.Context())).To(Equal(c.expected))
		})
	}
}

func TestMissingGPU(t *testing.T) {
	g := NewWithT(t)
	one, two := output{stdout: madeUpFirst}, output{stdout: madeUpFirst + madeUpSecond}
	missing := result{health: impaired, fault: "found 1 of 2 GPUs", gpus: rtx(1)}
	g.Expect(newCards(NvidiaSMI{MinGPUs: 2}).evaluate(one)).To(Equal(missing), "fewer than expected")

	c := newCards(NvidiaSMI{MinGPUs: 1})
	g.Expect(c.evaluate(one).health).To(Equal(sound))
	g.Expect(c.evaluate(two).health).To(Equal(sound))
	g.Expect(c.evaluate(one)).To(Equal(missing), "fewer than seen before")
	g.Expect(c.evaluate(two).health).To(Equal(sound))
}

func TestMissingProgram(t *testing.T) {
	got := newCards(NvidiaSMI{Path: filepath.Join(t.TempDir(), "absent"), MinGPUs: 1}).run(t.Context())
	NewWithT(t).Expect(got.health).To(Equal(down))
	NewWithT(t).Expect(got.fault).To(ContainSubstring("absent: no such file"))
}

func TestOutputIsBounded(t *testing.T) {
	out := newProgram(fakeSMI(t, "head -c 1000000 /dev/zero").Path).run(t.Context())
	NewWithT(t).Expect(out.err).NotTo(HaveOccurred())
	NewWithT(t).Expect(out.stdout).To(HaveLen(64 << 10))
}

func TestHungProgramIsKilledAndRecovers(t *testing.T) {
	config := Defaults()
	config.NvidiaSMI = fakeSMI(t, `[ -e "$0.well" ] || exec sleep 600; cat testdata/recorded-h200.txt`)
	config.Timeout = Duration(500 * time.Millisecond)
	g, published := start(t, config)
	g.Eventually(published).Should(Receive(Equal(
		membership.Backend{State: membership.BackendOffline, Message: "nvidia-smi: no answer in 500ms"})))
	g.Expect(os.WriteFile(config.NvidiaSMI.Path+".well", nil, 0o600)).To(Succeed())
	g.Eventually(published).Should(Receive(Equal(membership.Backend{State: membership.BackendReady, GPUs: h200})))
}

// A child that survives the kill and keeps the output open stands in for a
// process stuck in the driver: waiting for either does not return.
func TestUnkillableProgramDoesNotPileUp(t *testing.T) {
	g := NewWithT(t)
	path := fakeSMI(t, `(echo >>"$0.starts"; while [ -e "$0.stuck" ]; do sleep 0.05; done) & wait`).Path
	g.Expect(os.WriteFile(path+".stuck", nil, 0o600)).To(Succeed())
	starts := func() ([]byte, error) { return os.ReadFile(path + ".starts") }
	p := newProgram(path)

	first, giveUp := context.WithCancel(t.Context())
	returned := make(chan output, 1)
	go func() { returned <- p.run(first) }()
	g.Eventually(starts, time.Minute).Should(HaveLen(1))
	giveUp()
	g.Eventually(returned, time.Minute).Should(Receive())

	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		g.Expect(p.run(ctx).err).To(MatchError(context.DeadlineExceeded))
		cancel()
	}
	g.Expect(starts()).To(HaveLen(1))

	g.Expect(os.Remove(path + ".stuck")).To(Succeed())
	g.Expect(p.run(t.Context()).err).NotTo(HaveOccurred())
	g.Expect(starts()).To(HaveLen(2))
}
