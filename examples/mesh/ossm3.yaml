# OpenShift Service Mesh 3, since the version is one of Istio's.
apiVersion: mesh.open-cluster-management.io/v1alpha1
kind: Mesh
metadata:
  name: clinic
  namespace: keelson-system
spec:
  controlPlane:
    namespace: clinic-system
    version: v1.30-latest
  meshMemberRoll: [clinic-portal, clinic-records]
  meshConfig:
    trustDomain: clinic.local
