package edge

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Groups returns the reconciler of NodeGroups, for a fault that no cache would pass on.
func Groups(c client.Client) reconcile.Reconciler {
	return &groups{client: c, live: c, workers: 1, summary: true}
}
