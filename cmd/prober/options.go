package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/prober/standalone"
	"github.com/peerwatch/peerwatch/internal/settings"
)

const usage = `Usage:
  prober --node-name NODE          run on a Node of a cluster
  prober --config FILE             run by itself, with no Kubernetes credentials
  prober check --config FILE       find mistakes in the file, and write nothing
  prober manifest --config FILE    print the Peer that enrols this machine in a cluster
  prober entry --config FILE       print this machine's entry for other peers' files

A flag overrides the file.

`

type options struct {
	flags   *pflag.FlagSet
	command string
	// file is nil in a cluster.
	file *standalone.Config

	version, checkOnly        bool
	tcpCheck                  bool
	nodeName, kubeconfig      string
	serviceNamespace, dnsName string
	configPath, logFile       string
	seeds                     []string
	prober.Machine
	detector detector.Config
}

func newOptions(help io.Writer) *options {
	fs := pflag.NewFlagSet("prober", pflag.ContinueOnError)
	fs.Usage = func() { fmt.Fprint(help, usage, fs.FlagUsages()) }
	o := &options{flags: fs, Machine: prober.DefaultMachine(), detector: detector.DefaultConfig()}
	fs.BoolVar(&o.version, "version", false, "print the version")
	fs.BoolVar(&o.checkOnly, "check", false, "check the flags, and exit")
	fs.StringVar(&o.nodeName, "node-name", "", "the Node that this prober runs on")
	fs.StringVar(&o.kubeconfig, "kubeconfig", os.Getenv("KUBECONFIG"), "kubeconfig file; by default the pod's credentials")
	fs.StringVar(&o.configPath, "config", "", "config file of a machine outside the cluster")
	fs.StringVar(&o.logFile, "log-file", "", "file to append the log to, in place of standard error")
	fs.StringSliceVar(&o.seeds, "seed", nil, "for manifest and entry: a host:port at which to look for this machine; by default its present address")
	fs.StringVar(&o.Listen, "listen", o.Listen, "UDP address for challenges")
	fs.StringVar(&o.HTTPAddress, "http-address", o.HTTPAddress, "TCP address for /healthz, /readyz, /metrics and /v1/peers")
	fs.BoolVar(&o.tcpCheck, "tcp-check", false, "connect to each target on the port of --http-address, to check new connections and to tell a prober fault from a node fault; for probers that are pods")
	fs.StringVar(&o.serviceNamespace, "service-namespace", "", "namespace of the Service peerwatch, to whose ClusterIP this prober connects to check its node's Service rules")
	fs.StringVar(&o.dnsName, "dns-name", "", "cluster DNS name to resolve; the result is only reported")
	fs.TextVar(&o.Advertise, "advertise-address", o.Advertise, "IP address to announce; by default that of --listen, of the route to the API server, or on the LAN")
	fs.TextVar(&o.BackendAddress, "node-address", o.BackendAddress, "IP address at which backend checks find this machine's model servers")
	fs.BoolVar(&o.MDNS, "mdns", o.MDNS, "look for lost external peers by mDNS, and with --config answer such queries; never on loopback")
	settings.BindDetector(fs, &o.detector)
	o.Backend.BindFlags(fs)
	return o
}

func parse(args []string, help io.Writer) (*options, error) {
	o := newOptions(help)
	if err := o.flags.Parse(args); err != nil || o.version {
		return o, err
	}
	if err := o.checkMode(); err != nil {
		return nil, err
	}
	if o.configPath != "" {
		file, err := standalone.Load(o.configPath)
		if err == nil {
			err = file.CheckKey()
		}
		if err != nil {
			return nil, err
		}
		// The flags are read again, over the file's values.
		o = newOptions(help)
		o.file, o.Machine = file, file.Machine
		if err := o.flags.Parse(args); err != nil {
			return nil, err
		}
	}
	o.command = o.flags.Arg(0)
	return o, errors.Join(settings.CheckDetector(o.detector), o.Backend.Validate())
}

func (o *options) checkMode() error {
	command, alone := o.flags.Arg(0), o.configPath != ""
	switch {
	case !slices.Contains([]string{"", checkCommand, manifestCommand, entryCommand}, command):
		return fmt.Errorf("unexpected argument %q: the commands are check, manifest and entry", command)
	case o.flags.NArg() > 1:
		return fmt.Errorf("unexpected argument %q", o.flags.Arg(1))
	case o.flags.Changed("seed") && command != manifestCommand && command != entryCommand:
		return errors.New("--seed is for manifest and entry: other peers' seeds go in the config file")
	case alone && (o.flags.Changed("node-name") || o.flags.Changed("kubeconfig")):
		return errors.New("--config is for a machine outside the cluster, which has no --node-name or --kubeconfig")
	case alone && o.tcpCheck:
		return errors.New("--tcp-check is for probers that are pods, and cannot be combined with --config")
	case alone && (o.serviceNamespace != "" || o.dnsName != ""):
		return errors.New("--service-namespace and --dns-name are for probers that are pods, and cannot be combined with --config")
	case alone:
		return nil
	case command != "":
		return fmt.Errorf("%s needs --config", command)
	case o.nodeName == "":
		return errors.New("give --node-name in a cluster, or --config outside one")
	case !membership.Name(o.nodeName).Valid():
		return fmt.Errorf("--node-name must be a Node's name, not %q", o.nodeName)
	}
	return nil
}

// setting names a setting as the user gave it.
func (o *options) setting(flag, key string) string {
	if o.file != nil && !o.flags.Changed(flag) {
		return key
	}
	return "--" + flag
}
