# On OpenShift the service CA fills this Secret. Without it, the metrics' certificate is self-signed.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: keelson-system
spec:
  template:
    spec:
      containers:
      - name: manager
        env:
        - {name: KEELSON_METRICS_CERT_DIR, value: /etc/keelson/metrics}
        volumeMounts:
        - {name: metrics-tls, mountPath: /etc/keelson/metrics, readOnly: true}
      volumes:
      - name: metrics-tls
        secret: {secretName: keelson-metrics-tls, optional: true}
