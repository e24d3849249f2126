apiVersion: operator.openshift.io/v1
kind: OpenShiftAPIServer
metadata:
  name: cluster
spec:
  managementState: Managed
  logLevel: Normal
  # In a cluster, Keelson writes this from the cluster's settings.
  observedConfig:
    routingConfig:
      subdomain: apps.example.com
    storageConfig:
      urls:
      - https://10.0.0.3:2379
      - https://10.0.0.4:2379
      - https://10.0.0.5:2379
  unsupportedConfigOverrides:
    apiServerArguments:
      audit-log-maxsize: ["200"]
