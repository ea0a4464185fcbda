#!/usr/bin/env bash
# Runs libFuzzer on the readers of outside files, under the address and undefined-behaviour
# sanitizers. It needs the build and the Python packages of ./dev test.
#
#   fuzz.sh [SECONDS [mprog | npy | onnx | pt2]...]
#
# The corpus, and any input that fails, stay in build-fuzz.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
cache=${MODEL_MLIR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/model-mlir}
seconds=${1:-1200} kinds=("${@:2}")
((${#kinds[@]})) || kinds=(mprog npy onnx pt2)

# MLIR's libraries have no sanitizer, so its allocator's headers must not poison memory for them.
export ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1:detect_container_overflow=0
export UBSAN_OPTIONS=print_stacktrace=1
[[ -e build-fuzz/build.ninja ]] || cmake -S . -B build-fuzz -G Ninja --log-level=WARNING \
  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
  -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22 -DCMAKE_PREFIX_PATH="$cache/xnnpack" -DMODEL_MLIR_FUZZ=ON \
  -DMODEL_MLIR_VULKAN=OFF
ninja -C build-fuzz -j "$(nproc)" "${kinds[@]/#/fuzz-}"

export PYTHONPATH=build/python:scripts:test/e2e:test/format
for kind in "${kinds[@]}"; do
  [[ -d build-fuzz/corpus/$kind ]] ||
    "$cache/venv/bin/python" test/fuzz/write_seeds.py "$kind" "build-fuzz/corpus/$kind"
  "build-fuzz/bin/fuzz-$kind" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=4096 \
    -artifact_prefix="build-fuzz/$kind-" -print_funcs=0 "build-fuzz/corpus/$kind"
done
