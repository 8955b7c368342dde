package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/peerwatch/peerwatch/hack/image/goimage"
)

const testTag = "peerwatch.local/peerwatch:0.1.0"

var (
	programs = []string{"./testdata/first", "./testdata/second"}
	machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}
)

func TestArchiveIsReproducible(t *testing.T) {
	first, second := writeArchive(t, ""), writeArchive(t, "")
	if !bytes.Equal(must(os.ReadFile(first)), must(os.ReadFile(second))) {
		t.Error("two builds differ")
	}
	manifest := must(tarball.LoadManifest(func() (io.ReadCloser, error) { return os.Open(first) }))
	if got := manifest[0].RepoTags; !slices.Equal(got, []string{testTag}) {
		t.Errorf("tags are %q", got)
	}
	checkImage(t, must(tarball.ImageFromPath(first, nil)), runtime.GOARCH, 0)
}

func TestArchiveOnABase(t *testing.T) {
	image := must(tarball.ImageFromPath(writeArchive(t, writeBase(t, runtime.GOARCH)), nil))
	checkImage(t, image, runtime.GOARCH, 1)
	if env := must(image.ConfigFile()).Config.Env; !slices.Contains(env, "PATH=/usr/bin") {
		t.Errorf("the base's PATH is lost: %q", env)
	}
}

func TestPushOnAMultiArchBase(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host := server.Listener.Addr().String()
	base := options{tag: host + "/base:1", push: true, arches: []string{"amd64", "arm64"}, packages: []string{"./testdata/second"}}
	o := base
	o.tag, o.base, o.packages = host+"/peerwatch:1", base.tag, programs
	if err := errors.Join(base.run(t.Context()), o.run(t.Context())); err != nil {
		t.Fatal(err)
	}
	for _, arch := range o.arches {
		image := must(remote.Image(must(name.NewTag(o.tag)), remote.WithPlatform(*platform(arch))))
		checkImage(t, image, arch, 0)
		if layers := must(image.Layers()); len(layers) != 2 {
			t.Errorf("%s has %d layers, expected the base's and ours", arch, len(layers))
		}
	}
}

func TestRefusals(t *testing.T) {
	for expected, spoil := range map[string]func(*options){
		"want registry/repository:tag": func(o *options) { o.tag = "peerwatch:1" },
		"either -output or -push":      func(o *options) { o.output = "" },
		"one architecture":             func(o *options) { o.arches = []string{"amd64", "arm64"} },
		"base image is for s390x":      func(o *options) { o.base = writeBase(t, "s390x") },
		"base image absent.tar":        func(o *options) { o.base = "absent.tar" },
		"needs a program":              func(o *options) { o.packages = nil },
	} {
		o := archiveOptions(t)
		spoil(&o)
		if err := o.run(t.Context()); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func archiveOptions(t *testing.T) options {
	return options{tag: testTag, output: filepath.Join(t.TempDir(), "dist", "image.tar"), arches: []string{runtime.GOARCH}, packages: programs}
}

func writeArchive(t *testing.T, base string) string {
	o := archiveOptions(t)
	o.base = base
	if err := o.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return o.output
}

// writeBase makes an archive with one file.
func writeBase(t *testing.T, arch string) string {
	image := must(random.Image(64, 1))
	file := must(image.ConfigFile())
	file.Architecture, file.Config = arch, v1.Config{Env: []string{"PATH=/usr/bin"}, Cmd: []string{"/bin/sh"}}
	path := filepath.Join(t.TempDir(), "base.tar")
	if err := goimage.Write(path, "localhost/base:1", must(mutate.ConfigFile(image, file))); err != nil {
		t.Fatal(err)
	}
	return path
}

func checkImage(t *testing.T, image v1.Image, arch string, expectOtherFiles int) {
	t.Helper()
	if err := validate.Image(image); err != nil {
		t.Error(err)
	}
	file := must(image.ConfigFile())
	if c := file.Config; file.OS != "linux" || file.Architecture != arch || c.User != "65532:65532" || !slices.Equal(append(c.Entrypoint, c.Cmd...), []string{"/first"}) {
		t.Errorf("config is %+v", file)
	}
	var found, others int
	for files := tar.NewReader(mutate.Extract(image)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if entry := must(header, err).Name; entry != "first" && entry != "second" {
			others++
			continue
		}
		found++
		program := must(elf.NewFile(bytes.NewReader(must(io.ReadAll(files)))))
		if static := program.Section(".interp") == nil; program.Machine != machines[arch] || !static || header.Mode != 0o755 {
			t.Errorf("%s: machine %v, static %t, mode %o", header.Name, program.Machine, static, header.Mode)
		}
	}
	if found != 2 || others != expectOtherFiles {
		t.Errorf("%d programs and %d other files, expected 2 and %d", found, others, expectOtherFiles)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
