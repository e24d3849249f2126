# Deleting these CRDs deletes every EdgeApplication, and with them their workloads.
labels:
- pairs: {app.kubernetes.io/name: keelson}
resources:
- crds.yaml
- rbac.yaml
