apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: pier-one
spec:
  topology:
    classRef: {name: harbour}
    version: v1.34.1
    controlPlane: {replicas: 3}
    variables:
    - name: registryMirrors
      value: {registry.example.org: "https://mirror.example.org"}
    workers:
      machineDeployments:
      - {class: standard, name: web, replicas: 2}
      - class: standard
        name: batch
        replicas: 1
        variables:
          overrides:
          - {name: workerSize, value: c6i.4xlarge}
          - {name: maxPods, value: 30}
