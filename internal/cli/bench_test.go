package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/test/local"
)

// BenchmarkCommands times bin/kubectl-peers from its start to its exit, or to
// its first line if it goes on running. Run it with -benchtime 5x.
func BenchmarkCommands(b *testing.B) {
	for _, peers := range []int{100, 1000} {
		b.Run(fmt.Sprint("peers=", peers), func(b *testing.B) {
			r := clitest.New(b)
			r.Populate(peers, "gpu-7")
			for _, c := range []struct {
				name    string
				args    []string
				status  int
				endless bool
			}{
				{name: "table"},
				{name: "json", args: []string{"-o", "json"}},
				{name: "watch", args: []string{"--watch"}, endless: true},
				{name: "why", args: []string{"why", "gpu-7"}},
				{name: "matrix", args: []string{"matrix"}},
				{name: "doctor", args: []string{"doctor"}, status: 1},
				{name: "ui", args: []string{"ui"}, endless: true},
				{name: "hold", args: []string{"hold", "gpu-7", "--reason", "benchmark", "--for", "1h"}},
				{name: "release", args: []string{"release", "gpu-7"}},
				{name: "enroll", args: []string{"enroll", "studio", "--public-key", key(1)}},
				{name: "version", args: []string{"version"}},
				{name: "complete", args: []string{"__complete", "why", ""}},
				{name: "cleanup", args: []string{"cleanup", "--force"}},
			} {
				b.Run(c.name, func(b *testing.B) {
					g := NewWithT(b)
					var cpu time.Duration
					for b.Loop() {
						if c.name == "cleanup" {
							b.StopTimer()
							r.ApplyNodeStates()
							b.StartTimer()
						}
						cmd := exec.Command(local.Program("kubectl-peers"), c.args...)
						cmd.Env = append(cmd.Environ(), "KUBECONFIG="+r.Kubeconfig)
						out, err := cmd.StdoutPipe()
						g.Expect(err).NotTo(HaveOccurred())
						g.Expect(cmd.Start()).To(Succeed())
						_, err = bufio.NewReader(out).ReadString('\n')
						g.Expect(err).NotTo(HaveOccurred())
						if c.endless {
							g.Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
						}
						g.Expect(io.Copy(io.Discard, out)).Error().NotTo(HaveOccurred())
						_ = cmd.Wait() // the status is checked next
						g.Expect(cmd.ProcessState.ExitCode()).To(Equal(c.status))
						cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
					}
					b.ReportMetric(cpu.Seconds()/float64(b.N), "plugin-cpu-s/op")
				})
			}
		})
	}
}
