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
    # The certificate is self-signed unless --metrics-cert-dir is set. So the token sent is one that can only read metrics.
    tlsConfig:
      insecureSkipVerify: true
