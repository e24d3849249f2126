package mesh

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
)

// remote is all that a Mesh must know of a peer.
type remote struct {
	meshv1.PeerDetails
	rootCertificate string
}

// details returns what the spec says of the peer, or else what its Mesh in this cluster publishes, or why there is nothing yet.
func (l *link) details() (details remote, missing *State) {
	at, peer := l.at(), l.peer
	if !canNamePeer(l.desired.Name) {
		at.Refuse(ReasonPeerInvalid, "the peer cannot name a gateway after this Mesh", "use a name of at most 55 lower-case letters, digits and dashes")
		return remote{}, nil
	}
	if len(peer.Addresses) == 0 && peer.TrustDomain+peer.ControlPlaneNamespace+peer.RootCertConfigMap == "" {
		if details, missing = l.published(); missing != nil || l.found.Refused() {
			return remote{}, missing
		}
	} else {
		details = remote{peer.PeerDetails, l.givenRoot(at.Child("rootCertConfigMap"))}
	}

	details.TrustDomain = cmp.Or(details.TrustDomain, defaultTrustDomain)
	required(at.Child("trustDomain"), details.TrustDomain, validation.IsDNS1123Subdomain)
	if other, taken := l.domains[details.TrustDomain]; taken {
		at.Child("trustDomain").Refuse(ReasonPeerInvalid, fmt.Sprintf("%s is also the trust domain of %s", details.TrustDomain, other), "give each mesh its own")
	} else {
		l.domains[details.TrustDomain] = "peer " + peer.Name
	}
	required(at.Child("controlPlaneNamespace"), details.ControlPlaneNamespace, validation.IsDNS1123Label)
	if len(details.Addresses) == 0 {
		at.Child("addresses").Refuse(finding.MissingValue, "it is needed", "")
	}
	for i, address := range details.Addresses {
		required(at.Child("addresses").Index(i), address, isAddress)
	}
	return details, nil
}

func isAddress(address string) []string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Zone() == "" || len(validation.IsDNS1123Subdomain(strings.ToLower(address))) == 0 {
		return nil
	}
	return []string{"it must be an IP address or a host name, with no scheme or port"}
}

// published reads the status of the peer's Mesh. That it lists this one is its consent.
func (l *link) published() (remote, *State) {
	d, name := l.desired, l.peer.Name
	refersTo := func(peer meshv1.Peer, m *desired) bool {
		return peer.Name == m.Name && (peer.Cluster == "" || peer.Cluster == cmp.Or(m.Spec.Cluster, l.world.Cluster))
	}
	candidates := slices.DeleteFunc(slices.Clone(l.world.roster().byName[name]), func(other *desired) bool {
		return other == d || !refersTo(l.peer, other) ||
			!slices.ContainsFunc(other.Spec.ControlPlane.Peers, func(peer meshv1.Peer) bool { return refersTo(peer, d) })
	})
	if neighbour := named(candidates, d.Namespace, name); neighbour != nil {
		candidates = []*desired{neighbour}
	}
	switch {
	case len(candidates) == 0:
		l.at().Warn(ReasonPeerDetailsMissing, name+" has no details yet, so only its gateways are made", "copy them from the status of its Mesh")
		return remote{}, new(Unmet(ReasonPeerDetailsMissing, "%s has no details, and is not a Mesh in this cluster that lists %s", name, d.Name))
	case len(candidates) > 1:
		l.at().Refuse(ReasonPeerInvalid, fmt.Sprintf("%d Meshes named %s list this one", len(candidates), name), "give the details of the one that is meant")
		return remote{}, nil
	}
	status := candidates[0].Status
	root, err := certificates(status.RootCertificate)
	for _, entry := range status.Peers {
		if entry.Name == d.Name && len(entry.Offer.Addresses) > 0 && err == nil {
			return remote{entry.Offer, root}, nil
		}
	}
	return remote{}, new(Unmet(ReasonPeerDetailsMissing, "waiting for Mesh %s to publish its address and root certificate", keyOf(candidates[0])))
}

func (l *link) givenRoot(at finding.Field) string {
	name := l.peer.RootCertConfigMap
	if !l.passes(func() { required(at, name, validation.IsDNS1123Subdomain) }) {
		return ""
	}
	source := l.world.configMap(l.desired.Namespace, name)
	if source == nil {
		at.Refuse(ReasonPeerInvalid, fmt.Sprintf("ConfigMap %s/%s does not exist", l.desired.Namespace, name), "")
		return ""
	}
	root, err := certificates(source.Data[maistra.RootCertKey])
	if err != nil {
		at.Refuse(ReasonPeerInvalid, fmt.Sprintf("%s of %s %s", maistra.RootCertKey, Describe(source), err), "")
	}
	return root
}

// certificates returns the certificates of some PEM and nothing else of it. Its errors quote nothing, since it may hold a key by mistake.
func certificates(text string) (string, error) {
	var out []byte
	var count int
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err != nil || block.Type != "CERTIFICATE" {
			return "", errors.New("holds something other than certificates")
		}
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
		count++
	}
	switch {
	case count != strings.Count(text, "-----BEGIN"): // The decoder passes over what it cannot read.
		return "", errors.New("holds a damaged block")
	case count == 0:
		return "", errors.New("holds no certificate in PEM")
	}
	return string(out), nil
}
