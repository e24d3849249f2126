# Not needed with the OLM bundle, which grants Secrets in every namespace.
resources:
- rbac.yaml
