# The default installation, with the Secrets of the two machine namespaces, which must exist.
resources:
- ../default
- ../addons/machine-secrets
