# The parts of a cluster that matter most to a preview. Builds are switched off here.
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
status:
  capabilities:
    knownCapabilities: [Build, DeploymentConfig]
    enabledCapabilities: [DeploymentConfig]
---
apiVersion: config.openshift.io/v1
kind: Image
metadata:
  name: cluster
spec:
  additionalTrustedCA:
    name: registries
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: registries
  namespace: openshift-config
data:
  registry.example.com: the registry's CA, in PEM
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: etcd-endpoints
  namespace: openshift-etcd
data:
  master-0: 10.0.0.3
  master-1: 10.0.0.4
  master-2: 10.0.0.5
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: etcd-serving-ca
  namespace: openshift-config
data:
  ca-bundle.crt: etcd's CA, in PEM
---
apiVersion: v1
kind: Secret
metadata:
  name: etcd-client
  namespace: openshift-config
stringData:
  tls.crt: the client's certificate, in PEM
  tls.key: the client's key, in PEM
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: master-0, labels: {node-role.kubernetes.io/master: ""}}
- metadata: {name: master-1, labels: {node-role.kubernetes.io/master: ""}}
- metadata: {name: master-2, labels: {node-role.kubernetes.io/master: ""}}
- metadata: {name: worker-0, labels: {node-role.kubernetes.io/worker: ""}}
---
# The operator that Keelson replaces names the release's images.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: openshift-apiserver-operator
  namespace: openshift-apiserver-operator
spec:
  replicas: 0
  template:
    spec:
      containers:
      - name: openshift-apiserver-operator
        env:
        - {name: IMAGE, value: "registry.example.com/openshift-apiserver:4.22.0"}
        - {name: KUBE_APISERVER_OPERATOR_IMAGE, value: "registry.example.com/cluster-kube-apiserver-operator:4.22.0"}
        - {name: OPERATOR_IMAGE_VERSION, value: 4.22.0}
