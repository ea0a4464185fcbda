#!/usr/bin/env bash
# Writes dist/: package.sh [wheel | linux-x86_64 | linux-aarch64 | windows-x86_64 | macos-arm64 | wasm]...
set -euo pipefail
source "$(dirname "$0")/tools.sh"
cd "$root"
version=$(sed -n 's/^project(ModelMLIR VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)

# Prints the licences of the code that TARGET holds. Each row is a name and a file or a folder.
notices() {
  local rows=(FlatBuffers "$conda/clang/licenses/flatbuffers") folder file
  for folder in "$cache/third-party/${1/wheel/linux-x86_64}"/share/licenses/*; do
    rows+=("${folder##*/}" "$folder")
  done
  [[ $1 == wasm ]] || rows+=("Vulkan's headers" "$conda/clang/licenses/libvulkan-headers")
  case $1 in
  linux-* | wheel) rows+=("GCC's libstdc++ and libgcc" "$conda/clang/share/licenses/libstdc++") ;;&
  wheel)
    folder=$conda/python3.11/lib/python3.11/site-packages
    rows+=("LLVM and MLIR" "$conda/mlir/licenses/mlir" nanobind "$(echo "$folder"/nanobind-*-info/licenses)")
    sed '/\*\//q' "$folder/nanobind/ext/robin_map/include/tsl/robin_map.h" >build-package/wheel/robin-map
    rows+=(robin-map build-package/wheel/robin-map)
    ;;
  windows-*)
    rows+=(mingw-w64 /usr/share/doc/mingw-w64-common/copyright)
    rows+=("GCC's libstdc++ and libgcc" "$conda/clang/share/licenses/libstdc++")
    ;;
  macos-*) rows+=("LLVM's libc++" "$zig/lib/libcxx/LICENSE.TXT" "Zig's compiler-rt" "$zig/LICENSE") ;;
  wasm)
    folder=$(echo "$conda"/emscripten/lib/emscripten-*)
    rows+=(Emscripten "$folder/LICENSE" musl "$folder/system/lib/libc/musl/COPYRIGHT")
    rows+=("LLVM's libc++" "$folder/system/lib/libcxx/LICENSE.TXT")
    ;;
  esac
  echo "model-mlir $version for $1 holds code from these projects, under their licences."
  set -- "${rows[@]}"
  while (($#)); do
    printf '\n======== %s ========\n\n' "$1"
    find "$2" -type f -print0 | sort -z | xargs -0 cat | grep ''
    shift 2
  done
  PATH=$conda/rust/bin:$PATH "$conda/python3.11/bin/python" scripts/crate_notices.py lib/Generation/text
}

runtime() {
  local target=$1 name=model-mlir-$version-$1 tests=ON
  case $target in
  linux-*) need_conda "$target" ;;
  windows-*) need_packages g++-mingw-w64-x86-64-posix ;;
  macos-*)
    pip_install 3.11 'ziglang==0.17.*'
    tests=OFF
    ;;
  wasm) need_conda emscripten ;;
  esac
  need_third_party "$target"
  cmake --preset "$target" --log-level=WARNING -DMODEL_MLIR_BUILD_TESTS=$tests -DCMAKE_INSTALL_MESSAGE=NEVER \
    -DMODEL_MLIR_GENERATION=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  ninja -C "build-package/$target" -j "$(nproc)" runtime-package
  rm -rf "dist/$target" "dist/$name".*
  cmake --install "build-package/$target" --strip
  notices "$target" >"dist/$target/THIRD-PARTY-NOTICES.txt"
  case $target in
  windows-*) (cd dist && cmake -E tar cf "$name.zip" --format=zip "$target") ;;
  # As npm pack writes it.
  wasm) tar -czf "dist/$name.tgz" --owner=0 --group=0 -C dist --transform 's/^wasm/package/' wasm ;;
  *) tar -czf "dist/$name.tar.gz" --owner=0 --group=0 -C dist "$target" ;;
  esac
}

pip_install() { "$conda/python$1/bin/python" -m pip install -q --root-user-action=ignore "${@:2}"; }

# The two Pythons share one build of the tools.
wheel() {
  local build=$root/build-package/wheel python
  need_conda linux-x86_64 mlir python3.11 python3.12
  need_third_party linux-x86_64
  pip_install 3.11 auditwheel patchelf
  rm -rf "$build/plain" dist/*.whl
  mkdir -p "$build"
  for python in 3.11 3.12; do
    pip_install $python nanobind scikit-build-core
    notices wheel >"$build/THIRD-PARTY-NOTICES.txt"
    rm -f "$build/CMakeCache.txt"
    CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) "$conda/python$python/bin/python" -m pip wheel . -v --no-deps \
      --no-build-isolation -w "$build/plain" -Cbuild-dir="$build" \
      -Ccmake.toolchain-file="$root/cmake/toolchains/wheel.cmake" \
      -Ccmake.define.CMAKE_PREFIX_PATH="$cache/third-party/linux-x86_64;$conda/mlir" \
      -Ccmake.define.MODEL_MLIR_NOTICES="$build/THIRD-PARTY-NOTICES.txt"
  done
  PATH=$conda/python3.11/bin:$PATH auditwheel repair --plat manylinux_2_28_x86_64 --only-plat -w dist "$build"/plain/*.whl
}

(($#)) || set -- "${packages[@]}"
for target; do
  [[ " ${packages[*]} " == *" $target "* ]] || fail "there is no package '$target'; there are: ${packages[*]}"
done
need_conda clang python3.11 rust
zig=$conda/python3.11/lib/python3.11/site-packages/ziglang
export CMAKE_CXX_COMPILER_LAUNCHER=ccache
for target; do
  (
    PATH=$conda/clang/bin:$PATH
    [[ $target != wasm ]] || PATH=$conda/emscripten/bin:$PATH
    if [[ $target == wheel ]]; then wheel; else runtime "$target"; fi
  )
done
ls -1 -d dist/*
