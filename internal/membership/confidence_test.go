package membership

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

// forAll checks a property on at least 300 generated cases: rapid draws 100 in each pass.
func forAll(t *testing.T, property func(*rapid.T, Gomega)) {
	t.Helper()
	for range 3 {
		rapid.Check(t, func(t *rapid.T) { property(t, NewWithT(t)) })
	}
}

func TestConfidence(t *testing.T) {
	for _, row := range []struct {
		proof, freshness float64
		agree, disagree  int
		expected         float64
	}{
		{0, 1, 2, 0, 0},
		{0, 1, 0, 1, 0},
		{1, 0, 0, 0, 0.34},
		{1, 1, 2, 0, 1},
		{1, 1, 0, 1, 0.50},
		{1, 0.5, 1, 0, 0.665},
		{0.05, 1, 0, 2, 0.025},
		{1, 1, 1, 1, 0.95},
		{1, 1, 2, 3, 0.50},
		{1, 1, 9, 0, 1},
		{ProofRelayed, 1, 2, 0, 0.9},
	} {
		got := Factors{row.proof, row.freshness, WitnessFactor(row.agree, row.disagree)}.Confidence()
		NewWithT(t).Expect(got).To(BeNumerically("~", row.expected, 1e-9), "%+v", row)
	}
}

var (
	anyUnit    = rapid.Float64Range(0, 1)
	anyCount   = rapid.IntRange(0, 16)
	anyFactors = rapid.Custom(func(t *rapid.T) Factors {
		return Factors{anyUnit.Draw(t, "proof"), anyUnit.Draw(t, "freshness"), WitnessFactor(anyCount.Draw(t, "agree"), anyCount.Draw(t, "disagree"))}
	})
)

func TestZeroProofGivesZero(t *testing.T) {
	forAll(t, func(t *rapid.T, g Gomega) {
		f := anyFactors.Draw(t, "factors")
		f.Proof = 0
		g.Expect(f.Confidence()).To(BeZero())
		g.Expect(DefaultScoring().Sufficient(f)).To(BeFalse())
	})
}

func TestConfidenceNeverFallsAsAFactorRises(t *testing.T) {
	forAll(t, func(t *rapid.T, g Gomega) {
		f, to := anyFactors.Draw(t, "factors"), anyUnit.Draw(t, "to")
		for _, raised := range []Factors{
			{max(f.Proof, to), f.Freshness, f.Witness},
			{f.Proof, max(f.Freshness, to), f.Witness},
			{f.Proof, f.Freshness, max(f.Witness, to)},
		} {
			g.Expect(raised.Confidence()).To(BeNumerically(">=", f.Confidence()))
		}
	})
}

func TestAgreementNeverHurtsAndDissentNeverHelps(t *testing.T) {
	forAll(t, func(t *rapid.T, g Gomega) {
		agree, disagree := anyCount.Draw(t, "agree"), anyCount.Draw(t, "disagree")
		g.Expect(WitnessFactor(agree+1, disagree)).To(BeNumerically(">=", WitnessFactor(agree, disagree)))
		g.Expect(WitnessFactor(agree, disagree+1)).To(BeNumerically("<=", WitnessFactor(agree, disagree)))
	})
}

func TestConfidenceNeverExceedsProofHoweverOftenRelayed(t *testing.T) {
	forAll(t, func(t *rapid.T, g Gomega) {
		proof := anyUnit.Draw(t, "proof")
		for _, hop := range rapid.SliceOfN(anyFactors, 1, 20).Draw(t, "hops") {
			hop.Proof = proof
			g.Expect(hop.Confidence()).To(BeNumerically("<=", proof))
			proof = hop.Confidence()
		}
	})
}

func TestConfidenceIsClamped(t *testing.T) {
	wild := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	forAll(t, func(t *rapid.T, g Gomega) {
		f := Factors{wild.Draw(t, "proof"), wild.Draw(t, "freshness"), wild.Draw(t, "witness")}
		g.Expect(f.Confidence()).To(And(BeNumerically(">=", 0), BeNumerically("<=", 1)))
	})
}

func TestFreshness(t *testing.T) {
	for seconds, expected := range map[time.Duration]float64{-1: 1, 0: 1, 60: 1, 90: 0.75, 120: 0.5, 180: 0, 3600: 0} {
		NewWithT(t).Expect(DefaultScoring().Freshness(seconds*time.Second)).To(Equal(expected), "at %d s", seconds)
	}
}

func TestSufficient(t *testing.T) {
	for f, expected := range map[Factors]bool{
		{ProofDirect, 1, 0.70}:    true,
		{ProofDirect, 1, 0.69}:    false,
		{ProofDirect, 0.5, 0.95}:  false,
		{ProofRelayed, 0.5, 0.85}: true,
		{ProofRelayed, 1, 0.50}:   false,
		{0.5, 1, 1}:               false,
	} {
		NewWithT(t).Expect(DefaultScoring().Sufficient(f)).To(Equal(expected), "%+v", f)
	}
}
