package cli_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"sigs.k8s.io/yaml"

	"github.com/peerwatch/peerwatch/internal/cli/clitest"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/test/local"
)

func TestTableAndMatrixOfThree(t *testing.T) {
	r := clitest.New(t)
	r.Start([]string{"n10", "n2", "n1"})
	r.SetBackend("n1", clitest.Workstation)
	r.Break(clitest.Fault{Drop: across("n2")})
	r.Eventually(func() string { return r.Run().Out }).Should(MatchRegexp(
		`\ANAME +STATE +READY +CONFIDENCE +WITNESSES +REASON +RTT +LOSS +EVIDENCE +BACKEND +ACTION
n1 +ACTIVE +True +0.85 +1/2 +Proven +[0-9.]+ms +0% +\d+s +Ready +none
n2 +SUSPECT +False +0.00 +0/2 +Isolated +- +- +\d+s +None +unreachable:NoSchedule
n10 +ACTIVE +True .* None +none
\z`))
	r.Eventually(func() string { return r.Run("matrix").Out }).Should(MatchRegexp(`\A3 peers, 6 links: 4 silent, 2 working

TARGET +STATE +FAULT +WITNESSES +SEEN BY
n2 +SUSPECT +silent +2/2 +n1, n10

FROM \\ TO +n1 +n2 +n10
n1 +- +SILENT +[0-9.]+ms
n2 +SILENT +- +SILENT
n10 +[0-9.]+ms +SILENT +-
\z`))
	r.Stop()

	r.Expect(r.Run("-o", "wide", "--no-headers").Out).To(MatchRegexp(`\An1 .* 1 +10.42.2.7:7947 +2x NVIDIA RTX 4090, 3 models\n`))
	var table report.Table
	r.Expect(yaml.UnmarshalStrict([]byte(r.Run("-o", "YAML").Out), &table)).To(Succeed())
	r.Expect(table.Peers).To(HaveExactElements(HaveField("Health", report.Ready), HaveField("Health", report.Suspect), HaveField("Name", "n10")))
}

func TestMatrixOfManyLeadsWithTheFault(t *testing.T) {
	r := clitest.New(t)
	r.Populate(60, "gpu-41")
	out := r.Run("matrix").Out
	r.Expect(out).To(MatchRegexp(`\A60 peers, 300 links: 5 silent, 5 unknown, 290 working\n\nTARGET .*\ngpu-41 +SUSPECT +silent +5/5 +gpu-3, gpu-14, gpu-42, `))
	r.Expect(out).To(MatchRegexp(`\ngpu-42 +4 X( [.o-]){5}\n`))
	r.Expect(strings.Split(out, "\n")).To(And(HaveEach(MatchRegexp(`^.{0,100}$`)), HaveLen(17)))

	r.Expect(strings.Count(r.Run("matrix", "--all").Out, " o")).To(BeNumerically(">=", 290))
	r.Expect(r.Run("matrix", "gpu-7").Out).To(HavePrefix("11 peers, 10 links: 10 working\n"))
	r.Refuses(r.Run("matrix", "gpu-700"), `there is no peer "gpu-700"; the nearest names are gpu-7, `)
}

func TestWatchPrintsEachChange(t *testing.T) {
	r := clitest.New(t)
	r.Start(three)
	text, stream := r.Begin("--watch"), r.Begin("-w", "-o", "json")
	r.Eventually(text.Out).Should(gbytes.Say(`TIME +NAME +STATE(?s:.*)\d\d:\d\d:\d\d +n2 +ACTIVE`))
	r.Eventually(stream.Out).Should(gbytes.Say(`"name": "n3"`))
	r.Break(clitest.PowerOff("n2"))
	r.Eventually(text.Out).Should(gbytes.Say(`n2 +SUSPECT .* unreachable:NoSchedule`))
	r.Eventually(stream.Out).Should(gbytes.Say(`"name": "n2",\s+"state": "SUSPECT"`))
	r.Break(clitest.Fault{})
	r.Eventually(text.Out).Should(gbytes.Say(`n2 +ACTIVE +True .* none`))
	r.WaitForNodeState("n2", local.Ready)

	r.Stop()
	r.Lease("", 1)
	r.Eventually(text.Err).Should(gbytes.Say("warning: No controller is running"))
	r.Expect(r.Reset(r.Ctx)).To(Succeed())
	r.Eventually(text.Out).Should(gbytes.Say(`n2 +DELETED`))
	r.Expect(text.Interrupt()).To(BeZero())
}
