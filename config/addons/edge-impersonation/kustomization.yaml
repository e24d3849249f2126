resources:
- rbac.yaml
labels:
- pairs: {app.kubernetes.io/name: keelson}
