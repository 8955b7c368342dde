package bench

import (
	"image/color"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

var (
	peerwatchColor = color.RGBA{G: 90, B: 181, A: 255}
	referenceColor = color.RGBA{R: 200, G: 80, A: 255}
)

func newPlot() *plot.Plot {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	p := plot.New()
	p.Legend.Top = true
	p.Add(plotter.NewGrid())
	return p
}

func savePlot(p *plot.Plot, height vg.Length, fileName string) {
	check(p.Save(8*vg.Inch, height, filepath.Join(*plotDirectory, fileName)))
}
