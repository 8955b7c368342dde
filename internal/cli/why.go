package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
	"github.com/peerwatch/peerwatch/internal/cli/report"
	"github.com/peerwatch/peerwatch/internal/cli/term"
)

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why NAME",
		Short:   "Explain one peer's verdict, its likely cause and what was done about it",
		Example: "  kubectl peers why gpu-2",
		Args:    oneName, ValidArgsFunction: a.completePeer,
	}
	o := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.read(cmd.Context(), cluster.About(args[0])...)
		if err != nil {
			return err
		}
		why := report.New(s).Why(args[0])
		a.warn(why.Warnings...)
		return show(a.Out, o, why, printWhy)
	}
	return cmd
}

const indent = "  "

func printWhy(p *term.Printer, why report.Why) {
	p.Line(cell(why.Headline, healthTones[why.Health]))
	paragraphs(p, "", why.Verdict...)
	if why.Cause != nil {
		paragraphs(p, "Likely cause", why.Cause.Text)
	}
	printLinks(p, "What its witnesses see", why.Inbound)
	printLinks(p, "What it sees", why.Outbound)
	paragraphs(p, "Confidence", why.Arithmetic...)
	paragraphs(p, "Timing", why.Timing...)
	paragraphs(p, "Node", why.Node...)
	paragraphs(p, "Services", why.Services...)
	paragraphs(p, "Pods", why.Pods...)
	printEvents(p, "Evicted or held back", why.Evictions, func(e report.Event) string { return e.Object + " " })
	paragraphs(p, "Backend", why.BackendNotes...)
	printEvents(p, "History", why.History, func(report.Event) string { return "" })
}

func paragraphs(p *term.Printer, heading string, texts ...string) {
	if heading != "" && len(texts) > 0 {
		p.Heading(heading)
	}
	for _, text := range texts {
		p.Paragraph(plain(indent), text)
	}
}

func printLinks(p *term.Printer, heading string, links []report.Link) {
	if len(links) == 0 {
		return
	}
	p.Heading(heading)
	rows := [][]term.Cell{term.Cells(term.Faint, "PROBE", "RTT", "LOSS", "AGE", "CONFIDENCE", "RESULT")}
	for _, l := range links {
		tone := linkTones[l.State]
		if l.Discounted {
			tone = term.Faint
		}
		rows = append(rows, []term.Cell{
			plain(l.Observer + " -> " + l.Target), measure(l.RTTMicros, report.RoundTrip), measure(l.LossPercent, percent),
			measure(l.AgeSeconds, seconds), plain(l.Confidence), cell(l.Evidence, tone),
		})
	}
	p.Rows(&term.Table{Indent: indent}, rows)
}

func printEvents(p *term.Printer, heading string, events []report.Event, subject func(report.Event) string) {
	if len(events) > 0 {
		p.Heading(heading)
	}
	for _, e := range events {
		p.Paragraph(cell(fmt.Sprintf("%s%5s ago  ", indent, seconds(e.AgeSeconds)), term.Faint), subject(e)+e.Reason+": "+e.Message)
	}
}
