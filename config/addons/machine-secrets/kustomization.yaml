# Not needed with the OLM bundle, which grants Secrets in every namespace.
labels:
- pairs: {app.kubernetes.io/name: keelson}
resources:
- rbac.yaml
