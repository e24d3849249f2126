package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// Request is one request of the operator's, other than a watch or one about a lease.
type Request struct {
	// Verb is get, list, create, update, patch or delete.
	Verb                         string
	Group, Resource, Subresource string
	Namespace, Name              string
	Code                         int
	Time                         time.Time
}

// IsWrite reports whether the request was meant to change something.
func (r Request) IsWrite() bool { return r.Verb != "get" && r.Verb != "list" }

func (r Request) isRoutine() bool { return r.Verb == "watch" || r.Resource == "leases" }

// Failed reports whether it was turned down.
func (r Request) Failed() bool { return r.Code >= http.StatusBadRequest }

func (r Request) String() string {
	return fmt.Sprintf("%s %s %s/%s: %d", r.Verb, strings.TrimSuffix(r.Resource+"."+r.Group+"/"+r.Subresource, "/"), r.Namespace, r.Name, r.Code)
}

// Requests is a stretch of requests, in order.
type Requests []Request

// Where returns those that match.
func (all Requests) Where(matches func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(all), func(r Request) bool { return !matches(r) })
}

// Writes returns those that were meant to change something.
func (all Requests) Writes() Requests { return all.Where(Request.IsWrite) }

func (all Requests) String() string {
	var lines strings.Builder
	for _, request := range all {
		lines.WriteString("\n  " + request.String())
	}
	return lines.String()
}

const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
  {"level": "None", "nonResourceURLs": ["*"]},
  {"level": "Metadata", "userGroups": ["system:serviceaccounts:` + Namespace + `"]},
  {"level": "None", "verbs": ["watch"]},
  {"level": "None", "resources": [{"group": "coordination.k8s.io"}]},
  {"level": "Metadata", "users": ["` + OperatorUser + `"]}]}`

func (c *Cluster) auditLog() string { return filepath.Join(c.Dir, "audit.log") }

// Audit follows the audit log of a cluster that has Options.Audit.
type Audit struct {
	path   string
	offset int64
}

// Audit returns a reader that starts at the log's present end.
func (c *Cluster) Audit() *Audit {
	audit := &Audit{path: c.auditLog()}
	if info, err := os.Stat(audit.path); err == nil {
		audit.offset = info.Size()
	}
	return audit
}

// Next returns the requests since the last call.
func (a *Audit) Next() (requests Requests, err error) {
	err = a.each(func(request Request, _ bool) {
		if !request.isRoutine() {
			requests = append(requests, request)
		}
	})
	return requests, err
}

// each visits them, watches and leases included.
func (a *Audit) each(visit func(request Request, impersonated bool)) error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil // The end, or a line that is still being written.
		}
		a.offset += int64(len(line))
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return fmt.Errorf("read the audit log: %w", err)
		}
		if ref := event.ObjectRef; ref != nil && event.ResponseStatus != nil {
			visit(Request{event.Verb, ref.APIGroup, ref.Resource, ref.Subresource, ref.Namespace, ref.Name, int(event.ResponseStatus.Code), event.StageTimestamp.Time}, event.ImpersonatedUser != nil)
		}
	}
}

// UntilQuiet returns the requests since the last call, once a spell has passed with no write.
func (a *Audit) UntilQuiet(ctx context.Context, spell time.Duration) (Requests, error) {
	return untilQuiet(ctx, spell, a.Next)
}

func untilQuiet(ctx context.Context, spell time.Duration, next func() (Requests, error)) (Requests, error) {
	var all Requests
	lastWrite := time.Now()
	err := Await(ctx, func() error {
		requests, err := next()
		all = append(all, requests...)
		if writes := requests.Writes(); len(writes) > 0 {
			lastWrite = time.Now()
		}
		if err == nil && time.Since(lastWrite) < spell {
			err = fmt.Errorf("still writing:%s", all[max(0, len(all)-20):])
		}
		return err
	})
	return all, err
}
