# The Grafana dashboard. The chart turns it into JSON.
uid: peerwatch
title: peerwatch
schemaVersion: 39
refresh: 30s
time: {from: now-3h, to: now}
templating:
  list:
    - {name: datasource, label: Data source, type: datasource, query: prometheus}
    - name: peer
      label: Peer
      type: query
      datasource: &source {type: prometheus, uid: "${datasource}"}
      query: label_values(peerwatch_peer_confidence, peer)
      refresh: 2
      multi: true
      includeAll: true
      allValue: .*
      current: {text: All, value: $__all}
panels:
  - id: 1
    title: Ready peers
    type: stat
    datasource: *source
    gridPos: {x: 0, "y": 0, w: 6, h: 4}
    fieldConfig:
      defaults: {color: {mode: fixed, fixedColor: green}}
    targets:
      - refId: A
        expr: sum(peerwatch_peer_condition{condition="Ready"})
  - id: 2
    title: SUSPECT or INACTIVE
    type: stat
    datasource: *source
    gridPos: {x: 6, "y": 0, w: 6, h: 4}
    fieldConfig:
      defaults: {unit: none, thresholds: {mode: absolute, steps: [{color: green}, {color: red, value: 1}]}}
    targets:
      - refId: A
        expr: sum(peerwatch_peer_state{state!="ACTIVE"})
  - id: 3
    title: Links down
    type: stat
    datasource: *source
    gridPos: {x: 12, "y": 0, w: 6, h: 4}
    fieldConfig:
      defaults: {unit: none, thresholds: {mode: absolute, steps: [{color: green}, {color: red, value: 1}]}}
    targets:
      - refId: A
        expr: sum(1 - peerwatch_link_up)
  - id: 4
    title: Since the controller saw the API server
    type: stat
    datasource: *source
    gridPos: {x: 18, "y": 0, w: 6, h: 4}
    fieldConfig:
      defaults: {unit: s, thresholds: {mode: absolute, steps: [{color: green}, {color: red, value: 120}]}}
    targets:
      - refId: A
        expr: time() - max(peerwatch_judge_last_contact_timestamp_seconds)
  - id: 5
    title: State
    type: state-timeline
    datasource: *source
    gridPos: {x: 0, "y": 4, w: 24, h: 8}
    fieldConfig:
      defaults:
        color: {mode: fixed}
        mappings:
          - type: value
            options:
              "0": {text: ACTIVE, color: green}
              "1": {text: SUSPECT, color: orange}
              "2": {text: INACTIVE, color: red}
    targets:
      - refId: A
        expr: max by (peer) (peerwatch_peer_state{state="SUSPECT", peer=~"$peer"}) + 2 * max by (peer) (peerwatch_peer_state{state="INACTIVE", peer=~"$peer"})
        legendFormat: "{{peer}}"
  - id: 6
    title: Confidence
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 12, w: 12, h: 8}
    fieldConfig:
      defaults: {min: 0, max: 1}
    targets:
      - refId: A
        expr: max by (peer) (peerwatch_peer_confidence{peer=~"$peer"})
        legendFormat: "{{peer}}"
  - id: 7
    title: Backend ready
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 12, w: 12, h: 8}
    fieldConfig:
      defaults: {min: 0, max: 1, decimals: 0}
    targets:
      - refId: A
        expr: max by (peer) (peerwatch_peer_condition{condition="BackendReady", peer=~"$peer"})
        legendFormat: "{{peer}}"
  - id: 8
    title: Round trip
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 20, w: 12, h: 8}
    fieldConfig:
      defaults: {unit: s, min: 0}
    targets:
      - refId: A
        expr: max by (node, target) (peerwatch_link_round_trip_seconds{target=~"$peer"})
        legendFormat: "{{node}} to {{target}}"
  - id: 9
    title: Loss
    type: timeseries
    datasource: *source
    gridPos: {x: 12, "y": 20, w: 12, h: 8}
    fieldConfig:
      defaults: {unit: percentunit, min: 0}
    targets:
      - refId: A
        expr: max by (node, target) (peerwatch_link_loss_ratio{target=~"$peer"})
        legendFormat: "{{node}} to {{target}}"
  - id: 10
    title: Transitions
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 28, w: 8, h: 8}
    fieldConfig:
      defaults: {unit: none, min: 0}
    targets:
      - refId: A
        expr: sum by (from, to) (increase(peerwatch_transitions_total[$__rate_interval]))
        legendFormat: "{{from}} to {{to}}"
  - id: 11
    title: Failure report to taint, mean of the last hour
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 28, w: 8, h: 8}
    fieldConfig:
      defaults: {unit: s, min: 0}
    targets:
      - refId: A
        expr: sum(increase(peerwatch_accusation_to_taint_seconds_sum[1h])) / sum(increase(peerwatch_accusation_to_taint_seconds_count[1h]))
        legendFormat: "mean"
  - id: 12
    title: Evictions
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 28, w: 8, h: 8}
    fieldConfig:
      defaults: {unit: none, min: 0}
    targets:
      - refId: A
        expr: sum by (result) (increase(peerwatch_evictions_total[$__rate_interval])) > 0
        legendFormat: "{{result}}"
      - refId: B
        expr: sum by (reason) (increase(peerwatch_evictions_held_back_total[$__rate_interval])) > 0
        legendFormat: "held back: {{reason}}"
  - id: 13
    title: Reports refused
    type: timeseries
    datasource: *source
    gridPos: {x: 0, "y": 36, w: 8, h: 8}
    fieldConfig:
      defaults: {unit: ops, min: 0}
    targets:
      - refId: A
        expr: sum by (reason) (rate(peerwatch_rejections_total[$__rate_interval])) > 0
        legendFormat: "{{reason}}"
  - id: 14
    title: Packets dropped
    type: timeseries
    datasource: *source
    gridPos: {x: 8, "y": 36, w: 8, h: 8}
    fieldConfig:
      defaults: {unit: pps, min: 0}
    targets:
      - refId: A
        expr: sum by (reason) (rate(peerwatch_prober_packets_dropped_total[$__rate_interval])) > 0
        legendFormat: "{{reason}}"
  - id: 15
    title: Writes by probers
    type: timeseries
    datasource: *source
    gridPos: {x: 16, "y": 36, w: 8, h: 8}
    fieldConfig:
      defaults: {unit: wps, min: 0}
    targets:
      - refId: A
        expr: sum by (result) (rate(peerwatch_prober_writes_total[$__rate_interval]))
        legendFormat: "{{result}}"
