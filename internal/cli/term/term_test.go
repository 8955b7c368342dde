package term

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestSafeSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for text, expected := range map[string]string{
		`plain 'é' 模型 \ "x"`: `plain 'é' 模型 \ "x"`,
		"\x1b[2J\a":          `\x1b[2J\a`,
		"a\r\nb\t":           `a\r\nb\t`,
		"\u009b1m\u202e":     `\u009b1m\u202e`,
		"\x9b1m":             "\uFFFD1m",
	} {
		NewWithT(t).Expect(Safe(text)).To(Equal(expected))
	}
}

func TestEncodingsHoldNoControls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, text := NewWithT(t), rapid.String().Draw(t, "text")
		encoded, err := JSON(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(bytes.ContainsFunc(bytes.TrimSuffix(encoded, []byte("\n")), unprintable)).To(BeFalse())
		var back string
		g.Expect(json.Unmarshal(encoded, &back)).To(Succeed())
		g.Expect(back).To(Equal(text))

		encoded, err = YAML(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(encoded)).NotTo(MatchRegexp(`[\x00-\x08\x0b-\x1f\x7f-\x9f]`))
	})
}

func TestColourDoesNotMoveColumns(t *testing.T) {
	g := NewWithT(t)
	render := func(onTerminal bool) string {
		var out strings.Builder
		p := NewPrinter(&out)
		p.colour = p.colour || onTerminal
		p.Rows(&Table{}, [][]Cell{{{"é\a", Bad}, {"b", Plain}}, {{"wider", Plain}, {"", Plain}}})
		g.Expect(p.Flush()).To(Succeed())
		return out.String()
	}
	g.Expect(render(false)).To(Equal("é\\a    b\nwider\n"))
	g.Expect(render(true)).To(Equal("\x1b[31mé\\a\x1b[0m    b\nwider\n"))
}
