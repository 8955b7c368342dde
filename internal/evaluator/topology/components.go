package topology

// Component identifies a set of peers that working links connect.
type Component int

// NoComponent is the component of no peer.
const NoComponent Component = -1

// Components is a union-find over peers. Every call of Connect must precede the first CountLivePeer.
type Components struct {
	parents []int
	// sizes counts the live peers of each component, and liveCount all live peers.
	sizes     []int
	liveCount int
}

// NewComponents returns peerCount components of one peer each.
func NewComponents(peerCount int) Components {
	c := Components{parents: make([]int, peerCount), sizes: make([]int, peerCount)}
	for i := range c.parents {
		c.parents[i] = i
	}
	return c
}

// Find returns a peer's component.
func (c *Components) Find(peer int) Component {
	for c.parents[peer] != peer {
		c.parents[peer] = c.parents[c.parents[peer]] // path halving
		peer = c.parents[peer]
	}
	return Component(peer)
}

// Connect merges the components of two peers.
func (c *Components) Connect(a, b int) { c.parents[c.Find(a)] = int(c.Find(b)) }

// CountLivePeer counts one peer toward the majority. Its component is NoComponent if that is unknown.
func (c *Components) CountLivePeer(component Component) {
	c.liveCount++
	if component != NoComponent {
		c.sizes[component]++
	}
}

// GetSize returns how many live peers a component has.
func (c *Components) GetSize(component Component) int { return c.sizes[component] }

// FindLargest returns the component that holds a strict majority of the live peers, alone in largest. If there is
// none, majority is NoComponent and largest holds the two largest components of at least two peers.
func (c *Components) FindLargest() (majority Component, largest []Component) {
	first, second := NoComponent, NoComponent
	for i, size := range c.sizes {
		switch {
		case 2*size > c.liveCount:
			return Component(i), []Component{Component(i)}
		case size < 2:
		case first == NoComponent || size > c.sizes[first]:
			first, second = Component(i), first
		case second == NoComponent || size > c.sizes[second]:
			second = Component(i)
		}
	}
	for _, component := range []Component{first, second} {
		if component != NoComponent {
			largest = append(largest, component)
		}
	}
	return NoComponent, largest
}
