// Package topology assigns witnesses to peers, and finds the connected components of the links
// between them. It identifies a peer by its index in the caller's list.
package topology

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/peerwatch/peerwatch/internal/membership"
)

// SearchLimit bounds how many successors are examined for a witness that is optional.
const SearchLimit = 128

// Peer is what the assignment needs to know about one peer.
type Peer struct {
	Name membership.Name
	Zone string
	// Member is true for a Node that has announced itself. Only a member can be a witness.
	Member bool
	// External is true for a peer that has no Node.
	External bool
	// Watched is true if the peer gets witnesses.
	Watched bool
	// Usable is true while its reports count. NeedsReplacement is true once it has been unusable for too long.
	Usable, NeedsReplacement bool
	// Supplemental are the witnesses that it gets in addition to its regular ones, if they are usable and have capacity.
	Supplemental []int
}

// Rings orders the members once for each witness slot, each time by a different hash. A peer's witnesses
// are its successors. A join therefore moves one link per ring, every prober has about as many targets
// as witnesses, and the graph is random enough to stay connected when many peers fail.
type Rings struct {
	// members[ring] lists the members in hash order.
	members [][]int
	// starts[ring][peer] is the position in members[ring] of the peer's first successor.
	starts [][]int
}

func hashName(ring int, name membership.Name) uint64 {
	sum := sha256.Sum256(append([]byte{byte(ring)}, name...))
	return binary.BigEndian.Uint64(sum[:])
}

// NewRings reads only the Name and Member of each peer.
func NewRings(ringCount int, peers []Peer) Rings {
	r := Rings{members: make([][]int, ringCount), starts: make([][]int, ringCount)}
	hashes, order := make([]uint64, len(peers)), make([]int, len(peers))
	for ring := range ringCount {
		for i := range peers {
			hashes[i] = hashName(ring, peers[i].Name)
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(hashes[a], hashes[b]) })
		r.starts[ring] = make([]int, len(peers))
		for _, i := range order {
			if peers[i].Member {
				r.members[ring] = append(r.members[ring], i)
			}
			r.starts[ring][i] = len(r.members[ring])
		}
	}
	return r
}

// FindSuccessor returns the first of the limit members after peer that isSuitable accepts.
func (r Rings) FindSuccessor(ring, peer, limit int, isSuitable func(witness int) bool) (witness int, found bool) {
	members, start := r.members[ring], r.starts[ring][peer]
	for offset := range min(limit, len(members)) {
		if witness = members[(start+offset)%len(members)]; witness != peer && isSuitable(witness) {
			return witness, true
		}
	}
	return 0, false
}
