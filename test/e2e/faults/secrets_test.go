//go:build e2e

package faults_test

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
	s.Check(cluster.Shows(string(jsondoc.Encode(secrets)), values[0]) != "" && cluster.Shows(string(jsondoc.Encode(secrets)), values[1]) != "", "the search misses the Secrets themselves")
	places, err := s.AllButSecrets(s.T.Context())
	s.Must(err)
	places["the metrics"] = s.metrics()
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
			if around := cluster.Shows(text, value); around != "" {
				s.T.Errorf("%s has a secret: %s", place, around)
			}
		}
	}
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
