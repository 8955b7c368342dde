// Command dist cross-builds the archives for machines outside the cluster. Run it at the top of the checkout.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	programs = []string{"./cmd/prober", "./cmd/kubectl-peers"}
	// extras is what each system gets beside the programs.
	extras = map[string][]string{
		"linux":   {"deploy/peerwatch-prober.service"},
		"darwin":  {"deploy/io.peerwatch.prober.plist"},
		"windows": nil,
	}
	common = []string{"deploy/prober.yaml", "docs/outside.md", "docs/gossip.md"}
)

func main() {
	version := flag.String("version", "dev", "version in the archives' names")
	ldflags := flag.String("ldflags", "", "flags for the linker")
	output := flag.String("output", "dist", "directory to write to")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*version, *ldflags, *output, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(version, ldflags, output string, platforms []string) error {
	if err := os.MkdirAll(output, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		if _, known := extras[system]; !known || arch == "" {
			return fmt.Errorf("%q is not linux, darwin or windows and an architecture, such as linux/arm64", platform)
		}
		files, err := gather(system, arch, ldflags)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		directory := fmt.Sprintf("peerwatch_%s_%s_%s", version, system, arch)
		name, pack := directory+".tar.gz", packTar
		if system == "windows" {
			name, pack = directory+".zip", packZip
		}
		var archive bytes.Buffer
		if err := pack(&archive, directory, files); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(output, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		log.Print(filepath.Join(output, name))
	}
	return os.WriteFile(filepath.Join(output, "SHA256SUMS"), sums, 0o644)
}

func gather(system, arch, ldflags string) ([]file, error) {
	dir, err := os.MkdirTemp("", "peerwatch-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", append([]string{"build", "-trimpath", "-buildvcs=false", "-ldflags=" + ldflags, "-o", dir}, programs...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	built, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil {
		return nil, err
	}
	var files []file
	for i, path := range slices.Concat(built, common, extras[system]) {
		f := file{name: filepath.Base(path), mode: 0o644}
		if i < len(built) {
			f.mode = 0o755
		}
		if f.data, err = os.ReadFile(path); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}
