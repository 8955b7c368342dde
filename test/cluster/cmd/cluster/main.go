//go:build linux

// Command cluster runs the test cluster for trying things by hand.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net/rpc"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
	"github.com/peerwatch/peerwatch/test/cluster/lan"
)

const usage = `usage: cluster [-name NAME] [-servers COUNT] COMMAND

  up [NODE...]        run a cluster (n1 n2 n3) until a signal; the first COUNT nodes each run etcd and an API server
  run PROGRAM...      run kubectl, helm or the like beside the API server
  on NODE PROGRAM...  run a program on a node
  import ARCHIVE      load a docker archive into every node
  logs                print the end of every log
  reboot NODE         end a node's processes and containers, and boot it from its disk
  restart-kubelet NODE
                      replace a node's kubelet, and leave its containers running
  backup              copy the datastore
  restore             restart the control plane from that copy
  heal                end every fault
  fault FAULT         add a fault, one of:

` + fault.Usage

func main() {
	log.SetFlags(0)
	name := flag.String("name", "dev", "which cluster")
	servers := flag.Int("servers", 0, "nodes that are servers")
	flag.Usage = func() { log.Print(usage) }
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal(usage)
	}
	if err := dispatch(*name, *servers, flag.Arg(0), flag.Args()[1:]); err != nil {
		log.Fatal(err)
	}
}

func dispatch(name string, servers int, verb string, args []string) error {
	switch {
	case verb == "up":
		return up(name, servers, args)
	case verb == "run" && len(args) >= 1:
		return become(name, Request{Words: args})
	case verb == "on" && len(args) >= 2:
		return become(name, Request{Node: args[0], Words: args[1:]})
	case verb == "import" && len(args) == 1:
		archive, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		return show(name, "Import", archive)
	case verb == "logs" && len(args) == 0:
		return show(name, "Logs")
	case verb == "reboot" && len(args) == 1:
		return show(name, "Reboot", args...)
	case verb == "restart-kubelet" && len(args) == 1:
		return show(name, "RestartKubelet", args...)
	case verb == "backup" && len(args) == 0:
		return show(name, "BackUpDatastore")
	case verb == "restore" && len(args) == 0:
		return show(name, "RestoreDatastore")
	case verb == "heal" && len(args) == 0:
		return show(name, "Heal")
	case verb == "fault":
		return show(name, "Fault", args...)
	}
	return errors.New(usage)
}

func show(name, method string, words ...string) error {
	reply, err := call(name, method, Request{Words: words})
	fmt.Print(reply.Text)
	return err
}

// become replaces this process, so that the program has the terminal and gives the exit status.
func become(name string, request Request) error {
	reply, err := call(name, "Command", request)
	if err != nil {
		return err
	}
	path, err := exec.LookPath(reply.Args[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, reply.Args, reply.Env)
}

func call(name, method string, request Request) (Reply, error) {
	dir, err := lan.Find(name)
	if err != nil {
		return Reply{}, err
	}
	client, err := rpc.Dial("unix", filepath.Join(dir, socketName))
	if err != nil {
		return Reply{}, fmt.Errorf("cluster %s is not up yet: %w", name, err)
	}
	var reply Reply
	err = errors.Join(client.Call("Service."+method, request, &reply), client.Close())
	return reply, err
}
