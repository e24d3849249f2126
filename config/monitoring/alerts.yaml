apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keelson
spec:
  groups:
  - name: keelson
    rules:
    - alert: KeelsonHandOverStuck
      expr: max by (kind, blocker) (keelson_hand_overs_blocked) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: A {{ $labels.kind }} hand-over is stuck on {{ $labels.blocker }}.
        runbook_url: https://github.com/keelson-operator/keelson/blob/main/docs/monitoring.md#keelsonhandoverstuck
    - alert: KeelsonSyncRefused
      expr: max by (kind, reason) (keelson_machine_refusals) > 0
      for: 30m
      labels: {severity: info}
      annotations:
        summary: A {{ $labels.kind }} is not mirrored because of {{ $labels.reason }}.
        runbook_url: https://github.com/keelson-operator/keelson/blob/main/docs/monitoring.md#keelsonsyncrefused
    - alert: KeelsonControllerFailing
      expr: max by (controller) (avg_over_time(keelson_controller_state{state="Failing"}[10m])) > 0.5
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: Keelson's {{ $labels.controller }} controller keeps failing.
        runbook_url: https://github.com/keelson-operator/keelson/blob/main/docs/monitoring.md#keelsoncontrollerfailing
    - alert: KeelsonDown
      expr: absent(up{job="keelson"} == 1)
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: No replica of Keelson can be scraped.
        runbook_url: https://github.com/keelson-operator/keelson/blob/main/docs/monitoring.md#keelsondown
