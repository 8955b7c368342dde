// Command prober challenges its neighbours with signed packets and reports what it sees.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/version"
)

func main() { os.Exit(execute(os.Args[1:], os.Stdout, os.Stderr)) }

// execute returns 2 for a mistake in the flags or the config file, which a restart would not mend.
func execute(args []string, out, errs io.Writer) int {
	o, err := parse(args, out)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil, o.checkOnly:
	case o.version:
		fmt.Fprintln(out, version.Version)
	case o.command != "":
		err = o.print(out)
	default:
		return start(o, errs)
	}
	if err != nil {
		fmt.Fprintln(errs, err)
		return 2
	}
	return 0
}
