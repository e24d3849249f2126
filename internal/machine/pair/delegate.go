package pair

import "github.com/keelson-operator/keelson/internal/machine/lifecycle"

// Delegating returns the InfraMachine whose delegate must be paused, or released, before the write. It is nil for most writes.
// A provider's last pass can make the delegate after the pause, so that is repeated before MAPI takes over and before a deletion.
func (d *Decision) Delegating() (infraMachine Object, paused bool) {
	switch onInfra := d.Target == lifecycle.Infra; {
	case onInfra && (d.Verb == lifecycle.Pause || d.Verb == lifecycle.Unpause):
		return d.Before, d.Verb == lifecycle.Pause
	case d.view.infraDelegates && (onInfra && d.Verb == lifecycle.Delete || d.Verb == lifecycle.Commit && d.To == lifecycle.MachineAPI):
		return d.view.have.infra, true
	default:
		return nil, false
	}
}
