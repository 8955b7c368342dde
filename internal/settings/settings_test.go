package settings_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/settings"
)

// checker parses a command line as a program does.
func checker[C any](defaults func() C, bind func(*pflag.FlagSet, *C), check func(C) error) func(*testing.T, string) error {
	return func(t *testing.T, line string) error {
		c, fs := defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
		bind(fs, &c)
		NewWithT(t).Expect(fs.Parse(strings.Fields(line))).To(Succeed())
		return check(c)
	}
}

var (
	prober  = checker(detector.DefaultConfig, settings.BindDetector, settings.CheckDetector)
	manager = checker(evaluator.DefaultConfig, settings.BindEvaluator, settings.CheckEvaluator)
)

// refuses checks that each line is refused by an error that names its first flag.
func refuses(t *testing.T, program func(*testing.T, string) error, lines ...string) {
	t.Helper()
	for _, line := range lines {
		flag, _, _ := strings.Cut(line, "=")
		NewWithT(t).Expect(program(t, line)).To(MatchError(MatchRegexp(flag+`( |$|\n)`)), line)
	}
}

func TestSensibleSettingsPass(t *testing.T) {
	g := NewWithT(t)
	for _, line := range []string{"", "--dead-hold=1s --demote-threshold=1 --promote-threshold=1", "--direct-confidence=0.85 --relayed-confidence=0"} {
		g.Expect(prober(t, line)).To(Succeed(), line)
		g.Expect(manager(t, line)).To(Succeed(), line)
	}
	g.Expect(prober(t, "--round-interval=10s --round-jitter=2s --early-retry=false --relays=0 --pad-every=0")).To(Succeed())
	g.Expect(manager(t, "--witnesses=2 --relapse-damping=0s")).To(Succeed())
}

func TestBothProgramsRefuse(t *testing.T) {
	lines := []string{
		"--demote-threshold=0", "--promote-threshold=0", "--recovery-grace=0", "--recovery-grace=3", "--dead-hold=0s", "--dead-hold=-1m",
		"--report-overdue=0s", "--report-overdue=4m", "--report-ttl=1m",
		"--direct-confidence=0", "--direct-confidence=0.9", "--direct-confidence=70", "--direct-confidence=NaN",
		"--relayed-confidence=-0.1", "--relayed-confidence=0.8", "--relayed-confidence=NaN",
	}
	refuses(t, prober, lines...)
	refuses(t, manager, lines...)
}

func TestTheProberRefuses(t *testing.T) {
	refuses(t, prober,
		"--round-interval=0s", "--round-interval=100ms", "--round-interval=20s", "--round-jitter=-1ms", "--round-jitter=1s",
		"--attempts=1", "--attempts=21", "--connect-interval=1ms", "--attempt-gap=0s", "--attempt-gap=1s", "--relays=-1", "--relays=9", "--pad-every=-1",
		"--loss-window=0", "--degraded-loss=101", "--degraded-loss=10", "--clear-loss=-1", "--clear-loss=20", "--slow-rtt=0s",
		"--max-patience=-1", "--patience-half-life=0s", "--refresh-interval=400ms", "--refresh-interval=1m",
		"--packet-rate=39", "--packet-rate=-1",
	)
}

func TestTheManagerRefuses(t *testing.T) {
	refuses(t, manager,
		"--relapse-damping=8s,2s", "--relapse-damping=-1s", "--relapse-window=0s",
		"--witnesses=1", "--witnesses=9", "--quorum=1", "--quorum=6", "--max-targets=9", "--max-targets=65",
		"--settle=0s", "--inquiry-wait=0s", "--inquiry-wait=1m", "--absent-after=3s",
		"--replace-after=0s", "--solo-after=0s", "--prober-grace=0s", "--degraded-after=0s",
	)
}

func TestEveryWrongFlagIsNamedAtOnce(t *testing.T) {
	NewWithT(t).Expect(manager(t, "--settle=0s --dead-hold=0s")).To(MatchError("--dead-hold must be at least 1s\n--settle must be above zero"))
}
