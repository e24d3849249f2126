resources:
- impersonation.yaml
