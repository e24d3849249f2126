namespace: keelson-system
namePrefix: keelson-
resources:
- ../rbac
- ../manager
- metrics_service.yaml
- extension_service.yaml
