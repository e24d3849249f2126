package uninstall

import (
	"context"
	"errors"
	"fmt"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/topology/library"
)

// Why an uninstall is refused.
const (
	HandOverUnderWay   finding.Reason = "HandOverUnderWay"
	DeletionUnderWay   finding.Reason = "DeletionUnderWay"
	LibraryInUse       finding.Reason = "LibraryInUse"
	InstalledElsewhere finding.Reason = "InstalledElsewhere"
	InstalledByOLMv1   finding.Reason = "InstalledByOLMv1"
)

func (u *uninstaller) refusals(ctx context.Context) (finding.List, error) {
	var found finding.List
	err := errors.Join(u.checkInstallation(ctx, &found), u.checkMachines(ctx, &found), u.checkClasses(ctx, &found))
	return found.Sorted(), err
}

func (u *uninstaller) checkInstallation(ctx context.Context, found *finding.List) error {
	all, err := u.find(ctx, deployments, operatorLabels)
	for _, deployment := range all {
		at := found.In(describe(deployment), "")
		if deployment.Namespace != u.Namespace {
			at.Refuse(InstalledElsewhere, "this Keelson is not in "+u.Namespace, "name its namespace with --namespace")
		} else if deployment.Labels["olm.operatorframework.io/owner-kind"] == "ClusterExtension" {
			at.Refuse(InstalledByOLMv1, "OLM v1 would restore it, and deletes every Mesh and PatchLibrary with its ClusterExtension",
				"once nothing else is refused, save those, delete the ClusterExtension and run this again")
		}
	}
	return err
}

func (u *uninstaller) checkMachines(ctx context.Context, found *finding.List) error {
	twins := u.twins()
	if replaced, err := u.runs(ctx, twins.incumbent); err != nil || replaced {
		return err
	}
	held, err := u.held(ctx, twins)
	for _, object := range held {
		// Only the sync knows in which order twins may go: a set that is let go takes its Machines with it.
		if object.DeletionTimestamp != nil {
			found.In(describe(object), "metadata.deletionTimestamp").Refuse(DeletionUnderWay, "it is being deleted", "let Keelson finish that")
		}
	}
	for kind, list := range map[string]client.ObjectList{"Machine": &mapiv1.MachineList{}, "MachineSet": &mapiv1.MachineSetList{}} {
		err = errors.Join(err, u.list(ctx, list, client.InNamespace(u.Machines.MAPI)), meta.EachListItem(list, func(item runtime.Object) error {
			object, _ := item.(client.Object)
			if authority := pair.AuthorityOf(object); authority.Current() != "" && authority.Current() != authority.Requested() {
				found.In(fmt.Sprintf("%s.%s %s", kind, mapiv1.GroupName, client.ObjectKeyFromObject(object)), "spec.authoritativeAPI").Refuse(HandOverUnderWay,
					fmt.Sprintf("it asks for %s, and its status is %s", authority.Requested(), authority.Current()), "let Keelson finish the hand-over, or take the request back")
			}
			return nil
		}))
	}
	return err
}

func (u *uninstaller) checkClasses(ctx context.Context, found *finding.List) error {
	var classes capiv1.ClusterClassList
	err := u.list(ctx, &classes)
	for _, class := range classes.Items {
		for i, patch := range class.Spec.Patches {
			if name, ours := library.UsedBy(patch); ours {
				found.In("ClusterClass "+class.Namespace+"/"+class.Name, "spec.patches").Index(i).Refuse(LibraryInUse,
					fmt.Sprintf("it uses the PatchLibrary %q", name), "move its Clusters to a class that uses none, and delete this one")
			}
		}
	}
	return err
}
