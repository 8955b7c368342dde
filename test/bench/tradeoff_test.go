package bench

import (
	"fmt"
	"image/color"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/peerwatch/peerwatch/test/sim"
)

// TestTradeoff plots detection time against false verdicts under short outages, the fault that both systems find hardest.
func TestTradeoff(t *testing.T) {
	const size = 5
	tb := newTable(t, fmt.Sprintf("Speed against false verdicts, simulated, %d peers, %s", size, outages.name),
		"System", "Setting", "Steady peer, median", "Flaky peer, median", "False verdicts per node-day")
	p := newPlot()
	p.Title.Text = fmt.Sprintf("%d peers, each with %s (simulated)", size, outages.name)
	p.X.Label.Text, p.Y.Label.Text = "Crash to verdict, median seconds", "False verdicts per node-day"
	p.Y.Scale = plot.LogScale{}
	p.Y.Tick.Marker = plot.ConstantTicks{{Value: 0.3, Label: "0.3"}, {Value: 1, Label: "1"}, {Value: 3, Label: "3"}, {Value: 10, Label: "10"}, {Value: 30, Label: "30"}, {Value: 100, Label: "100"}, {Value: 300, Label: "300"}}

	series := func(name string, ink color.Color, settings ...system) {
		var steady, flaky plotter.XYs
		var labels []string
		for _, sys := range settings {
			rate := outages.falseVerdicts(t, sys, size).perDay()
			fast, slow := calm.detection(t, sys, size).median(), outages.detection(t, sys, size).median()
			tb.row(name, sys.name, seconds(fast), seconds(slow), fmt.Sprintf("%.1f", rate))
			if rate == 0 { // a logarithmic axis has no zero
				rate, sys.name = 1 / *nodeDays, sys.name+" (none seen)"
			}
			steady, flaky = append(steady, plotter.XY{X: fast.Seconds(), Y: rate}), append(flaky, plotter.XY{X: slow.Seconds(), Y: rate})
			labels = append(labels, sys.name)
			tie := must(plotter.NewLine(plotter.XYs{steady[len(steady)-1], flaky[len(flaky)-1]}))
			tie.Color, tie.Dashes = ink, []vg.Length{2, 2}
			p.Add(tie)
		}
		dots := func(at plotter.XYs, shape draw.GlyphDrawer, legend string) {
			s := must(plotter.NewScatter(at))
			s.GlyphStyle = draw.GlyphStyle{Color: ink, Radius: 4, Shape: shape}
			p.Add(s)
			p.Legend.Add(name+legend, s)
		}
		dots(steady, draw.CircleGlyph{}, ": a steady peer dies")
		dots(flaky, draw.RingGlyph{}, ": a flaky peer dies")
		text := must(plotter.NewLabels(plotter.XYLabels{XYs: steady, Labels: labels}))
		text.Offset = vg.Point{X: 6, Y: 5}
		for i := range text.TextStyle {
			text.TextStyle[i].Color = ink
		}
		p.Add(text)
	}
	timeout := func(rounds int) system {
		return simulated(fmt.Sprint("max-patience ", rounds), func(o *sim.Options) { o.Detector.MaxExtraRounds = rounds })
	}
	series("peerwatch", peerwatchColor, timeout(0), timeout(4), system{"default", peerwatch.with})
	series("memberlist", referenceColor, bubbled("timers x 1/3", retuned), bubbled("timers x 2/3", 2.0/3), bubbled("LAN default", 1), bubbled("timers x 1.5", 1.5))
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, p.X.Max+2, p.Y.Min/2, p.Y.Max*2
	savePlot(p, 5*vg.Inch, "tradeoff.png")
}
