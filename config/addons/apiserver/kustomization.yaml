# Whoever holds this role can bind cluster-admin, as the server's own account needs.
resources:
- rbac.yaml
