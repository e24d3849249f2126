package main

import (
	"math"
	"slices"
)

// verdict holds a measurement against its target.
type verdict struct {
	Target   string  `json:"target"`
	Measured float64 `json:"measured"`
	Limit    float64 `json:"limit"`
	Met      bool    `json:"met"`
}

// part is what one subject did in one workload. A figure that was not measured is NaN.
type part []*row

func (all *results) of(workload, subject string) part {
	return slices.DeleteFunc(slices.Clone(all.Rows), func(r *row) bool { return r.Workload != workload || r.Subject != subject })
}

func (p part) sum(figure func(*row) float64, phases ...string) (total float64) {
	for _, phase := range phases {
		i := slices.IndexFunc(p, func(r *row) bool { return r.Phase == phase })
		if i < 0 {
			return math.NaN()
		}
		total += figure(p[i])
	}
	return total
}

func (p part) peak() float64 {
	if len(p) == 0 {
		return math.NaN()
	}
	return slices.MaxFunc(p, func(a, b *row) int { return int(a.PeakMiB - b.PeakMiB) }).PeakMiB
}

func seconds(r *row) float64  { return r.Seconds }
func cpu(r *row) float64      { return r.CPUSeconds }
func memory(r *row) float64   { return r.PeakMiB }
func writes(r *row) float64   { return float64(r.Writes) }
func reads(r *row) float64    { return float64(r.Reads) }
func requests(r *row) float64 { return writes(r) + reads(r) }
func harmed(r *row) float64   { return float64(r.Harmed) }

// judge leaves out the targets whose figures this run did not measure.
func judge(all *results) (verdicts []verdict) {
	atMost := func(limit float64, target string, measured float64) {
		if !math.IsNaN(measured) {
			verdicts = append(verdicts, verdict{target, measured, limit, measured <= limit})
		}
	}
	ratio := func(workload string, figure func(*row) float64, phases ...string) float64 {
		return all.of(workload, keelson).sum(figure, phases...) / all.of(workload, peer).sum(figure, phases...)
	}
	size := float64(*scale)

	machines := all.of("machines", keelson)
	atMost(0.5, "mirror: time, to the peer's", ratio("machines", seconds, "mirror"))
	atMost(1.2, "mirror: time, to the floor", machines.sum(seconds, "mirror")/all.of("machines", floor).sum(seconds, "mirror"))
	atMost(6.5, "mirror: writes per machine", machines.sum(writes, "mirror")/size)
	atMost(1.0/3, "mirror: CPU, to the peer's", ratio("machines", cpu, "mirror"))
	for _, phase := range []string{"migrate", "back"} {
		atMost(0.5, phase+": time, to the peer's", ratio("machines", seconds, phase))
		atMost(5.5, phase+": writes per machine", machines.sum(writes, phase)/size)
		atMost(1, phase+": seconds for another machine's edit", machines.sum(seconds, "edit during "+phase))
	}
	atMost(0, "machines: writes after a restart", machines.sum(writes, "restart"))
	atMost(1, "edit: time, to the peer's", ratio("machines", seconds, "edit"))
	atMost(0.7, "machines: memory, to the peer's", machines.peak()/all.of("machines", peer).peak())
	atMost(0, "machines: unpaused on both sides, or deleted", machines.sum(harmed, "back"))

	growth, small, large := all.of("growth", keelson), sized("mirror", *scale), sized("mirror", *scale*10)
	atMost(11, "ten times the machines: time, in multiples", growth.sum(seconds, large)/growth.sum(seconds, small))
	atMost(11, "ten times the machines: CPU, in multiples", growth.sum(cpu, large)/growth.sum(cpu, small))
	atMost(400, "ten times the machines: MiB", growth.peak())

	applications := all.of("applications", keelson)
	atMost(0.1, "fan-out: time, to the peer's", ratio("applications", seconds, "fan-out"))
	atMost(1.65, "fan-out: writes per Deployment", applications.sum(writes, "fan-out")/size)
	atMost(0, "fan-out: reads beyond a restart's", applications.sum(reads, "fan-out")-applications.sum(reads, "restart"))
	atMost(0.1, "retag: time, to the peer's", ratio("applications", seconds, "retag"))
	atMost(1.35, "retag: writes per Deployment", applications.sum(writes, "retag")/size)
	atMost(0, "retag: reads", applications.sum(reads, "retag"))
	atMost(1.0/3, "applications: CPU, to the peer's", ratio("applications", cpu, "fan-out", "retag"))
	atMost(0, "applications: writes after a restart", applications.sum(writes, "restart"))
	atMost(0.7, "applications: memory, to the peer's", applications.peak()/all.of("applications", peer).peak())

	together := all.of("together", keelson)
	atMost(0.5, "both workloads: memory, to both peers'", together.sum(memory, "retag")/(all.of("machines", peer).peak()+all.of("applications", peer).peak()))
	atMost(0, "settled: requests", together.sum(requests, "idle"))
	atMost(1.1, "unrelated objects: memory, in multiples", together.sum(memory, "restart among others")/together.sum(memory, "restart"))
	atMost(0.02, "GeneratePatches: seconds at the 99th percentile", all.of("patches", keelson).sum(seconds, "generate"))

	for _, r := range all.Rows {
		if limit, has := commandLimits[r.Note]; has {
			atMost(limit, r.Phase+": seconds", r.Seconds)
		}
	}
	return verdicts
}
