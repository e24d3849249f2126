resources:
- service_account.yaml
- roles/machines.yaml
- roles/cluster.yaml
- roles/admission.yaml
- roles/topology.yaml
- bindings.yaml
- metrics_auth_role.yaml
- metrics_auth_role_binding.yaml
- metrics_reader_role.yaml
