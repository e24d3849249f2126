# There is no "namespace:", which would also move the roles that belong in other namespaces.
namePrefix: keelson-
labels:
- pairs: {app.kubernetes.io/name: keelson}
resources:
- namespace.yaml
- ../crd
- ../rbac
- ../manager
- metrics_service.yaml
- extension_service.yaml
patches:
- path: metrics_certificate.yaml
