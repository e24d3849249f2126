package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

const (
	etcdPort        = 2379
	etcdBootstrap   = "alpha.installer.openshift.io/etcd-bootstrap"
	featureGatesKey = "apiServerArguments.feature-gates"
	// Watches of Projects hang when it is on.
	watchList = "WatchList"
)

// Observe returns spec.observedConfig as the cluster's settings have it now, or nil if that is no change.
// Keys whose source is missing keep their values, as do unknown keys. A malformed document is left for a person to mend.
func Observe(in *Inputs) ([]byte, finding.List) {
	stored := in.Operator.Spec.ObservedConfig.Raw
	before, problems := config.DecodeObserved(stored)
	if problems.Refused() {
		return nil, problems.Only(finding.Refusal)
	}
	o := &observer{Inputs: in, before: before, tree: map[string]any{}}
	maps.Copy(o.tree, treeOf(stored))
	o.etcd()
	o.tls()
	o.images()
	o.routing()
	o.projects()
	o.proxy()
	o.featureGates()
	if in.encryptionKeys() != nil {
		o.set("apiServerArguments."+config.EncryptionArgument, []string{encryptionFile})
	}
	if len(o.absent) > 0 {
		o.found.At(config.Observation).Warn(finding.AssumedValue,
			fmt.Sprintf("keys that come from %s stay as they are, since no such object was found", strings.Join(o.absent, ", ")), "")
	}
	if after := jsondoc.Encode(o.tree); len(o.tree) > 0 && !reflect.DeepEqual(treeOf(after), treeOf(stored)) {
		return after, o.found
	}
	return nil, o.found
}

func treeOf(raw []byte) map[string]any { return jsondoc.Tree(jsondoc.Lenient[jsondoc.Fields](raw)) }

type observer struct {
	*Inputs
	before config.Observed
	tree   map[string]any
	absent []string
	found  finding.List
}

// set puts a value at a dotted path.
func (o *observer) set(path string, value any) {
	names, node := strings.Split(path, "."), o.tree
	for _, name := range names[:len(names)-1] {
		child, _ := node[name].(map[string]any)
		if child == nil {
			child = map[string]any{}
			node[name] = child
		}
		node = child
	}
	node[names[len(names)-1]] = value
}

// setUnlessEmpty removes the key of an empty string, list or map, and its section if that was all it held.
func (o *observer) setUnlessEmpty(path string, value any) {
	if reflect.ValueOf(value).Len() > 0 {
		o.set(path, value)
		return
	}
	section, key, _ := strings.Cut(path, ".")
	unstructured.RemoveNestedField(o.tree, section, key)
	if rest, isObject := o.tree[section].(map[string]any); isObject && len(rest) == 0 {
		delete(o.tree, section)
	}
}

// has notes a source that does not exist.
func (o *observer) has(kind string, exists bool) bool {
	if !exists {
		o.absent = append(o.absent, kind)
	}
	return exists
}

func (o *observer) etcd() {
	at := aboutConfigMap(&o.found, EtcdEndpoints)
	var addresses, urls []string
	if endpoints := o.ConfigMaps.Get(EtcdEndpoints); endpoints != nil {
		addresses = slices.Collect(maps.Values(endpoints.Data))
		if bootstrap := endpoints.Annotations[etcdBootstrap]; bootstrap != "" {
			addresses = append(addresses, bootstrap)
		}
	}
	for _, address := range addresses {
		if ip, err := netip.ParseAddr(address); err != nil || ip.Zone() != "" || isPlaceholder(ip.Unmap()) {
			at.Warn(InvalidInput, fmt.Sprintf("%q is not the IP address of an etcd member, and is skipped", finding.Shorten(address, 60)), "")
		} else {
			urls = append(urls, "https://"+netip.AddrPortFrom(ip.Unmap(), etcdPort).String())
		}
	}
	if len(urls) == 0 {
		o.lacks(at, "storageConfig.urls stays as it is")
		return
	}
	slices.Sort(urls)
	o.set("storageConfig.urls", slices.Compact(urls))
}

// isPlaceholder knows the ranges for documentation, which stand for members that have no address yet.
func isPlaceholder(ip netip.Addr) bool {
	return netip.MustParsePrefix("192.0.2.0/24").Contains(ip) || netip.MustParsePrefix("2001:db8::/32").Contains(ip)
}

