package cli_test

import (
	"strings"
	"testing"
)

func TestRenderingAnOpenShiftAPIServer(t *testing.T) {
	const (
		examples = "../../examples/apiserver"
		resource = examples + "/openshiftapiserver.yaml"
		cluster  = examples + "/cluster.yaml"
		header   = "{apiVersion: operator.openshift.io/v1, kind: OpenShiftAPIServer, metadata: {name: cluster}, "
		secret   = "{apiVersion: v1, kind: Secret, metadata: {name: etcd-client}, "
		sidecar  = "--apiserver-check-endpoints-image=example.com/sidecar"
	)
	for name, c := range map[string]struct {
		args             []string
		image, stdin     string
		code             int
		stdout, stderr   []string
		nowhereMentioned string
	}{
		"a whole cluster gives the ConfigMaps and the Deployment": {
			args:   []string{"-f", examples, "--explain"},
			stdout: []string{"name: config\n", "name: image-import-ca\n", "replicas: 3", "build.openshift.io", "name: audit-1", "etcd-client.secret", "openshift-apiserver:4.22.0"},
			stderr: []string{"apiServerArguments.audit-log-maxsize: set by spec.unsupportedConfigOverrides"}, nowhereMentioned: "the client's key",
		},
		"what is only absent from the files is a warning": {
			args: []string{"-f", resource, sidecar}, image: "example.com/from-variable",
			stdout: []string{"image: example.com/from-variable", "replicas: 3"},
			stderr: []string{"ClusterVersion version: not among the inputs", "[NoControlPlaneNodes]"}, nowhereMentioned: "error:",
		},
		"a flag wins over a variable and over upstream": {
			args: []string{"-f", examples, "--apiserver-image=example.com/from-flag"}, image: "example.com/from-variable",
			stdout: []string{"image: example.com/from-flag"}, nowhereMentioned: "from-variable",
		},
		"a recorded revision is taken to be current": {
			args: []string{"-f", cluster, "-f", "-"}, stdin: header + "status: {latestAvailableRevision: 7}}",
			stdout: []string{"name: audit-7"}, stderr: []string{"the other inputs change storageConfig.urls"}, nowhereMentioned: "audit-8",
		},
		"no image is a refusal": {
			args: []string{"-f", resource, sidecar}, code: 1, stderr: []string{"set --apiserver-image or IMAGE"}, nowhereMentioned: "kind: ConfigMap",
		},
		"a failed precondition is a refusal": {
			args: []string{"-f", "-", sidecar}, image: "example.com/server", stdin: header + "spec: {observedConfig: {}}}",
			code: 1, stderr: []string{"spec.observedConfig.storageConfig.urls"}, nowhereMentioned: "kind: ConfigMap",
		},
		"a malformed Secret is not quoted": {
			args: []string{"-f", resource, "-f", "-"}, stdin: secret + "data: {tls.key: [private]}}",
			code: 1, stderr: []string{"Secret/etcd-client: this is not a valid Secret"}, nowhereMentioned: "private",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("IMAGE", c.image)
			stdout, stderr, code := render(t, "---\n"+c.stdin, c.args...)
			if code != c.code || strings.Contains(stdout+stderr, c.nowhereMentioned) {
				t.Errorf("want exit %d and no %q; got %d:\n%s%s", c.code, c.nowhereMentioned, code, stderr, stdout)
			}
			for stream, texts := range map[*string][]string{&stdout: c.stdout, &stderr: c.stderr} {
				for _, text := range texts {
					if !strings.Contains(*stream, text) {
						t.Errorf("%q is missing from:\n%s", text, *stream)
					}
				}
			}
		})
	}
}
