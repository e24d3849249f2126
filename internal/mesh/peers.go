package mesh

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
)

const (
	servicePort   = 15443
	discoveryPort = 8188
)

func ingressFor(peer string) string { return peer + "-ingress" }

func egressFor(peer string) string { return peer + "-egress" }

func canNamePeer(name string) bool { return len(validation.IsDNS1035Label(ingressFor(name))) == 0 }

// addPeerGateways needs nothing but the peer's name, so neither side waits for the other.
func addPeerGateways(gateways *maistra.Gateways, peer string) {
	gateway := func(serviceType corev1.ServiceType, label, discovery string) maistra.Gateway {
		g := maistra.Gateway{Switch: enabled(true), RouterMode: "sni-dnat", Service: maistra.GatewayService{
			Type: serviceType, Metadata: maistra.Metadata{Labels: map[string]string{label: peer}},
			Ports: []corev1.ServicePort{port("tls", servicePort, servicePort), port(discovery, discoveryPort, discoveryPort)},
		}}
		g.Runtime.Deployment.AutoScaling = enabled(false)
		g.Runtime.Container.Resources.Requests = map[string]json.RawMessage{"cpu": []byte(`"10m"`), "memory": []byte(`"128Mi"`)}
		return g
	}
	ingress := gateway(corev1.ServiceTypeLoadBalancer, maistra.IngressForLabel, "https-discovery")
	ingress.Service.Metadata.Annotations = map[string]string{"service.beta.kubernetes.io/aws-load-balancer-type": "nlb"}
	egress := gateway(corev1.ServiceTypeClusterIP, maistra.EgressForLabel, "http-discovery")
	egress.RequestedNetworkView = []string{"network-" + peer}

	if gateways.AdditionalIngress == nil {
		gateways.AdditionalIngress, gateways.AdditionalEgress = map[string]maistra.Gateway{}, map[string]maistra.Gateway{}
	}
	gateways.Switch, gateways.AdditionalIngress[ingressFor(peer)], gateways.AdditionalEgress[egressFor(peer)] = enabled(true), ingress, egress
}

// peerTasks returns a task for each peer, and records what each must be told. What is wrong with a peer only warns.
func peerTasks(p *Plan, d *desired, w *World) []Task {
	peers := d.Spec.ControlPlane.Peers
	if len(peers) == 0 {
		return nil
	}
	if root := w.configMap(d.planeNamespace, maistra.RootCertConfigMap); root != nil {
		p.rootCertificate, _ = certificates(root.Data[maistra.RootCertKey]) // A root that cannot be read is not published.
	}
	p.offers = map[string]meshv1.PeerDetails{}
	domains := map[string]string{d.trustDomain: "this mesh"}
	tasks := make([]Task, len(peers))
	for i, peer := range peers {
		l := &link{desired: d, world: w, peer: peer, path: fmt.Sprintf("%s[%d]", peersPath, i), domains: domains}
		switch _, repeated := p.offers[peer.Name]; {
		case !canNamePeer(peer.Name):
			l.at().Child("name").Refuse(ReasonPeerInvalid, "a peer's name starts with a letter, and has at most 55 lower-case letters, digits and dashes", "")
		case repeated:
			l.at().Child("name").Refuse(ReasonPeerInvalid, peer.Name+" is listed twice", "")
		default:
			p.offers[peer.Name] = meshv1.PeerDetails{Addresses: l.ownAddresses(), TrustDomain: d.trustDomain, ControlPlaneNamespace: d.planeNamespace}
			tasks[i] = l.task()
		}
		if l.found.Refused() {
			tasks[i].State = Unmet(ReasonPeerInvalid, "%s", l.found.Only(finding.Refusal))
		}
		for _, problem := range l.found {
			problem.Severity = finding.Warning
			p.Findings = append(p.Findings, problem)
		}
	}
	return tasks
}

// link is a Mesh's side of its federation with one peer.
type link struct {
	desired *desired
	world   *World
	peer    meshv1.Peer
	path    string
	// domains says who has each trust domain, among this mesh and its earlier peers.
	domains map[string]string
	found   finding.List
}

func (l *link) at() finding.Field { return l.found.At(l.path) }

// passes reports whether a check refuses nothing.
func (l *link) passes(check func()) bool {
	before := len(l.found)
	check()
	return !l.found[before:].Refused()
}

func (l *link) ownAddresses() []string {
	var addresses []string
	if service := named(l.world.Ingresses, l.desired.planeNamespace, ingressFor(l.peer.Name)); service != nil {
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			if address := cmp.Or(ingress.IP, ingress.Hostname); address != "" {
				addresses = append(addresses, address)
			}
		}
	}
	return sortedSet(addresses)
}

// task keeps the last good objects for as long as the peer's details or rules are not usable.
func (l *link) task() Task {
	d, name := l.desired, l.peer.Name
	root := typed(corev1.SchemeGroupVersion, &corev1.ConfigMap{ObjectMeta: d.meta(d.planeNamespace, name+"-ca-root-cert")})
	want := typed(maistra.Federation, &maistra.ServiceMeshPeer{ObjectMeta: d.meta(d.planeNamespace, name)})
	existing := stored(l.world, want)
	task := Task{peer: name, keep: []Object{root, want}}
	// The operator adds these CRDs only with its first control plane.
	if !l.world.serves(want) {
		task.State = waitingForAPI(want)
		return task
	}

	var details remote
	var missing *State
	if l.passes(func() { details, missing = l.details() }) && missing == nil {
		root.Data = map[string]string{maistra.RootCertKey: details.rootCertificate}
		want.Spec = maistra.PeerSpec{
			Remote: maistra.Remote{Addresses: sortedSet(details.Addresses), DiscoveryPort: discoveryPort, ServicePort: servicePort},
			Gateways: maistra.PeerGateways{
				Ingress: corev1.LocalObjectReference{Name: ingressFor(name)}, Egress: corev1.LocalObjectReference{Name: egressFor(name)},
			},
			Security: maistra.PeerSecurity{
				TrustDomain: details.TrustDomain, CertificateChain: maistra.Reference{Kind: "ConfigMap", Name: root.Name},
				// The peer calls through the egress that it has named after this mesh.
				ClientID: fmt.Sprintf("%s/ns/%s/sa/%s-service-account", details.TrustDomain, details.ControlPlaneNamespace, egressFor(d.Name)),
			},
		}
		task.Writes, task.State = own(root, want), connectionState(want, existing)
	} else if missing != nil {
		task.State = *missing
	}
	// A change of rules holds even while the details do not, so that an export can always be withdrawn.
	sets, invalid := l.serviceSets()
	if task.keep = append(task.keep, invalid...); len(task.Writes) > 0 || existing != nil {
		task.Writes = append(task.Writes, own(sets...)...)
	} else {
		task.keep = append(task.keep, sets...)
	}
	return task
}

func connectionState(want, existing *maistra.ServiceMeshPeer) State {
	if existing == nil {
		return Progressing(want)
	}
	status := existing.Status.DiscoveryStatus
	if slices.ContainsFunc(status.Active, func(pod maistra.PodDiscovery) bool { return pod.Watch.Connected }) {
		return met("%s is connected", existing.Name)
	}
	for _, pod := range slices.Concat(status.Active, status.Inactive) {
		if why := pod.Watch.LastDisconnectStatus; why != "" {
			return Unmet(ReasonPeerNotConnected, "%s is not connected: %s", existing.Name, why)
		}
	}
	return Unmet(ReasonPeerNotConnected, "%s has not connected yet", existing.Name)
}
