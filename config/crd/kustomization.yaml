# KubeEdge's kinds are in ../addons/edge, so that no installer overwrites or deletes them.
resources:
- bases/mesh.open-cluster-management.io_meshes.yaml
- bases/topology.keelson.dev_patchlibraries.yaml
# +kubebuilder:scaffold:crdkustomizeresource
