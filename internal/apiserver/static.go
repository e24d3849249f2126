package apiserver

import (
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Foundation returns, in the order to write them, the objects without which no pod starts.
func Foundation() []Object {
	return []Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: Namespace,
			Labels: map[string]string{
				"openshift.io/cluster-monitoring":    "true",
				"pod-security.kubernetes.io/enforce": "privileged",
				"pod-security.kubernetes.io/audit":   "privileged",
				"pod-security.kubernetes.io/warn":    "privileged",
			},
			Annotations: map[string]string{"openshift.io/node-selector": "", "workload.openshift.io/allowed": "management"},
		}},
		&corev1.ServiceAccount{ObjectMeta: ownMeta(ServiceAccountName)},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: BindingName},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: ServiceAccountName}},
		},
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: Namespace, Name: ServiceName,
				Labels:      map[string]string{"prometheus": "openshift-apiserver"},
				Annotations: map[string]string{"service.alpha.openshift.io/serving-cert-secret-name": ServingCertName},
			},
			Spec: corev1.ServiceSpec{
				Selector: serverPods(),
				Ports:    []corev1.ServicePort{{Name: "https", Port: servicePort, TargetPort: intstr.FromInt32(serverPort)}},
			},
		},
		// Its data is the network operator's.
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: Namespace, Name: TrustedCAName, Labels: map[string]string{"config.openshift.io/inject-trusted-cabundle": "true"},
		}},
	}
}

// Guards returns the objects that protect the pods. Each may be written only after those before it.
func Guards(in *Inputs) []Object {
	var guards []Object
	if topology := in.Topology(); topology != "" && topology != configv1.SingleReplicaTopologyMode {
		guards = append(guards, &policyv1.PodDisruptionBudget{
			ObjectMeta: ownMeta(DisruptionBudgetName),
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector:                   &metav1.LabelSelector{MatchLabels: PodSelector()},
				MaxUnavailable:             new(intstr.FromInt32(1)),
				UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
			},
		})
	}
	bothWays := []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	tcp := func(port int32) networkingv1.NetworkPolicyPort {
		return networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))}
	}
	return append(guards,
		&networkingv1.NetworkPolicy{ObjectMeta: ownMeta("allow-apiserver"), Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: serverPods()},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{Ports: []networkingv1.NetworkPolicyPort{tcp(serverPort), tcp(checkEndpointsPort)}}},
			Egress:      []networkingv1.NetworkPolicyEgressRule{{}},
			PolicyTypes: bothWays,
		}},
		&networkingv1.NetworkPolicy{ObjectMeta: ownMeta("default-deny"), Spec: networkingv1.NetworkPolicySpec{PolicyTypes: bothWays}})
}

// ObsoleteGuards returns the disruption budget of a cluster with one Node.
func ObsoleteGuards(in *Inputs) []Object {
	if in.DisruptionBudget != nil && in.Topology() == configv1.SingleReplicaTopologyMode {
		return []Object{in.DisruptionBudget}
	}
	return nil
}

func serverPods() map[string]string { return map[string]string{"apiserver": "true"} }
