package topology

import "slices"

// maxExternalTargets is how many external peers one prober probes, in addition to Config.MaxTargets Nodes.
const maxExternalTargets = 64

// Config holds the sizes of an assignment.
type Config struct {
	// Witnesses is how many peers probe each peer, and Quorum how many it takes to demote or prove one.
	Witnesses, Quorum int
	// MaxTargets bounds how many Nodes one prober is given.
	MaxTargets int
}

// GetTargetLimit returns how many targets of one kind, external or Node, a witness may have.
func (c Config) GetTargetLimit(external bool) int {
	if external {
		return maxExternalTargets
	}
	return c.MaxTargets
}

// GetExternalLimit returns how many external peers the cluster watches. Beyond the minimum,
// it leaves half of each prober's capacity for uneven rings and replacement witnesses.
func (c Config) GetExternalLimit(rings Rings) int {
	return max(maxExternalTargets, maxExternalTargets/2*len(rings.members[0])/c.Witnesses)
}

// Witnesses are those of one peer. A replacement witness is added beside the unusable
// one, which keeps its targets so that it has reports to write when it returns.
type Witnesses struct {
	Regular, Replacement, Supplemental []int
}

// Assign returns the witnesses of each peer.
func Assign(config Config, rings Rings, peers []Peer) []Witnesses {
	b := builder{Config: config, rings: rings, peers: peers, assigned: make([]Witnesses, len(peers)), targetCounts: map[loadKey]int{}}
	b.hasZones = slices.ContainsFunc(peers, func(p Peer) bool { return p.Zone != peers[0].Zone })
	for target := range peers {
		if peers[target].Watched {
			b.addRegular(target)
		}
	}
	for target := range peers {
		if peers[target].Watched {
			b.addReplacements(target)
			b.addSupplemental(target)
		}
	}
	return b.assigned
}

type builder struct {
	Config
	rings        Rings
	peers        []Peer
	hasZones     bool
	assigned     []Witnesses
	targetCounts map[loadKey]int
}

// loadKey counts a witness's external targets apart from its Nodes, so that they never compete.
type loadKey struct {
	witness  int
	external bool
}

func (b *builder) getLoad(target, witness int) int {
	return b.targetCounts[loadKey{witness, b.peers[target].External}]
}

func (b *builder) canAssign(target, witness int) bool {
	assigned := &b.assigned[target]
	return b.getLoad(target, witness) < b.GetTargetLimit(b.peers[target].External) &&
		!slices.Contains(assigned.Regular, witness) && !slices.Contains(assigned.Replacement, witness) && !slices.Contains(assigned.Supplemental, witness)
}

func (b *builder) appendWitness(list *[]int, target, witness int) {
	*list = append(*list, witness)
	b.targetCounts[loadKey{witness, b.peers[target].External}]++
}

func (b *builder) addRegular(target int) {
	for ring := range b.Witnesses {
		if witness, found := b.findRegular(ring, target); found {
			b.appendWitness(&b.assigned[target].Regular, target, witness)
		}
	}
}

// findRegular takes a quorum from other zones, so that the failure of a whole zone is reported. It then prefers a witness with few targets.
func (b *builder) findRegular(ring, target int) (witness int, found bool) {
	peer := &b.peers[target]
	if b.hasZones && ring < b.Quorum {
		witness, found = b.rings.FindSuccessor(ring, target, SearchLimit, func(w int) bool {
			return b.peers[w].Zone != peer.Zone && b.getLoad(target, w) < b.GetTargetLimit(peer.External)/2 && b.canAssign(target, w)
		})
	}
	if !found {
		witness, found = b.rings.FindSuccessor(ring, target, SearchLimit, func(w int) bool { return b.getLoad(target, w) <= b.Witnesses && b.canAssign(target, w) })
	}
	if !found {
		witness, found = b.rings.FindSuccessor(ring, target, len(b.peers), func(w int) bool { return b.canAssign(target, w) })
	}
	return witness, found
}

// addReplacements waits for NeedsReplacement while a quorum of usable witnesses remains,
// so that a mass failure is evaluated before its many replacements are written.
func (b *builder) addReplacements(target int) {
	assigned, usableCount := &b.assigned[target], 0
	for _, witness := range assigned.Regular {
		if b.peers[witness].Usable {
			usableCount++
		}
	}
	for ring, regular := range assigned.Regular {
		if b.peers[regular].Usable || !b.peers[regular].NeedsReplacement && usableCount >= b.Quorum {
			continue
		}
		if witness, found := b.rings.FindSuccessor(ring, target, SearchLimit, func(w int) bool { return b.peers[w].Usable && b.canAssign(target, w) }); found {
			b.appendWitness(&assigned.Replacement, target, witness)
			usableCount++
		}
	}
}

func (b *builder) addSupplemental(target int) {
	for _, witness := range b.peers[target].Supplemental {
		if witness != target && b.peers[witness].Member && b.peers[witness].Usable && b.canAssign(target, witness) {
			b.appendWitness(&b.assigned[target].Supplemental, target, witness)
		}
	}
}
