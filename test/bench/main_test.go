package bench

import (
	"flag"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	sizes         = flag.String("sizes", "", "cluster sizes, with commas; by default each row has its own")
	trials        = flag.Int("trials", 20, "crashes behind each median")
	clusterTrials = flag.Int("cluster-trials", 3, "new clusters behind each line of the Failover row")
	crashes       = flag.Int("crashes", 100, "single crashes in the largest cluster of the Scale row")
	idle          = flag.Duration("idle", time.Minute, "how long an idle cluster is measured")
	nodeDays      = flag.Float64("node-days", 3, "virtual time behind each rate of false verdicts")
	soak          = flag.Duration("soak", 20*time.Minute, "length of the Soak row")
	plotDirectory = flag.String("plots", "../../docs/images", "directory into which the Requests and Tradeoff rows draw")
)

func sizesOr(usual ...int) []int {
	if *sizes == "" {
		return usual
	}
	var given []int
	for size := range strings.SplitSeq(*sizes, ",") {
		given = append(given, must(strconv.Atoi(size)))
	}
	return given
}

// until polls for something whose time is recorded elsewhere.
func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(10 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("gave up waiting until", what)
		}
	}
}
