apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/name: keelson
  name: controller-manager
  namespace: keelson-system
