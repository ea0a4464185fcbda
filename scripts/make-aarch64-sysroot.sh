#!/usr/bin/env bash
# Unpacks Debian 13's arm64 libraries, with all that the runtime and its tests need, into SYSROOT.
# apt gets a private source list and state, so the system's own stay untouched.
set -euo pipefail
sysroot=$(realpath -m "${1:?usage: make-aarch64-sysroot.sh SYSROOT}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,cache/archives/partial,empty} "$sysroot"
cd "$work"

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
echo "deb [arch=arm64] ${mirror:?run apt-get update first} trixie main" >sources.list
apt=(apt-get -q -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/empty"
  -o "Dir::State::Lists=$work/lists" -o "Dir::State::Status=/dev/null" -o "Dir::Cache=$work/cache"
  -o "APT::Sandbox::User=$(id -un)" -o APT::Architecture=arm64 -o APT::Architectures=arm64)
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends \
  libstdc++-14-dev libxnnpack-dev libpthreadpool-dev libcpuinfo-dev libhwy-dev libgmock-dev libvulkan-dev
for package in cache/archives/*.deb; do dpkg-deb -x "$package" "$sysroot"; done
ln -sfn usr/lib "$sysroot/lib"
# These headers serve any processor. The build runs the flatc that it finds beside them.
cp -r /usr/include/flatbuffers "$sysroot/usr/include"
ln -sf /usr/bin/flatc "$sysroot/usr/bin"
touch "$sysroot/complete"
