apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: keelson
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: keelson
      control-plane: controller-manager
  endpoints:
  - port: https
    scheme: https
    interval: 30s
    authorization:
      credentials: {name: keelson-scraper-token, key: token}
    # OpenShift puts this ConfigMap in every namespace. Elsewhere, see docs/monitoring.md.
    tlsConfig:
      serverName: keelson-controller-manager-metrics-service.keelson-system.svc
      ca:
        configMap: {name: openshift-service-ca.crt, key: service-ca.crt}
