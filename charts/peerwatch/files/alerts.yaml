# A Prometheus rule file. `max by` drops the pod's labels, so that a change of leader restarts no alert.
groups:
  - name: peerwatch
    rules:
      - alert: PeerwatchControllerDown
        expr: absent(time() - peerwatch_judge_last_contact_timestamp_seconds < 120)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No controller is evaluating, so labels and taints are frozen. Run kubectl peers doctor.
      - alert: PeerwatchPeerUnreachable
        expr: max by (peer) (peerwatch_peer_state{state="ACTIVE"}) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} is SUSPECT or INACTIVE: its node or only its prober has failed. Run kubectl peers why {{ $labels.peer }}."
      - alert: PeerwatchPeerUnproven
        expr: >-
          max by (peer) (peerwatch_peer_confidence) == 0
          and max by (peer) (peerwatch_peer_state{state="ACTIVE"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No report proves {{ $labels.peer }} or shows its failure. Run kubectl peers doctor."
      - alert: PeerwatchPeerFlapping
        expr: changes(max by (peer) (peerwatch_peer_state{state="ACTIVE"})[30m:15s]) >= 6
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} left ACTIVE three times or more in 30 minutes: its node or only its prober is unstable."
      - alert: PeerwatchPeerDegraded
        expr: max by (peer) (peerwatch_peer_condition{condition="Degraded"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The links of {{ $labels.peer }} are lossy or slow."
      - alert: PeerwatchLinkBroken
        expr: >-
          max by (peer) (peerwatch_peer_condition{condition="LinksHealthy"}) == 0
          and max by (peer) (peerwatch_peer_state{state="ACTIVE"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} has a broken link, and no node is demoted. Run kubectl peers matrix."
      - alert: PeerwatchProberNotReporting
        expr: >-
          max by (peer) (peerwatch_peer_condition{condition="Reporting"}) == 0
          and max by (peer) (peerwatch_peer_state{state="ACTIVE"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The prober on {{ $labels.peer }} does not write to the API server."
      - alert: PeerwatchBackendNotReady
        expr: max by (peer) (peerwatch_peer_condition{condition="BackendReady"}) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A GPU or model server check fails on {{ $labels.peer }}."
      - alert: PeerwatchForgedReports
        expr: sum by (reason) (increase(peerwatch_rejections_total{reason=~"BadSignature|BadProof|FieldMismatch"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A prober wrote reports that were refused as {{ $labels.reason }}. Run kubectl get pwo."
      - alert: PeerwatchFailoverBlocked
        expr: >-
          sum(increase(peerwatch_evictions_total{result=~"refused|failed"}[10m])) > 0
          or sum(increase(peerwatch_evictions_held_back_total{reason=~"TooManyPeersDown|StaleEvidence"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A pod that opted in to failover could not be moved. Its Events say why.
