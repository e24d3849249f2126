namePrefix: keelson-
nameSuffix: -machines
resources:
- ../../../manager
# Other labels keep these pods out of the first Manager's Services and disruption budget.
labels:
- pairs: {control-plane: machines}
  includeSelectors: true
patches:
- target: {kind: Deployment}
  patch: |
    - {op: replace, path: /spec/template/spec/serviceAccountName, value: keelson-controller-manager}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--controllers=machines,cluster,admission"}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-elect-resource-name=keelson-machines-leader}
