package settings

import (
	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/evaluator"
)

// BindEvaluator adds the controller's flags, with c's values as their defaults.
func BindEvaluator(fs *pflag.FlagSet, c *evaluator.Config) {
	bindShared(fs, &c.Hysteresis, &c.Scoring)
	fs.DurationSliceVar(&c.Hysteresis.Damping, "relapse-damping", c.Hysteresis.Damping, "how long a peer must stay good after its first, second and later flap")
	fs.DurationVar(&c.Hysteresis.FlapWindow, "relapse-window", c.Hysteresis.FlapWindow, "how soon after a recovery a demotion is a flap")
	fs.IntVar(&c.Witnesses, "witnesses", c.Witnesses, "peers that probe each peer")
	fs.IntVar(&c.Quorum, "quorum", c.Quorum, "fewest witnesses that can demote or prove a peer, where it has that many")
	fs.IntVar(&c.MaxTargets, "max-targets", c.MaxTargets, "most Nodes given to one prober as targets")
	fs.DurationVar(&c.Settle, "settle", c.Settle, "time for the reports of one fault to come in; three of the probers' rounds")
	fs.DurationVar(&c.VerificationTimeout, "inquiry-wait", c.VerificationTimeout, "how long a verification stays open after its first acknowledgement")
	fs.DurationVar(&c.ReportTimeout, "absent-after", c.ReportTimeout, "how long a prober may go without writing; over three of its refresh intervals")
	fs.DurationVar(&c.ReplaceAfter, "replace-after", c.ReplaceAfter, "how long a lost witness is waited for while a quorum remains")
	fs.DurationVar(&c.SoloAfter, "solo-after", c.SoloAfter, "time without any witness before a SUSPECT peer's own word promotes it")
	fs.DurationVar(&c.ProberGrace, "prober-grace", c.ProberGrace, "time allowed for replacing a prober pod")
	fs.DurationVar(&c.KubeletTimeout, "kubelet-timeout", c.KubeletTimeout, "how long a Node's Lease may go unrenewed before its kubelet counts as down; at least half of the Lease's duration is allowed")
	fs.DurationVar(&c.DegradedAfter, "degraded-after", c.DegradedAfter, "how long most witnesses must report DEGRADED")
}

// CheckEvaluator names every flag that makes no sense.
func CheckEvaluator(c evaluator.Config) error {
	var p problems
	p.checkShared(c.Hysteresis, c.Scoring)
	p.positive("relapse-window", c.Hysteresis.FlapWindow)
	p.within("witnesses", c.Witnesses, 2, 16)
	p.require(2 <= c.Quorum && c.Quorum <= c.Witnesses, "quorum", "be from 2 to --witnesses: one Byzantine node must not demote a peer")
	p.require(2*c.Witnesses <= c.MaxTargets && c.MaxTargets <= 64, "max-targets", "be from twice --witnesses to 64")
	p.positive("settle", c.Settle)
	p.positive("inquiry-wait", c.VerificationTimeout)
	p.require(c.ReportTimeout > c.VerificationTimeout, "absent-after", "be longer than --inquiry-wait")
	p.positive("replace-after", c.ReplaceAfter)
	p.positive("solo-after", c.SoloAfter)
	p.positive("prober-grace", c.ProberGrace)
	p.positive("kubelet-timeout", c.KubeletTimeout)
	p.positive("degraded-after", c.DegradedAfter)
	return p.err()
}
