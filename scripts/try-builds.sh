#!/usr/bin/env bash
# Builds the project in the ways that a host may: try-builds.sh [subdirectory|mlir21|external]...
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
cache=${MODEL_MLIR_CACHE:-$HOME/.cache/model-mlir}
work=$cache/builds
clang=(-DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22)
mkdir -p "$work"

# As a folder of the example compiler, with MLIR's static libraries.
subdirectory() {
  mkdir -p "$work/host"
  cat >"$work/host/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C CXX)
set(MODEL_MLIR_STATIC_MLIR ON)
add_subdirectory("$root" model-mlir EXCLUDE_FROM_ALL)
add_subdirectory("$root/examples/host-compiler" host-compiler)
END
  cmake -S "$work/host" -B "$work/subdirectory" -G Ninja "${clang[@]}" -DMODEL_MLIR_VULKAN=OFF -DMODEL_MLIR_XNNPACK=OFF
  ninja -C "$work/subdirectory"
  local host=$work/subdirectory/host-compiler/host-compiler
  [[ $(ldd "$host") != *libMLIR* ]]
  "$host" "$root/examples/host-compiler/model.mlir" 2>&1 | grep 'regions: 1 acme'
}

# Against conda-forge's MLIR 21, with the unit and lit tests.
mlir21() {
  local prefix=$cache/mlir21
  [[ -e $prefix/lib/cmake/mlir ]] || micromamba create -y -p "$prefix" -c conda-forge mlir=21 llvmdev=21
  cmake -S "$root" -B "$work/mlir21" -G Ninja "${clang[@]}" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DMLIR_DIR="$prefix/lib/cmake/mlir" -DLLVM_DIR="$prefix/lib/cmake/llvm" \
    -DMODEL_MLIR_LIT=/usr/lib/llvm-22/bin/lit -DCMAKE_MODULE_LINKER_FLAGS=-fuse-ld=lld-22
  ninja -C "$work/mlir21" model-compile model-opt model-run model-translate ModelMLIRPlugin compiler-tests
  PATH=$prefix/libexec/llvm:$PATH ctest --test-dir "$work/mlir21" --output-on-failure -R 'compiler-tests|lit'
}

# Inside a build of LLVM, from Debian's source. It builds much of MLIR too, which takes long.
external() {
  if [[ ! -e $work/llvm-project ]]; then
    # apt gets a private source list, so the system's own stays untouched.
    mkdir -p "$work"/apt/{lists/partial,empty}
    apt-cache madison libmlir-22-dev | awk 'NR == 1 { sub("/", " ", $6); print "deb-src", $5, $6 }' >"$work/apt/sources.list"
    local apt=(apt-get -q -o "Dir::Etc::SourceList=$work/apt/sources.list" -o "Dir::Etc::SourceParts=$work/apt/empty"
      -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt" -o "APT::Sandbox::User=$(id -un)")
    (cd "$work/apt" && "${apt[@]}" update && "${apt[@]}" source llvm-toolchain-22)
    mv "$work"/apt/llvm-toolchain-22-*/ "$work/llvm-project"
  fi
  cmake -S "$work/llvm-project/llvm" -B "$work/external" -G Ninja "${clang[@]}" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -DLLVM_TARGETS_TO_BUILD= \
    -DLLVM_ENABLE_PROJECTS=mlir -DLLVM_INCLUDE_TESTS=OFF -DLLVM_INCLUDE_BENCHMARKS=OFF \
    -DLLVM_EXTERNAL_PROJECTS=model-mlir -DLLVM_EXTERNAL_MODEL_MLIR_SOURCE_DIR="$root"
  ninja -C "$work/external" model-opt
  find "$work/external" -name model-opt -type f -exec {} --partition-xnnpack "$root/examples/edges.mlir" \; |
    grep model.delegate
}

(($#)) || set -- subdirectory mlir21 external
for way; do
  case $way in
  subdirectory | mlir21 | external) "$way" ;;
  *) echo "there is no build '$way'; give subdirectory, mlir21 or external" >&2 && exit 1 ;;
  esac
done
