package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/sites"
)

// commandLimits holds the seconds that a command may take, by its sort of input.
var commandLimits = map[string]float64{"one file": 0.15, "a large fleet": 5, "live": 3}

var platformExamples = []string{
	"aws-gpu-autoscaler", "azure-console-export", "baremetal-image-url", "gcp-gpu-restart-policy",
	"nutanix-categories-project", "openstack-sriov-ports", "powervs-lowercase-processor-type", "vsphere-ip-pool",
}

// commandsWorkload times the commands that need no cluster.
func commandsWorkload(ctx context.Context, all *results) error {
	dir, err := os.MkdirTemp("", "keelson-bench-")
	if err != nil {
		return err
	}
	for _, line := range []string{
		"version", "convert -f examples/machines/aws-list-export.yaml", "plan -f examples/machines/aws-list-export.yaml",
		"render -f examples/apiserver", "render -f examples/mesh/federation.yaml", "render -f examples/edge/signage.yaml", "render -f examples/topology",
	} {
		err = errors.Join(err, all.command(ctx, line, "one file", line))
	}
	over := func(what, sort string, documents []byte, commands ...string) {
		path := filepath.Join(dir, "input.yaml")
		err = errors.Join(err, os.WriteFile(path, documents, 0o600))
		for _, command := range commands {
			err = errors.Join(err, all.command(ctx, command+" "+what, sort, command+" -f "+path))
		}
	}
	over(sized("Machines:", *scale), "", machineFile(*scale), "convert", "plan")
	over(sized("Machines:", *scale*10), "a large fleet", machineFile(*scale*10), "convert", "plan")
	over(sized("EdgeApplications:", *scale/10), "", applicationFile(*scale/10), "render")
	over(sized("EdgeApplications:", *scale), "", applicationFile(*scale), "render")
	for _, example := range platformExamples {
		copies, copyErr := copiesOf(filepath.Join("examples", "machines", example+".yaml"), *scale)
		err = errors.Join(err, copyErr)
		over(sized(example+", copies:", *scale), "", copies, "convert")
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// command adds the fastest of three runs, or of one if the command changes something.
func (all *results) command(ctx context.Context, phase, sort, line string) error {
	binary, err := cluster.Binary()
	if err != nil {
		return err
	}
	var fastest row
	for i := 0; i < 3 && (i == 0 || firstWord(line) != "migrate"); i++ {
		var stderr strings.Builder
		command := exec.CommandContext(ctx, binary, strings.Fields(line)...)
		command.Stderr = &stderr
		started := time.Now()
		if err := command.Run(); err != nil {
			return fmt.Errorf("keelson %s: %w\n%.1000s", line, err, &stderr)
		}
		if took := time.Since(started).Seconds(); i == 0 || took < fastest.Seconds {
			ended := command.ProcessState
			fastest = row{Phase: phase, Note: sort, Seconds: took, CPUSeconds: (ended.UserTime() + ended.SystemTime()).Seconds()}
		}
	}
	fmt.Fprintln(os.Stderr, all.add(keelson, fastest))
	return nil
}

func firstWord(line string) string { return strings.Fields(line)[0] }

// stream returns a YAML document for each number.
func stream[T any](count int, object func(int) T) []byte {
	var file bytes.Buffer
	for i := range count {
		document, _ := yaml.JSONToYAML(jsondoc.Encode(object(i))) // Any JSON is YAML.
		file.WriteString("---\n")
		file.Write(document)
	}
	return file.Bytes()
}

func machineFile(count int) []byte {
	f := fleet.Fleet{Namespaces: fleet.DefaultNamespaces}
	return stream(count, func(i int) *mapiv1.Machine {
		m := f.Machine(fmt.Sprint("worker-", i), nil)
		m.SetGroupVersionKind(mapiv1.GroupVersion.WithKind(machine.KindMachine))
		return m
	})
}

func applicationFile(count int) []byte {
	return stream(count, func(i int) *v1alpha1.EdgeApplication {
		app := sites.Application("default", fmt.Sprint("app-", i), sites.Names(siteCount)...)
		app.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("EdgeApplication"))
		return app
	})
}

// copiesOf repeats the first object of a file under new names.
func copiesOf(path string, count int) ([]byte, error) {
	documents, problems := manifest.Read([]string{path}, nil)
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	object := jsondoc.Lenient[unstructured.Unstructured](documents[0].JSON)
	return stream(count, func(i int) *unstructured.Unstructured {
		object.SetName(fmt.Sprint("copy-", i))
		return &object
	}), nil
}
