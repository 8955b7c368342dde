// Command image builds Go programs into a container image, and writes it as a docker archive or pushes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/peerwatch/peerwatch/hack/image/goimage"
)

type options struct {
	tag, output, base, ldflags string
	push                       bool
	arches, packages           []string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.tag, "tag", "", "the image's full name")
	flag.StringVar(&o.output, "output", "", "write a docker archive to this file")
	flag.BoolVar(&o.push, "push", false, "push a multi-arch index, with the credentials of `docker login`")
	flag.StringVar(&o.base, "base", "", "an image reference or a docker archive to build on (default: nothing)")
	flag.StringVar(&o.ldflags, "ldflags", "", "passed to go build")
	arches := flag.String("arch", runtime.GOARCH, "architectures, separated by commas")
	flag.Parse()
	o.arches, o.packages = strings.Split(*arches, ","), flag.Args()
	if err := o.run(context.Background()); err != nil {
		log.Fatal(err)
	}
	log.Println(o.tag, o.output)
}

func (o options) run(ctx context.Context) error {
	// Strict, so that a name without a registry is not pushed to a public one.
	tag, err := name.NewTag(o.tag, name.StrictValidation)
	switch {
	case err != nil:
		return fmt.Errorf("-tag %q: want registry/repository:tag: %w", o.tag, err)
	case o.push == (o.output != ""):
		return errors.New("give either -output or -push")
	case o.push:
		return o.pushIndex(ctx, tag)
	case len(o.arches) != 1:
		return errors.New("a docker archive holds one architecture")
	}
	image, err := o.build(ctx, o.arches[0])
	if err != nil {
		return err
	}
	return goimage.Write(o.output, o.tag, image)
}

func (o options) pushIndex(ctx context.Context, tag name.Tag) error {
	var index v1.ImageIndex = empty.Index
	for _, arch := range o.arches {
		image, err := o.build(ctx, arch)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Platform: platform(arch)})
	}
	return remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func (o options) build(ctx context.Context, arch string) (v1.Image, error) {
	base, err := o.loadBase(ctx, arch)
	if err != nil {
		return nil, fmt.Errorf("base image %s: %w", o.base, err)
	}
	return goimage.Build(ctx, goimage.Spec{Packages: o.packages, Arch: arch, LDFlags: o.ldflags, Base: base})
}

func (o options) loadBase(ctx context.Context, arch string) (v1.Image, error) {
	if o.base == "" {
		return empty.Image, nil
	}
	// A mistyped file name is also a valid reference, and must not be looked up in a registry.
	if _, err := os.Stat(o.base); err == nil || strings.HasSuffix(o.base, ".tar") {
		return tarball.ImageFromPath(o.base, nil)
	}
	ref, err := name.ParseReference(o.base)
	if err != nil {
		return nil, err
	}
	return remote.Image(ref, remote.WithContext(ctx), remote.WithPlatform(*platform(arch)), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func platform(arch string) *v1.Platform { return &v1.Platform{OS: "linux", Architecture: arch} }
