//go:build e2e

// Package install_test installs Keelson in each way that the manual gives, and removes it.
package install_test

import (
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/installation"
)

const (
	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI

	deployment = "keelson-controller-manager"
)

type site struct{ *installation.Site }

func emptySite(t *testing.T, crds ...cluster.CRDs) *site {
	return &site{installation.Empty(t, crds...)}
}

func openShiftSite(t *testing.T) *site { return &site{installation.OpenShift(t)} }

func (s *site) moveFleet(to mapiv1.MachineAuthority) {
	s.T.Helper()
	sets, machines, err := s.Everything(s.T.Context())
	s.Must(err)
	s.HandOver(to, append(machines, sets...)...)
	s.Must(s.Machines.Cloud.Ledger().Untouched())
}

// mainJob mirrors the fleet, and hands it over and back.
func (s *site) mainJob() {
	s.T.Helper()
	s.AwaitFleet(underMAPI)
	s.moveFleet(underCAPI)
	s.moveFleet(underMAPI)
}
