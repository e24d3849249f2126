//go:build e2e

package faults_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/controller/topology"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

// checkNoSecretIsShown looks for the mark that the jobs and the control plane put in each Secret, for the extension's key, and for Keelson's token.
func (s *site) checkNoSecretIsShown() {
	keys := secret(cluster.Namespace, topology.SecretName)
	s.Must(s.read(keys))
	// The first line is the same in every key, and the second begins alike.
	values := []string{controlplane.Confidential, strings.Split(string(keys.Data[corev1.TLSPrivateKeyKey]), "\n")[2], s.token[len(s.token)-40:]}

	var secrets corev1.SecretList
	s.Must(s.List(s.T.Context(), &secrets))
	s.Check(shows(string(jsondoc.Encode(secrets)), values[0]) != "" && shows(string(jsondoc.Encode(secrets)), values[1]) != "", "the search misses the Secrets themselves")
	places := map[string]string{"the metrics": s.metrics(), "the objects": s.Kubectl("get", "-A", "-ojson", "--show-managed-fields", s.kindsButSecrets())}
	for _, secret := range secrets.Items {
		places["the metadata of Secret "+client.ObjectKeyFromObject(&secret).String()] = string(jsondoc.Encode(secret.ObjectMeta))
	}
	for i, run := range s.runs {
		places[fmt.Sprint("the log of run ", i)] = withDumpsJoined(run.Log())
	}
	for _, command := range [][]string{{"status"}, {"status", "-ojson"}, {"plan"}, {"plan", "-ojson"}} {
		// The poisoned objects make them exit with 1.
		output, _ := s.Try(nil, append([]string{s.Binary}, command...)...)
		s.Check(strings.Contains(output, "poisoned"), "%s printed:\n%s", command, output)
		places[fmt.Sprint("the output of ", command)] = output
	}
	for place, text := range places {
		for _, value := range values {
			if around := shows(text, value); around != "" {
				s.T.Errorf("%s has a secret: %s", place, around)
			}
		}
	}
}

func (s *site) kindsButSecrets() string {
	kinds := sets.New(strings.Fields(s.Kubectl("api-resources", "--verbs=list", "-oname"))...)
	s.Check(kinds.Has("events"), "Events are not among %v", kinds)
	// The second would have the API server dial a scheduler and a controller manager.
	return strings.Join(sets.List(kinds.Delete("secrets", "componentstatuses")), ",")
}

// shows returns the surroundings of a value that is in a text: as it is, in hexadecimal, or in base64 at any offset.
func shows(text, value string) string {
	forms := []string{value, hex.EncodeToString([]byte(value))}
	for offset := range 3 {
		whole := value[offset:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	for _, form := range forms {
		if at := strings.Index(text, form); at >= 0 {
			return text[max(0, at-300):min(len(text), at+len(form)+50)]
		}
	}
	return ""
}

var dumpLine = regexp.MustCompile(`[0-9a-f]{8}  ((?:[0-9a-f]{2}  ?){1,16})`)

// withDumpsJoined adds the bytes of any hexadecimal dump, which is how client-go logs a protobuf body.
func withDumpsJoined(log string) string {
	var joined strings.Builder
	for _, line := range dumpLine.FindAllStringSubmatch(log, -1) {
		joined.WriteString(strings.ReplaceAll(line[1], " ", ""))
	}
	return log + joined.String()
}
