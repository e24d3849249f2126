//go:build e2e

package migrate_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/test/cluster"
)

type rules struct {
	Groups []struct {
		Rules []struct {
			Alert       string
			Annotations map[string]string
		}
	}
}

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(filepath.Join(root, path))
	cluster.Must(t, err)
	return text
}

func alertRules(t *testing.T) json.RawMessage {
	var object struct{ Spec json.RawMessage }
	cluster.Must(t, yaml.Unmarshal(read(t, "config/monitoring/alerts.yaml"), &object))
	return object.Spec
}

func scrape(t *testing.T) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: shared.CAPI, Name: "capi-controllers"}}
	token := &authenticationv1.TokenRequest{}
	cluster.Must(t, shared.SubResource("token").Create(t.Context(), account, token))
	scraper, err := rest.HTTPClientFor(&rest.Config{BearerToken: token.Status.Token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	request, requestErr := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+metricsAddress+"/metrics", nil)
	cluster.Must(t, errors.Join(err, requestErr))
	response, err := scraper.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// checkMonitoring plays the real metrics of a fleet in trouble to promtool. Exactly its alerts must fire, and every panel must have data.
func checkMonitoring(t *testing.T, awaited string) {
	var scraped string
	cluster.Eventually(t, func() (err error) {
		scraped, err = scrape(t)
		return errors.Join(err, cluster.Expect(strings.Contains(scraped, awaited) && strings.Contains(scraped, `keelson_machine_refusals{kind="Machine"`), "the metrics lack %s", awaited))
	})
	series := map[string]string{`up{job="keelson"}`: "1+0x40"}
	for line := range strings.Lines(scraped) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "keelson_") {
			series[name] = value + "+0x40"
		}
	}
	expected := map[string]int{`ALERTS{alertstate="firing",alertname="KeelsonHandOverStuck",blocker="AwaitingMachineAPIPause"}`: 1,
		`max(ALERTS{alertstate="firing",alertname="KeelsonSyncRefused"})`: 1, `ALERTS{alertname=~"KeelsonDown|KeelsonControllerFailing"}`: 0}
	dashboard := jsondoc.Lenient[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](read(t, "config/monitoring/dashboard.json"))
	cluster.Must(t, cluster.Expect(len(dashboard.Panels) > 0, "the dashboard has no panels"))
	for _, panel := range dashboard.Panels {
		expected["count("+panel.Targets[0].Expr+")"] = 1
	}
	promtool(t, series, expected)
}

// promtool checks how many series each query gives after 40 minutes.
func promtool(t *testing.T, series map[string]string, expected map[string]int) {
	test := "rule_files: [rules.json]\ntests:\n- interval: 1m\n  input_series:\n"
	for name, values := range series {
		test += fmt.Sprintf("  - {series: %q, values: %q}\n", name, values)
	}
	test += "  promql_expr_test:\n"
	for query, count := range expected {
		test += fmt.Sprintf("  - {expr: %q, eval_time: 40m, exp_samples: [{labels: '{}', value: %d}]}\n", "count("+query+") or vector(0)", count)
	}
	command := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PROMTOOL"), "promtool"), "test", "rules", "test.yaml")
	command.Dir = t.TempDir()
	cluster.Must(t, errors.Join(
		os.WriteFile(filepath.Join(command.Dir, "rules.json"), alertRules(t), 0o600),
		os.WriteFile(filepath.Join(command.Dir, "test.yaml"), []byte(test), 0o600)))
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
}

func TestAFailingControllerAndAMissingOperatorRaiseAlerts(t *testing.T) {
	promtool(t, map[string]string{
		`up{job="keelson"}`: "0+0x40", `keelson_controller_state{controller="mesh",state="Failing"}`: "1+0x40",
		`keelson_controller_state{controller="edge",state="Waiting"}`: "1+0x40",
	}, map[string]int{`ALERTS{alertstate="firing",alertname=~"KeelsonDown|KeelsonControllerFailing"}`: 2, `ALERTS`: 2})
}

func TestEveryAlertLinksToItsRunbook(t *testing.T) {
	runbook := string(read(t, "docs/monitoring.md"))
	for _, rule := range jsondoc.Lenient[rules](alertRules(t)).Groups[0].Rules {
		if !strings.HasSuffix(rule.Annotations["runbook_url"], "/docs/monitoring.md#"+strings.ToLower(rule.Alert)) || !strings.Contains(runbook, "### "+rule.Alert+"\n") {
			t.Errorf("%s has no runbook", rule.Alert)
		}
	}
}
