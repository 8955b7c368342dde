package report

import (
	"slices"

	"github.com/peerwatch/peerwatch/internal/cli/cluster"
)

// Outcome is how a check came out.
type Outcome string

// The outcomes. Only a Problem fails the diagnosis.
const (
	OK      Outcome = "ok"
	Note    Outcome = "note"
	Problem Outcome = "problem"
)

// Finding is one outcome of one check.
type Finding struct {
	Check   string  `json:"check"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message"`
	Remedy  string  `json:"remedy,omitempty"`
}

// Diagnosis is the outcome of every check.
type Diagnosis struct {
	Problems int       `json:"problems"`
	Findings []Finding `json:"findings"`
}

func ok(message string) Finding { return Finding{Outcome: OK, Message: message} }

func note(message, remedy string) Finding {
	return Finding{Outcome: Note, Message: message, Remedy: remedy}
}

func problem(message, remedy string) Finding {
	return Finding{Outcome: Problem, Message: message, Remedy: remedy}
}

// Diagnose checks the installation, then what it reports. A check that cannot be made is a problem.
func (g *Graph) Diagnose(pluginVersion string) Diagnosis {
	var d Diagnosis
	for _, check := range []struct {
		name  string
		needs []cluster.Part
		run   func() []Finding
	}{
		{"controller", []cluster.Part{cluster.Leases}, g.checkController},
		{"nodes", []cluster.Part{cluster.Nodes}, g.checkNodes},
		{"probers", []cluster.Part{cluster.Pods}, g.checkProbers},
		{"policy", []cluster.Part{cluster.Policies}, g.checkPolicy},
		{"versions", []cluster.Part{cluster.Pods}, func() []Finding { return checkVersions(VersionsOf(g.excludeDownNodes(), pluginVersion)) }},
		{"rollout", []cluster.Part{cluster.Pods, cluster.Revisions}, g.checkRollout},
		{"workloads", nil, g.checkWorkloads},
		{"services", []cluster.Part{cluster.PodTemplates}, g.checkWithdrawnPods},
		{"links", []cluster.Part{cluster.Observations}, g.checkLinks},
		{"clusterip", []cluster.Part{cluster.Peers}, g.checkClusterIPs},
		{"dns", []cluster.Part{cluster.Peers}, g.checkDNS},
		{"reports", []cluster.Part{cluster.Observations}, g.checkReports},
		{"peers", []cluster.Part{cluster.Peers}, g.checkPeers},
	} {
		var findings []Finding
		if index := slices.IndexFunc(check.needs, func(part cluster.Part) bool { return g.snapshot.Gaps[part] != nil }); index >= 0 {
			part := check.needs[index]
			findings = append(findings, problem("Not checked: "+g.snapshot.Gaps[part].Error(), "Run this as a user who may list "+string(part)+"."))
		} else {
			findings = check.run()
		}
		for _, f := range findings {
			f.Check = check.name
			if d.Findings = append(d.Findings, f); f.Outcome == Problem {
				d.Problems++
			}
		}
	}
	return d
}

func orWell(findings []Finding, message string) []Finding {
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Outcome == Problem }) {
		return findings
	}
	return append([]Finding{ok(message)}, findings...)
}
