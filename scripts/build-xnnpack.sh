#!/usr/bin/env bash
# Builds Debian 13's XNNPACK source package into PREFIX, beside its pthreadpool, cpuinfo and Highway.
#
# Debian 12's XNNPACK predates dynamic fully-connected and runtime reshaping, and Debian 13's
# binary needs a newer glibc. apt gets a private source list and state, so the system's own stay
# untouched.
set -euo pipefail
prefix=$(realpath -m "${1:?usage: build-xnnpack.sh PREFIX}")
work=$prefix.work
rm -rf "$prefix" "$work"
mkdir -p "$work"/{lists/partial,cache/archives/partial,empty} "$prefix"/{include,lib}
cd "$work"

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
printf '%s %s trixie main\n' deb "${mirror:?run apt-get update first}" deb-src "$mirror" >sources.list
apt=(apt-get -q -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/empty"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" source xnnpack
"${apt[@]}" download libpthreadpool0 libpthreadpool-dev libcpuinfo0 libcpuinfo-dev libhwy-dev libhwy1t64
for package in ./*.deb; do dpkg-deb -x "$package" root; done
cp -a root/usr/include/. "$prefix/include"
cp -a root/usr/lib/*/lib{pthreadpool,cpuinfo,hwy}.so* "$prefix/lib"

source=$(echo "$work"/xnnpack-*/)
cmake -S "$source" -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_C_FLAGS="-I$prefix/include -Wno-incompatible-pointer-types -ffunction-sections" \
  -DCMAKE_CXX_FLAGS="-I$prefix/include" -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
  -DCPUINFO_SOURCE_DIR="$prefix" -DPTHREADPOOL_SOURCE_DIR="$prefix" \
  -DXNNPACK_LIBRARY_TYPE=static -DXNNPACK_USE_SYSTEM_LIBS=ON -DXNNPACK_BUILD_TESTS=OFF \
  -DXNNPACK_BUILD_BENCHMARKS=OFF -DXNNPACK_ENABLE_KLEIDIAI=OFF -DXNNPACK_BUILD_ALL_MICROKERNELS=OFF
cmake --build build
cp build/libXNNPACK.a build/libmicrokernels-prod.a "$prefix/lib"
cp "$source/include/xnnpack.h" "$prefix/include"
touch "$prefix/complete"
rm -rf "$work"
