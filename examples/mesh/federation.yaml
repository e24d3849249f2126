# Two meshes of OpenShift Service Mesh 2 in one cluster. Each lists the other, so Keelson fills in the details.
apiVersion: mesh.open-cluster-management.io/v1alpha1
kind: Mesh
metadata:
  name: shop
  namespace: keelson-system
spec:
  controlPlane:
    namespace: shop-system
    version: v2.6
    components: [istio-discovery, istio-ingress]
    peers:
    - name: depot
      imports:
      - {namespace: depot-stock, name: inventory}
  meshMemberRoll: [shop-front]
  meshConfig:
    trustDomain: shop.local
---
apiVersion: mesh.open-cluster-management.io/v1alpha1
kind: Mesh
metadata:
  name: depot
  namespace: keelson-system
spec:
  controlPlane:
    namespace: depot-system
    version: v2.6
    components: [istio-discovery]
    peers:
    - name: shop
      exports:
      - {namespace: depot-stock, name: inventory}
  meshMemberRoll: [depot-stock]
  meshConfig:
    trustDomain: depot.local
