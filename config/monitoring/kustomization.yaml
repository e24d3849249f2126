# Needs the Prometheus operator's CRDs. See docs/monitoring.md.
namespace: keelson-system
resources:
- service_monitor.yaml
- alerts.yaml
- rbac.yaml
configMapGenerator:
- name: keelson-dashboard
  files: [dashboard.json]
  options:
    disableNameSuffixHash: true
    labels: {grafana_dashboard: "1"}
