resources:
- impersonation.yaml
labels:
- pairs: {app.kubernetes.io/name: keelson}
