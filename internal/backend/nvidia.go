package backend

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// cards checks the GPUs with nvidia-smi.
type cards struct {
	program *program
	// expected starts at the configured minimum and rises to the most ever seen,
	// since a card that fell off the bus may simply be left out.
	expected int
}

func newCards(config NvidiaSMI) *cards {
	return &cards{
		program:  newProgram(config.Path, "--query-gpu=index,uuid,name,memory.total", "--format=csv,noheader,nounits"),
		expected: config.MinGPUs,
	}
}

func (*cards) name() string { return "nvidia-smi" }

func (c *cards) run(ctx context.Context) result { return c.evaluate(c.program.run(ctx)) }

func (c *cards) evaluate(out output) result {
	gpus, count, complaint := parseGPUs(out.stdout)
	c.expected = max(c.expected, count)
	var faults []string
	if count < c.expected && (count > 0 || out.err == nil) {
		faults = append(faults, fmt.Sprintf("found %d of %d GPUs", count, c.expected))
	}
	if out.err != nil {
		faults = append(faults, out.err.Error())
		firstLine, _, _ := strings.Cut(strings.TrimSpace(out.stderr), "\n")
		complaint = cmp.Or(complaint, strings.TrimSpace(firstLine))
	}
	if complaint != "" {
		faults = append(faults, complaint)
	}
	r := result{health: sound, fault: strings.Join(faults, ": "), gpus: gpus}
	if count == 0 {
		r.health = down
	} else if len(faults) > 0 {
		r.health = impaired
	}
	return r
}

// workingGPU matches the row of a sound card. nvidia-smi puts a phrase in
// brackets where it has no value. The ones allowed here are no fault: a card
// may share the system's memory, or hide its size because MIG divides it.
var workingGPU = regexp.MustCompile(
	`^\d+, GPU-[-\w]+, ([^\[].*), (?:(\d{1,9})|\[?N/A\]?|\[Not Supported\]|\[Insufficient Permissions\])$`)

// parseGPUs groups the working cards, and returns the first line that is not one.
func parseGPUs(text string) (gpus []membership.GPU, count int, complaint string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		row := workingGPU.FindStringSubmatch(line)
		if row == nil {
			complaint = cmp.Or(complaint, line)
			continue
		}
		count++
		memory, _ := strconv.Atoi(row[2]) // zero if it is not given
		card := membership.GPU{Name: row[1], Count: 1, MemoryMiB: int32(memory)}
		alike := func(g membership.GPU) bool { return g.Name == card.Name && g.MemoryMiB == card.MemoryMiB }
		if i := slices.IndexFunc(gpus, alike); i >= 0 {
			gpus[i].Count++
		} else {
			gpus = append(gpus, card)
		}
	}
	return gpus, count, complaint
}
