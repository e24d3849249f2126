# roles/ is what controller-gen makes of the markers. "make manifests" divides it between granted.yaml and ../addons.
resources:
- service_account.yaml
- granted.yaml
- metrics_reader_role.yaml
