#!/usr/bin/env bash
# Cross-compiles the runtime for 64-bit Arm. Under qemu-user, runs its unit tests, and two models
# that were compiled on this machine. It needs the build and the Python packages of ./dev test.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
cache=${MODEL_MLIR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/model-mlir}
sysroot=$cache/aarch64

[[ -e $sysroot/complete ]] || scripts/make-aarch64-sysroot.sh "$sysroot"
[[ -e build-aarch64/build.ninja ]] || cmake -S . -B build-aarch64 -G Ninja --log-level=WARNING \
  --toolchain cmake/aarch64-linux-gnu.cmake -DCMAKE_SYSROOT="$sysroot" \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DMODEL_MLIR_BUILD_COMPILER=OFF
ninja -C build-aarch64 -j "$(nproc)" model-run runtime-tests
ctest --test-dir build-aarch64 --output-on-failure --no-tests=error
PYTHONPATH=build/python MODEL_MLIR_RUNNER="qemu-aarch64 -L '$sysroot' build-aarch64/bin/model-run" \
  "$cache/venv/bin/pytest" -q test/e2e/{Target/test_format,Pipelines/test_models}.py -k \
  '(stored and not vulkan) or mobilenet_v2 or minilm'
