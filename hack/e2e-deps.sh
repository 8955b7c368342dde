#!/bin/sh
# Installs whichever programs the end-to-end tests need and lack.
# Usage: e2e-deps.sh PREFIX, where PREFIX/bin gets Kubernetes, Helm, CoreDNS and promtool and must be on the tests' PATH.
set -eu

prefix=${1:?usage: e2e-deps.sh PREFIX}
kubernetes=1.34.3
PATH=$prefix/bin:$PATH

has() { command -v "$1" >/dev/null; }
fail() {
	echo "e2e-deps: $*" >&2
	exit 1
}

[ "$(uname -s)" = Linux ] || fail "the test cluster needs Linux"
[ "$(id -u)" = 0 ] || fail "the test cluster needs root"

packages=
for pair in containerd:containerd runc:runc nft:nftables iptables:iptables conntrack:conntrack ip:iproute2 gcc:gcc git:git chromium:chromium; do
	has "${pair%:*}" || packages="$packages ${pair#*:}"
done
has gcc || packages="$packages libc6-dev"
has /usr/lib/cni/bridge || has /opt/cni/bin/bridge || has /usr/libexec/cni/bridge || packages="$packages containernetworking-plugins"
if [ -n "$packages" ] || ! has promtool; then
	has apt-get || fail "there is no apt-get; install promtool, and your system's equivalents of:$packages"
	apt-get update -qq
	# shellcheck disable=SC2086 # a list of words
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages
fi

missing=
for program in kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl helm; do
	has $program || missing="$missing $program"
done
if [ -n "$missing" ]; then
	has micromamba || fail "not on PATH:$missing. Put Kubernetes $kubernetes and Helm there, or install micromamba to have them fetched"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
		kubernetes-server=$kubernetes kubernetes-client=$kubernetes kubernetes-helm
fi

if ! has coredns; then
	has micromamba || fail "coredns is not on PATH. Put it there, or install micromamba to have it fetched"
	micromamba create --yes --quiet --prefix "$prefix/coredns" --override-channels --channel conda-forge coredns
	install -D "$prefix/coredns/bin/coredns" "$prefix/bin/coredns"
fi

# Installing the package would start a Prometheus server, so take the one program from it.
if ! has promtool; then
	package=prometheus
	if apt-cache show promtool 2>/dev/null | grep -q ^Filename; then package=promtool; fi # split off since Debian 13
	unpacked=$(mktemp -d)
	trap 'rm -rf "$unpacked"' EXIT
	chown _apt "$unpacked"
	(cd "$unpacked" && apt-get download -qq "$package" && dpkg-deb --extract ./*.deb .)
	install -D "$unpacked/usr/bin/promtool" "$prefix/bin/promtool"
fi
