package sim

import (
	"fmt"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

// Enrol starts count external peers and stores their Peers. Their names sort before those of the Nodes.
func (w *World) Enrol(count int) {
	for range count {
		n := newNode(w, len(w.Nodes)+len(w.Externals), fmt.Sprint("e", len(w.Externals)+1))
		n.external = true
		w.Externals = append(w.Externals, n)
		w.API.updatePeerSpec(n, func(spec *v1alpha1.PeerSpec) { spec.External = &v1alpha1.External{PublicKey: n.key[:]} })
		n.Start()
	}
}

// expectWatched implements "watched COUNT": exactly COUNT external peers have witnesses, and the others say that they have none.
func expectWatched(a *args) {
	expected, watchedCount := int(a.number()), 0
	for _, n := range a.Externals {
		v := n.Status()
		watched := len(v.Assignment.Witnesses) > 0
		if watched {
			watchedCount++
		}
		if watched != (v.Reason != v1alpha1.ReasonNotWatched) || watched && !v.IsReady() {
			a.fail(fmt.Errorf("%s has %d witnesses and is %s (%s)", n.Label, len(v.Assignment.Witnesses), n.GetPhase(), v.Reason))
		}
	}
	if watchedCount != expected {
		a.fail(fmt.Errorf("%d external peers are watched", watchedCount))
	}
}
