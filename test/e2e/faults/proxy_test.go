//go:build e2e

package faults_test

import (
	"context"
	"errors"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// fault is what becomes of a request.
type fault string

const (
	none         fault = ""
	serverError  fault = "500"
	throttled    fault = "429"
	timedOut     fault = "timeout"
	timedOutLate fault = "timeout after the write"
	cutOffLate   fault = "connection lost after the write"
	droppedWatch fault = "dropped watch"
	outage       fault = "outage of a group"
)

var (
	readFaults  = []fault{serverError, throttled, timedOut}
	writeFaults = append(slices.Clone(readFaults), timedOutLate, cutOffLate)
)

// proxy stands between Keelson and the API server, and passes on Keelson's own token.
type proxy struct {
	*httptest.Server
	forward *httputil.ReverseProxy

	mu     sync.Mutex
	random *rand.Rand
	// rate is the share of requests that fail.
	rate float64
	// broken is an API group whose every request fails.
	broken   string
	watches  []*watch
	injected map[fault]int
}

type watch struct {
	path string
	drop context.CancelFunc
}

func newProxy(server *rest.Config, seed uint64) (*proxy, error) {
	target, urlErr := url.Parse(server.Host)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(server))
	if err = errors.Join(err, urlErr); err != nil {
		return nil, err
	}
	p := &proxy{random: rand.New(rand.NewPCG(seed, 0)), injected: map[fault]int{}}
	p.forward = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	p.Server = httptest.NewUnstartedServer(p)
	p.EnableHTTP2 = true
	p.StartTLS()
	return p, nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch p.draw(r) {
	case serverError, outage:
		refuse(w, apierrors.NewInternalError(errors.New("injected")))
	case throttled:
		w.Header().Set("Retry-After", "1")
		refuse(w, apierrors.NewTooManyRequests("injected", 1))
	case timedOutLate:
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		fallthrough
	case timedOut:
		time.Sleep(200 * time.Millisecond)
		refuse(w, apierrors.NewTimeoutError("injected", 0))
	case cutOffLate:
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		if r.URL.Query().Has("watch") {
			ctx, drop := context.WithCancel(r.Context())
			defer p.track(&watch{r.URL.Path, drop})()
			r = r.WithContext(ctx)
		}
		p.forward.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_, _ = w.Write(jsondoc.Encode(status)) // Keelson may have hung up.
}

func (p *proxy) draw(r *http.Request) fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	faults := writeFaults
	switch {
	case p.isBroken(r.URL.Path):
		faults = []fault{outage}
	case p.random.Float64() >= p.rate:
		return none
	case r.Method == http.MethodGet:
		faults = readFaults
	}
	drawn := faults[p.random.IntN(len(faults))]
	p.injected[drawn]++
	return drawn
}

func (p *proxy) isBroken(path string) bool {
	return p.broken != "" && strings.HasPrefix(path, "/apis/"+p.broken+"/")
}

func (p *proxy) track(w *watch) (forget func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches = append(p.watches, w)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		w.drop()
		p.watches = slices.DeleteFunc(p.watches, func(other *watch) bool { return other == w })
	}
}

// dropWatches cuts a share of the open watches, and all those of a broken group.
func (p *proxy) dropWatches(share float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.watches {
		if p.isBroken(w.path) || p.random.Float64() < share {
			w.drop()
			p.injected[droppedWatch]++
		}
	}
}

func (p *proxy) failShare(rate float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rate = rate
}

// breakGroup fails one API group until it is called again, with "" for none.
func (p *proxy) breakGroup(group string) {
	p.mu.Lock()
	p.broken = group
	p.mu.Unlock()
	p.dropWatches(0)
}

func (p *proxy) counts() map[fault]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.injected)
}
