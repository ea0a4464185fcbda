#!/usr/bin/env bash
# Builds XNNPACK, cpuinfo and Highway into PREFIX, as static libraries: build-xnnpack.sh PREFIX [OPTION...]
#
# The options go to CMake, and may name a toolchain. The sources come from DEBIAN_MIRROR, or else
# from the mirror that apt uses.
set -euo pipefail
source "$(dirname "$0")/tools.sh"
prefix=${1:?usage: build-xnnpack.sh PREFIX [CMAKE_OPTION...]}
[[ $prefix == /* ]] || prefix=$PWD/$prefix
# shellcheck disable=SC2016
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 2>/dev/null |
  grep -m 1 '^http.*/debian/$' || true)}

rm -rf "$prefix.work"
cmake -S "$root/cmake/third-party" -B "$prefix.work" -G Ninja --log-level=WARNING -Wno-deprecated \
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
  -DCMAKE_INSTALL_MESSAGE=NEVER -DMIRROR="${mirror:+${mirror%/}/}" -DSOURCES="$cache/sources" "${@:2}"
ninja -C "$prefix.work" -j "$(getconf _NPROCESSORS_ONLN)" install
touch "$prefix/complete"
rm -rf "$prefix.work"
