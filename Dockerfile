# `make image` builds the same programs into an image with no container engine.
# For GPU nodes, nvidia-smi needs glibc: --build-arg BASE=gcr.io/distroless/base-debian12:nonroot
ARG BUILDER=golang:1.27
ARG BASE=scratch

# Go cross-compiles, so building for another platform needs no emulation.
# Buildah 1.28 leaves BUILDPLATFORM unset: give it as a --build-arg to cross-build there.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG LDFLAGS
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -ldflags "-s -w $LDFLAGS" -o /out/ ./cmd/manager ./cmd/prober

FROM $BASE
COPY --from=build /out/manager /out/prober /
WORKDIR /
USER 65532:65532
ENTRYPOINT ["/manager"]
