package prober

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
)

type metrics struct {
	registry         *prometheus.Registry
	accepted         prometheus.Counter
	dropped          map[membership.Fault]prometheus.Counter
	overflow, unsent prometheus.Counter
	written, refused prometheus.Counter
}

func newMetrics(p *Prober) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(links{p}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	register := promauto.With(registry)
	dropped := register.NewCounterVec(prometheus.CounterOpts{Name: "peerwatch_prober_packets_dropped_total", Help: "Packets that were not acted on."}, []string{"reason"})
	writes := register.NewCounterVec(prometheus.CounterOpts{Name: "peerwatch_prober_writes_total", Help: "Writes of reports and heartbeats."}, []string{"result"})
	m := &metrics{
		registry: registry,
		accepted: register.NewCounter(prometheus.CounterOpts{Name: "peerwatch_prober_packets_accepted_total", Help: "Packets that were acted on."}),
		unsent:   register.NewCounter(prometheus.CounterOpts{Name: "peerwatch_prober_send_errors_total", Help: "Packets that could not leave this machine."}),
		dropped:  map[membership.Fault]prometheus.Counter{}, overflow: dropped.WithLabelValues("QueueFull"),
		written: writes.WithLabelValues("ok"), refused: writes.WithLabelValues("error"),
	}
	for _, fault := range membership.Faults {
		m.dropped[fault] = dropped.WithLabelValues(string(fault))
	}
	return m
}

func (m *metrics) received(fault membership.Fault) {
	if fault == "" {
		m.accepted.Inc()
	} else {
		m.dropped[fault].Inc()
	}
}

func (m *metrics) overflowed() { m.overflow.Inc() }

func (m *metrics) wrote(err error) {
	if err == nil {
		m.written.Inc()
	} else {
		m.refused.Inc()
	}
}

// links is read at each scrape, so a target that is no longer probed leaves no series.
type links struct{ prober *Prober }

var (
	byTarget        = []string{"target"}
	linkUp          = prometheus.NewDesc("peerwatch_link_up", "1 unless this prober reports the target as failed.", byTarget, nil)
	linkRTT         = prometheus.NewDesc("peerwatch_link_round_trip_seconds", "Smoothed round trip of a challenge.", byTarget, nil)
	linkLoss        = prometheus.NewDesc("peerwatch_link_loss_ratio", "Share of recent attempts that got no answer.", byTarget, nil)
	linkWindow      = prometheus.NewDesc("peerwatch_link_window_seconds", "Silence allowed before a failure report, including extra rounds.", byTarget, nil)
	linkConnections = prometheus.NewDesc("peerwatch_link_new_connections_up", "0 while the target answers over UDP and new TCP connections to it get no reply.", byTarget, nil)
	packetRate      = prometheus.NewDesc("peerwatch_prober_packet_rate_limit", "Packets a second allowed from each source.", nil, nil)
)

func (links) Describe(to chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{linkUp, linkRTT, linkLoss, linkWindow, linkConnections, packetRate} {
		to <- d
	}
}

func toGaugeValue(isTrue bool) float64 {
	if isTrue {
		return 1
	}
	return 0
}

func (l links) Collect(to chan<- prometheus.Metric) {
	var views []detector.PeerView
	var rate int
	if !l.prober.ask(func(now time.Time, d *detector.Detector) { views, rate = d.Peers(now), d.Rate() }) {
		return
	}
	to <- prometheus.MustNewConstMetric(packetRate, prometheus.GaugeValue, float64(rate))
	for _, peer := range views {
		v := peer.Link
		if v == nil || !v.Regular {
			continue
		}
		for d, value := range map[*prometheus.Desc]float64{
			linkUp: toGaugeValue(!v.Status.Against()), linkConnections: toGaugeValue(!v.ConnectionsFail),
			linkRTT: v.RTT.Seconds(), linkLoss: float64(v.Loss) / 100, linkWindow: v.Window.Seconds(),
		} {
			to <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, string(peer.Contact.Name))
		}
	}
}
