apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: controller-manager
  namespace: keelson-system
spec:
  maxUnavailable: 1
  # A broken Keelson must not hold up the drain of a Node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      control-plane: controller-manager
      app.kubernetes.io/name: keelson
