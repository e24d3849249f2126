# One player in the flagship store, and three in the northern ones, which have their own registry.
apiVersion: apps.kubeedge.io/v1alpha1
kind: NodeGroup
metadata:
  name: flagship
spec:
  matchLabels: {store: flagship}
---
apiVersion: apps.kubeedge.io/v1alpha1
kind: EdgeApplication
metadata:
  name: signage
  namespace: default
spec:
  workloadTemplate:
    manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: player
      spec:
        selector:
          matchLabels: {app: player}
        template:
          metadata:
            labels: {app: player}
          spec:
            containers:
            - name: player
              image: media.example/signs/player:7.0
    - apiVersion: v1
      kind: Service
      metadata:
        name: player
      spec:
        selector: {app: player}
        ports:
        - port: 80
  workloadScope:
    targetNodeGroups:
    - name: flagship
      overriders:
        envOverriders:
        - containerName: player
          operator: add
          value:
          - {name: RESOLUTION, value: 8k}
    targetNodeLabels:
    - labelSelector:
        matchLabels: {region: north}
      overriders:
        replicas: 3
        imageOverriders:
        - {component: Registry, operator: replace, value: mirror.north.example}
