// Demo shows each capability at work: the real binary, beside a real API server.
// It exits 0 only if everything that it shows has happened.
//
//	demo [PART...]
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/test/cluster"
)

// part is the demo of one capability. It has a cluster to itself.
type part struct {
	name    string
	cluster cluster.Options
	play    func(context.Context, *stage) error
}

var parts = []part{
	machinesPart,
	apiServerPart,
	meshPart,
	edgePart,
	topologyPart,
}

func main() {
	ctx := ctrl.SetupSignalHandler()
	chosen := slices.DeleteFunc(parts, func(p part) bool { return len(os.Args) > 1 && !slices.Contains(os.Args[1:], p.name) })
	if len(chosen) == 0 {
		fmt.Fprintln(os.Stderr, "demo: no such part")
		os.Exit(2)
	}
	for _, p := range chosen {
		fmt.Printf("\n=== %s ===\n", p.name)
		if err := p.run(ctx); err != nil {
			fmt.Fprintf(os.Stderr, "\nThe %s demo failed: %v\n", p.name, err)
			os.Exit(1)
		}
	}
	fmt.Println("\nAll of it happened as shown.")
}

func (p part) run(ctx context.Context) error {
	binary, err := cluster.Binary()
	if err != nil {
		return err
	}
	c, err := cluster.Start(p.cluster)
	if err != nil {
		return err
	}
	s := &stage{Cluster: c, binary: binary}
	if err = p.play(ctx, s); err != nil && s.operator != nil {
		err = fmt.Errorf("%w\nKeelson's log:\n%s", err, s.operator.Log())
	}
	return errors.Join(err, c.Stop())
}

// stage is what a part plays on.
type stage struct {
	*cluster.Cluster
	binary   string
	operator *cluster.Process
}

func (*stage) say(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

// start runs the operator.
func (s *stage) start(flags ...string) (err error) {
	s.say("$ keelson run %s &", strings.Join(flags, " "))
	s.operator, err = s.RunKeelson(s.binary, flags...)
	return err
}

// keelson shows a command and its output.
func (s *stage) keelson(ctx context.Context, args ...string) error {
	return s.show(ctx, s.binary, args)
}

// kubectl is keelson for the kubectl that comes with the API server.
func (s *stage) kubectl(ctx context.Context, args ...string) error {
	assets, err := cluster.Assets()
	if err != nil {
		return err
	}
	return s.show(ctx, filepath.Join(assets, "kubectl"), args)
}

func (s *stage) show(ctx context.Context, program string, args []string) error {
	shown := []string{"$", filepath.Base(program)}
	for _, arg := range args {
		// Column definitions are long, and the heading shows them.
		if !strings.HasPrefix(arg, "-ocustom-columns") {
			if strings.ContainsAny(arg, ` "{`) {
				arg = "'" + arg + "'"
			}
			shown = append(shown, arg)
		}
	}
	s.say("%s", strings.Join(shown, " "))
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "cache"))
	command.Stdout, command.Stderr = os.Stdout, os.Stdout
	return command.Run()
}

// await waits for something to hold.
func (*stage) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	return cluster.Await(ctx, check)
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
