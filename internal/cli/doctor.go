package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/internal/cli/term"
	"github.com/peerwatch/peerwatch/internal/version"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the installation and the mesh, and give a remedy for each problem",
		Long:  "Check the installation and the mesh, and give a remedy for each problem.\n\nThe exit status is 0 only if every check was made and found none.",
		Args:  cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	o := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		queries := []cluster.Query{
			cluster.AllPeers(), cluster.AllObservations(), cluster.AllNodes(), cluster.LeaderLease(),
			cluster.OurPods(), cluster.OurDaemonSets(), cluster.OurPolicies(), cluster.OurBindings(),
			cluster.OurControllerRevisions(), cluster.OurReplicaSets(),
		}
		s, err := a.read(cmd.Context(), append(queries, cluster.AllPodTemplates()...)...)
		if err != nil {
			return err
		}
		d := report.New(s).Diagnose(version.Version)
		if err := show(a.Out, o, d, printDiagnosis); err != nil || d.Problems == 0 {
			return err
		}
		return errReported
	}
	return cmd
}

func printDiagnosis(p *term.Printer, d report.Diagnosis) {
	tones := map[report.Outcome]term.Tone{report.OK: term.Good, report.Note: term.Caution, report.Problem: term.Bad}
	for _, f := range d.Findings {
		p.Paragraph(cell(fmt.Sprintf("%-9s%-12s", f.Outcome, f.Check), tones[f.Outcome]), f.Message)
		if f.Remedy != "" {
			p.Paragraph(cell(fmt.Sprintf("%21s", "-> "), term.Faint), f.Remedy)
		}
	}
	p.Line()
	if d.Problems == 0 {
		p.Line(cell("All is well.", term.Good))
	} else {
		p.Line(cell(report.Count(d.Problems, "problem")+" found.", term.Bad))
	}
}
