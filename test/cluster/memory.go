package cluster

import "github.com/prometheus/procfs"

// OwnMemory returns the resident bytes that are not pages of a file, which the kernel shares and can drop.
func (p *Process) OwnMemory() (uint64, error) {
	process, err := procfs.NewProc(p.command.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.RssAnon, err
}
