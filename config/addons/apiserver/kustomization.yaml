# Whoever holds this role can bind cluster-admin, as the server's own account needs.
labels:
- pairs: {app.kubernetes.io/name: keelson}
resources:
- rbac.yaml
