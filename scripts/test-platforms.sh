#!/usr/bin/env bash
# Tests the packages in dist/: test-platforms.sh [TARGET...]. It needs the build and the Python packages of
# ./dev test.
set -euo pipefail
source "$(dirname "$0")/tools.sh"
cd "$root"
(($#)) || set -- "${packages[@]}"
for target; do
  case $target in
  wheel) need_conda python3.14 ;;
  linux-x86_64) need_packages g++ mesa-vulkan-drivers pkgconf ;;
  linux-aarch64) need_conda qemu && need_packages g++-aarch64-linux-gnu pkgconf ;;
  windows-*) need_packages pkgconf wine wine64 ;;
  wasm)
    need_conda node20
    PATH=$conda/emscripten/bin:$PATH npm install --silent --ignore-scripts --prefix "$cache/npm" typescript@7 vite@8
    ;;
  esac
  [[ $target == wheel || $target == macos-* ]] ||
    PATH=$conda/emscripten/bin:$conda/clang/bin:$PATH ninja -C "build-package/$target" -j "$(nproc)" model-run runtime-tests
done
MODEL_MLIR_PLATFORMS=$* PATH=$PATH:$conda/clang/bin PYTHONPATH=${PYTHONPATH:-}:$root/scripts pytest -q -n "$(nproc)" test/platforms