func (o *observer) tls() {
	var chosen configv1.TLSSecurityProfile
	if !o.has("APIServer", o.APIServer != nil) {
		if o.Partial || o.before.ServingInfo.MinTLSVersion != "" {
			return
		}
	} else if o.APIServer.Spec.TLSSecurityProfile != nil {
		chosen = *o.APIServer.Spec.TLSSecurityProfile
	}
	profile := cmp.Or(configv1.TLSProfiles[chosen.Type], configv1.TLSProfiles[configv1.TLSProfileIntermediateType])
	if chosen.Type == configv1.TLSProfileCustomType && chosen.Custom != nil {
		profile = &chosen.Custom.TLSProfileSpec
		at := o.found.In("APIServer "+ResourceName, "spec.tlsSecurityProfile.custom.ciphers")
		for i, cipher := range profile.Ciphers {
			if len(crypto.OpenSSLToIANACipherSuites([]string{cipher})) == 0 {
				at.Index(i).Warn(finding.DroppedField, fmt.Sprintf("the server has no cipher %q", cipher), "")
			}
		}
	}
	o.set("servingInfo.minTLSVersion", profile.MinTLSVersion)
	o.set("servingInfo.cipherSuites", crypto.OpenSSLToIANACipherSuites(profile.Ciphers))
}

func (o *observer) images() {
	if !o.has("Image", o.Image != nil) {
		return
	}
	spec, status := o.Image.Spec, o.Image.Status
	o.setUnlessEmpty("imagePolicyConfig.internalRegistryHostname", status.InternalRegistryHostname)
	o.setUnlessEmpty("imagePolicyConfig.imageStreamImportMode", status.ImageStreamImportMode)
	o.setUnlessEmpty("imagePolicyConfig.externalRegistryHostnames", slices.Concat(spec.ExternalRegistryHostnames, status.ExternalRegistryHostnames))
	o.setUnlessEmpty("imagePolicyConfig.allowedRegistriesForImport", spec.AllowedRegistriesForImport)
}

func (o *observer) routing() {
	if o.has("Ingress", o.Ingress != nil) {
		o.setUnlessEmpty("routingConfig.subdomain", cmp.Or(o.Ingress.Spec.AppsDomain, o.Ingress.Spec.Domain))
	}
}

func (o *observer) projects() {
	if !o.has("Project", o.Project != nil) {
		return
	}
	template := o.Project.Spec.ProjectRequestTemplate.Name
	if template != "" {
		template = ConfigNamespace + "/" + template
	}
	o.set("projectConfig.projectRequestMessage", o.Project.Spec.ProjectRequestMessage)
	o.setUnlessEmpty("projectConfig.projectRequestTemplate", template)
}

func (o *observer) proxy() {
	if !o.has("Proxy", o.Proxy != nil) {
		return
	}
	status := o.Proxy.Status
	variables := map[string]string{"HTTP_PROXY": status.HTTPProxy, "HTTPS_PROXY": status.HTTPSProxy, "NO_PROXY": status.NoProxy}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	o.setUnlessEmpty("workloadcontroller.proxy", variables)
}

func (o *observer) featureGates() {
	var releases []configv1.FeatureGateDetails
	if o.FeatureGate != nil {
		releases = o.FeatureGate.Status.FeatureGates
	} else if o.Partial {
		o.absent = append(o.absent, "FeatureGate")
		return
	}
	version := o.Release().Version
	var gates configv1.FeatureGateDetails
	if i := slices.IndexFunc(releases, func(d configv1.FeatureGateDetails) bool { return d.Version == version }); i >= 0 {
		gates = releases[i]
	} else {
		o.found.In("FeatureGate "+ResourceName, "status.featureGates").
			Warn(MissingInput, fmt.Sprintf("nothing is listed for release %q, so the last gates are kept", version), "")
		if len(o.before.APIServerArguments["feature-gates"]) > 0 {
			return
		}
	}
	on, off := gateArguments(gates.Enabled, true), append(gateArguments(gates.Disabled, false), watchList+"=false")
	slices.Sort(on)
	slices.Sort(off)
	o.set(featureGatesKey, append(on, off...))
}

func gateArguments(gates []configv1.FeatureGateAttributes, enabled bool) []string {
	var arguments []string
	for _, gate := range gates {
		if gate.Name != watchList {
			arguments = append(arguments, fmt.Sprintf("%s=%t", gate.Name, enabled))
		}
	}
	return arguments
}
