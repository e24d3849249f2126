apiVersion: v1
kind: ServiceAccount
metadata:
  name: keelson-scraper
---
apiVersion: v1
kind: Secret
metadata:
  name: keelson-scraper-token
  annotations: {kubernetes.io/service-account.name: keelson-scraper}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keelson-scraper
  labels: {app.kubernetes.io/name: keelson}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keelson-metrics-reader}
subjects:
- {kind: ServiceAccount, name: keelson-scraper, namespace: keelson-system}
