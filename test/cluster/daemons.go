//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// daemons starts one host's long-running programs. Each logs to a file in dir.
type daemons struct {
	command func(ctx context.Context, program string, args ...string) *exec.Cmd
	dir     string
	// crashed hears of each exit that was not asked for, so that Start fails at once and not at its timeout.
	crashed func(error)
	// restarts has a program started again whenever it exits, as systemd does for k3s.
	restarts bool
}

// start returns a function that kills the program and waits for it.
func (d daemons) start(program string, args ...string) (func(), error) {
	log, err := os.OpenFile(d.path(program+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	cmd := d.command(ctx, program, args...)
	if d.restarts {
		cmd = d.command(ctx, "sh", append([]string{"-c", `while :; do "$@"; sleep 5; done`, "sh", program}, args...)...)
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.dir, environ(), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a suite that gets Ctrl-C still has a cluster to clean
	// On a node the program is a child of nsenter, so the whole process group is killed.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		kill()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // any exit is a failure, and ProcessState tells how
		if ctx.Err() == nil {
			d.crashed(fmt.Errorf("%s on %s ended: %s", program, filepath.Base(d.dir), cmd.ProcessState))
		}
	}()
	return func() { kill(); <-exited }, nil
}

func (d daemons) path(name string) string { return filepath.Join(d.dir, name) }

// await retries check until it passes, and otherwise says why it last failed.
func await(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(context.Cause(ctx), last))
	}
	return nil
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
