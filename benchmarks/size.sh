#!/usr/bin/env bash
# Prints the bytes of code and data in size-optimised builds: the core, a runner with the kernels of
# PROGRAM alone, and the full runner.
set -euo pipefail
program=$(realpath "${1:?usage: size.sh PROGRAM.mprog}")
root=$(dirname "$(realpath "$0")")/..
prefix=${MODEL_MLIR_CACHE:-$HOME/.cache/model-mlir}/xnnpack
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
compile=(-Oz -flto -DNDEBUG -fno-asynchronous-unwind-tables)
link=(-fuse-ld=lld-22 "-Wl,--icf=all,--gc-sections")

report() { size -A "$2" | awk -v name="$1" '/^\.(text|rodata|data)/ { sum += $2 } END { print name ": " sum }'; }

for kernels in "$program" ""; do
  cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=MinSizeRel \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_CXX_FLAGS_MINSIZEREL="${compile[*]}" -DCMAKE_EXE_LINKER_FLAGS="${link[*]}" \
    -DCMAKE_PREFIX_PATH="$prefix" -DMODEL_MLIR_BUILD_COMPILER=OFF -DMODEL_MLIR_BUILD_TESTS=OFF \
    -DMODEL_MLIR_KERNELS="$kernels" >/dev/null
  ninja -C "$build" model-run >/dev/null
  report "model-run for ${kernels:-every program}" "$build/bin/model-run"
done
clang++-22 -std=c++20 -fno-exceptions "${compile[@]}" "${link[@]}" -I"$root/include" \
  "$root/benchmarks/core.cpp" "$build"/lib/libModelMLIR{RuntimeCore,Format,Ops,Support}.a -o "$build/core"
report core "$build/core"
