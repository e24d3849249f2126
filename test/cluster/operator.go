package cluster

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/keelson-operator/keelson/internal/manager"
)

// quietSpell is how long an operator must send no write to count as settled.
const quietSpell = time.Second

// Operator is Keelson's Manager in the test's own process, with its log and its requests recorded.
type Operator struct {
	t       testing.TB
	cluster *Cluster
	cfg     *rest.Config
	options manager.Options
	stop    func()

	mu        sync.Mutex
	log       bytes.Buffer
	requests  Requests
	intercept func(Request) *http.Response
}

// StartOperator runs controllers until the test ends, as the installed account or else the administrator, unless as is given.
func (c *Cluster) StartOperator(t testing.TB, options manager.Options, as ...User) *Operator {
	t.Helper()
	o := &Operator{t: t, cluster: c, cfg: rest.CopyConfig(c.Config), options: options}
	if c.installed != nil {
		o.cfg = rest.CopyConfig(c.installed.user.Config)
	}
	for _, user := range as {
		o.cfg = rest.CopyConfig(user.Config)
	}
	o.cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{o, next} })
	o.options.Scheme, o.options.Log = c.Scheme(), zap.New(zap.WriteTo(o), zap.UseDevMode(true))
	o.options.MetricsAddress, o.options.ProbeAddress = cmp.Or(options.MetricsAddress, "0"), cmp.Or(options.ProbeAddress, "0")
	o.options.Workers, o.options.StuckAfter = cmp.Or(options.Workers, 4), cmp.Or(options.StuckAfter, time.Hour)
	o.Start()
	t.Cleanup(func() {
		if o.Stop(); t.Failed() {
			log := o.Log()
			t.Log("The end of the operator's log:\n" + log[max(0, len(log)-6000):])
		}
	})
	return o
}

// Start runs a stopped operator again, with nothing remembered.
func (o *Operator) Start() {
	o.t.Helper()
	mgr, err := manager.New(o.cfg, o.options)
	Must(o.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	o.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			o.t.Errorf("the operator failed: %v", err)
		}
	})
}

// Stop ends the operator and waits for it.
func (o *Operator) Stop() { o.stop() }

// Restart returns the requests that a fresh start makes, up to the quiet that follows.
func (o *Operator) Restart() Requests {
	o.t.Helper()
	o.Stop()
	o.Take()
	const started, running = "Starting Controller", "Starting workers"
	before := strings.Count(o.Log(), running)
	waiting := strings.Count(o.Log(), started) - before
	o.Start()
	Eventually(o.t, func() error {
		log := o.Log()
		return Expect(strings.Count(log, running) > before && strings.Count(log, started)-strings.Count(log, running) <= waiting, "its reconcilers have not started")
	})
	return o.Settle()
}

// Settle waits until the operator has stopped writing, and returns its requests since the last Settle or Take.
func (o *Operator) Settle() Requests {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), Patience)
	defer cancel()
	requests, err := untilQuiet(ctx, quietSpell, func() (Requests, error) { return o.Take(), nil })
	Must(o.t, err)
	return requests
}

// Rest waits until no pass follows the last, and returns Passes.
func (o *Operator) Rest(reconcilers ...string) (passes float64) {
	o.t.Helper()
	Eventually(o.t, func() error {
		passes = o.Passes(reconcilers...)
		o.Settle()
		return Expect(o.Passes(reconcilers...) == passes, "passes go on")
	})
	return passes
}

// Passes counts those of some reconcilers in this process, or with none named of all.
func (o *Operator) Passes(reconcilers ...string) (total float64) {
	families, err := metrics.Registry.Gather()
	Must(o.t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_total" && (len(reconcilers) == 0 || slices.Contains(reconcilers, series.GetLabel()[0].GetValue())) {
				total += series.GetCounter().GetValue()
			}
		}
	}
	return total
}

// Take returns the requests since the last Settle or Take.
func (o *Operator) Take() Requests {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := o.requests
	o.requests = nil
	return taken
}

// Intercept sees each request before it is sent. A response that it returns takes the API server's place.
func (o *Operator) Intercept(intercept func(Request) *http.Response) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.intercept = intercept
}

// Answer is a bare response, for Intercept.
func Answer(code int) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{}, Body: http.NoBody}
}

// Log returns all that the operator has logged.
func (o *Operator) Log() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.String()
}

// AwaitLog waits for the operator to log a text.
func (o *Operator) AwaitLog(text string) {
	o.t.Helper()
	Eventually(o.t, func() error { return Expect(strings.Contains(o.Log(), text), "the log lacks %q", text) })
}

func (o *Operator) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.Write(line)
}

type recorder struct {
	operator *Operator
	next     http.RoundTripper
}

var requestInfo = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (r recorder) RoundTrip(sent *http.Request) (*http.Response, error) {
	info, err := requestInfo.NewRequestInfo(sent)
	if err != nil || !info.IsResourceRequest {
		return r.next.RoundTrip(sent)
	}
	seen := Request{Verb: info.Verb, Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name}
	if seen.isRoutine() {
		r.operator.cluster.noteVerbs(seen, false)
		return r.next.RoundTrip(sent)
	}
	r.operator.mu.Lock()
	intercept := r.operator.intercept
	r.operator.mu.Unlock()

	var response *http.Response
	if intercept != nil {
		response = intercept(seen)
	}
	if response == nil {
		if response, err = r.next.RoundTrip(sent); err != nil {
			return nil, err
		}
	}
	seen.Code, seen.Time = response.StatusCode, time.Now()
	r.operator.cluster.noteVerbs(seen, sent.Header.Get(transport.ImpersonateUserHeader) != "")
	r.operator.mu.Lock()
	defer r.operator.mu.Unlock()
	r.operator.requests = append(r.operator.requests, seen)
	return response, nil
}
