//go:build e2e

package faults_test

import (
	"errors"
	"flag"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/keelson-operator/keelson/test/cluster"
)

var churnFor = flag.Duration("faults.churn", 0, "how long to look for leaks; under half an hour, the memory of recent Events is still filling")

const churnPause = 2 * time.Second

func TestChurnLeaksNoMemoryOrGoroutines(t *testing.T) {
	if *churnFor == 0 {
		t.Skip("it runs only with -faults.churn")
	}
	s := newSite(t)
	s.proxy.failShare(0.02)
	allowedGrowth := map[string]float64{"go_goroutines": 1.05, "go_gc_heap_live_bytes": 1.15}
	samples, changes := map[string][]float64{}, 0
	for end := time.Now().Add(*churnFor); time.Now().Before(end); {
		for _, j := range s.jobs {
			s.work(j)
			changes++
			time.Sleep(churnPause)
		}
		scraped := s.metrics()
		for name := range allowedGrowth {
			samples[name] = append(samples[name], s.valueOf(scraped, name))
		}
		s.proxy.dropWatches(0.02)
	}
	s.proxy.failShare(0)
	s.checkSettled()
	cpu, memory, err := s.keelson().Usage()
	t.Logf("%d changes, %s of CPU, %d MiB at the peak (%v)", changes, cpu, memory>>20, err)
	for name, all := range samples {
		// The first quarter fills what has a bound.
		quarter := len(all) / 4
		s.Check(quarter > 0, "%d samples are too few", len(all))
		early, late := median(all[quarter:2*quarter]), median(all[len(all)-quarter:])
		t.Logf("%s: %.0f in the second quarter, %.0f in the last; all: %.0f", name, early, late, all)
		if late > early*allowedGrowth[name] {
			t.Errorf("%s has grown", name)
		}
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// metrics are read as the fleet's account, which may do anything. Their certificate is self-signed.
func (s *site) metrics() (scraped string) {
	token := s.tokenOf(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: "capi-controllers"}})
	scraper, err := rest.HTTPClientFor(&rest.Config{BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	request, requestErr := http.NewRequestWithContext(s.T.Context(), http.MethodGet, "https://"+s.metricsAddress+"/metrics", nil)
	s.Must(errors.Join(err, requestErr))
	s.patiently(func() error {
		response, err := scraper.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		scraped = string(text)
		return errors.Join(err, cluster.Expect(response.StatusCode == http.StatusOK, "the metrics answer %s", response.Status))
	})
	return scraped
}

func (s *site) valueOf(scraped, name string) float64 {
	_, rest, _ := strings.Cut(scraped, "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	s.Check(err == nil, "the metrics lack %s", name)
	return value
}
