# Community Istio, with an ingress gateway and an operator that is upgraded only by hand.
apiVersion: mesh.open-cluster-management.io/v1alpha1
kind: Mesh
metadata:
  name: tiles
  namespace: keelson-system
spec:
  meshProvider: Upstream Istio
  operator:
    channel: stable-1.30
    installPlanApproval: Manual
  controlPlane:
    namespace: tiles-system
    version: v1.30.3
    components: [base, istiod, istio-ingress]
  meshMemberRoll: [tiles-api]
  meshConfig:
    proxyConfig:
      accessLogging: {file: /dev/stdout, encoding: JSON}
