# Two Managers from one image: one for machines, and one for all the rest.
resources:
- ../../default
- machines
patches:
- target: {kind: Deployment, labelSelector: control-plane=controller-manager}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--controllers=-machines,-cluster,-admission"}
