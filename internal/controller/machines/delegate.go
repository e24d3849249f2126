package machines

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manager"
)

// pauseDelegate pauses or releases an InfraMachine's delegate along with it.
// The delegate goes first, so that the step is still due after a crash between the two writes.
func (r *reconciler) pauseDelegate(ctx context.Context, decision *pair.Decision) error {
	infraMachine, paused := decision.Delegating()
	if infraMachine == nil || r.delegate == nil {
		return nil
	}
	value := map[bool]string{true: `""`, false: "null"}[paused]
	delegate := &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: infra.Group + "/" + r.delegate.Version, Kind: r.delegate.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: infraMachine.GetNamespace(), Name: infraMachine.GetName()},
	}
	if owner := machine.OwnerOf(infraMachine, machine.KindMachine); owner != nil && r.delegate.NamedAfterMachine {
		delegate.Name = owner.Name
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, capiv1.PausedAnnotation, value)
	// No cache holds delegates, so none can be waited for.
	err := r.client.Patch(ctx, delegate, client.RawPatch(types.MergePatchType, patch), client.DisableReadYourWritesConsistency)
	return manager.IgnoreAbsent(err)
}
