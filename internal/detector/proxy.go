package detector

import (
	"slices"
	"time"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

const (
	// disconnectTimeout leaves time for a proxied failure report to join the others of its fault.
	disconnectTimeout = time.Second
	maxProxyWrites    = 32
)

// apiDisconnected reports whether this prober's writes are failing or hanging. An API
// server that is merely slow must not be sent each report twice.
func (d *Detector) isAPIDisconnected(now time.Time) bool {
	for _, since := range d.writer.inFlight {
		if now.Sub(since) >= max(disconnectTimeout, 3*d.writer.lastDuration) {
			return true
		}
	}
	return d.writer.failing
}

// needsProxyWrite leaves out success reports while writes only hang, which may be a queue in the API server.
func (d *Detector) needsProxyWrite(now time.Time, l *link, s summary) bool {
	if l.role != assigned || !d.isAPIDisconnected(now) {
		return false
	}
	w, stored := &d.writer, &l.sent[toStore]
	key := object{d.self.ID.Name, l.target.Name}
	news := l.due(stored, s) && !stored.isRoutine(s) || !w.idle(key) && key != w.routine
	return w.failing || news
}

// selectProxyWriter picks one neighbour to write a report for this prober, or none if all are API-disconnected too.
func (d *Detector) selectProxyWriter(now time.Time, about *link) membership.Name {
	var found membership.Name
	for _, n := range d.neighbours.hasReceivedSince(now.Add(-d.config.getMaxPacketGap()), "") {
		e := d.table.byName[n.contact.Name]
		if e == nil || e.apiDisconnected || !d.inMesh(n.contact) || e.link != nil && e.link.misses > 0 {
			continue
		}
		if found = n.contact.Name; found != about.target.Name {
			break
		}
	}
	return found
}

// enqueueProxyWrite queues a API-disconnected neighbour's report for writing, if this prober was asked and can.
func (d *Detector) enqueueProxyWrite(now time.Time, r *wire.Report, gossipEntry wire.GossipEntry) bool {
	w := &d.writer
	if !r.APIDisconnected || r.ProxyWriter != "" && r.ProxyWriter != d.self.ID.Name || d.standalone || d.isAPIDisconnected(now) || w.lastDuration >= disconnectTimeout {
		return false
	}
	write := Write{Report: r, Signed: gossipEntry.Report, ChainDepth: gossipEntry.ChainDepth}
	w.proxied = slices.DeleteFunc(w.proxied, func(old Write) bool { return old.key() == write.key() })
	if len(w.proxied) < maxProxyWrites {
		w.proxied, w.dirty = append(w.proxied, write), true
	}
	return true
}

// takeProxyWrite is paced, so that a neighbour cannot flood the API server through this prober.
// If one write shows that server to be slow, the neighbours were only waiting for it too.
func (d *Detector) takeProxyWrite(now time.Time) (Write, bool) {
	w := &d.writer
	if w.lastDuration >= disconnectTimeout {
		w.proxied = nil
	}
	if len(w.proxied) == 0 || w.routineBusy() || !w.proxyWriteBudget.AllowN(now, 1) {
		return Write{}, false
	}
	write := w.proxied[0]
	w.proxied, w.routine = slices.Delete(w.proxied, 0, 1), write.key()
	return write, true
}
