package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Who was measured.
const (
	keelson = "keelson"
	peer    = "peer"
	floor   = "floor"
)

// row is one phase of a workload.
type row struct {
	Workload   string  `json:"workload"`
	Subject    string  `json:"subject"`
	Phase      string  `json:"phase"`
	Seconds    float64 `json:"seconds"`
	Writes     int     `json:"writes"`
	Failed     int     `json:"failedWrites"`
	Reads      int     `json:"reads"`
	CPUSeconds float64 `json:"cpuSeconds"`
	PeakMiB    float64 `json:"peakMiB"`
	// OwnMiB is the resident memory at the phase's end, without the pages of the program's file.
	OwnMiB float64 `json:"ownMiB"`
	// Harmed counts the Machines that were ever unpaused on both sides, or deleted.
	Harmed int    `json:"harmed,omitempty"`
	Note   string `json:"note,omitempty"`
}

func (r *row) String() string {
	if r.Harmed > 0 {
		return fmt.Sprintf("%s\t%d HARMED", r.figures(), r.Harmed)
	}
	return r.figures() + "\t" + r.Note
}

func (r *row) figures() string {
	return fmt.Sprintf("%s\t%s\t%s\t%.3g\t%d\t%d\t%d\t%.2f\t%.0f\t%.0f",
		r.Workload, r.Subject, r.Phase, r.Seconds, r.Writes, r.Failed, r.Reads, r.CPUSeconds, r.PeakMiB, r.OwnMiB)
}

type results struct {
	Rows    []*row    `json:"rows"`
	Targets []verdict `json:"targets"`

	// workload is the one that is running.
	workload string
}

func (all *results) add(subject string, r row) *row {
	r.Workload, r.Subject = all.workload, subject
	all.Rows = append(all.Rows, &r)
	return &r
}

func (all *results) print(to io.Writer) error {
	var text strings.Builder
	text.WriteString("WORKLOAD\tSUBJECT\tPHASE\tSECONDS\tWRITES\tFAILED\tREADS\tCPU S\tPEAK MIB\tOWN MIB\tNOTE\n")
	for _, r := range all.Rows {
		fmt.Fprintln(&text, r)
	}
	text.WriteString("\nTARGET\tMEASURED\tAT MOST\tVERDICT\n")
	for _, v := range all.Targets {
		fmt.Fprintf(&text, "%s\t%.4g\t%.4g\t%s\n", v.Target, v.Measured, v.Limit, map[bool]string{true: "met", false: "MISSED"}[v.Met])
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
