# Sourced by ./dev and the scripts. Installs tools: Debian's with apt, and conda-forge's into the cache.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${MODEL_MLIR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/model-mlir}
conda=$cache/conda
packages=(wheel linux-x86_64 linux-aarch64 windows-x86_64 macos-arm64 wasm)
export MODEL_MLIR_CACHE=$cache

fail() { echo "./dev: $*" >&2 && exit 1; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# Whether Debian's packages can be installed, if need be with a password.
can_install() {
  command -v apt-get >/dev/null &&
    { ((EUID == 0)) || sudo -n true 2>/dev/null || { [[ -t 0 ]] && id -Gn | grep -qw sudo; }; }
}

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

need_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  can_install || fail "this needs Debian 12's packages ${missing[*]}, and cannot install them: that takes apt, and root or sudo"
  as_root apt-get -q update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends "${missing[@]}"
}

# The packages of each environment. A static library needs a libstdc++ as new as its headers, so
# those of the Linux packages are the oldest that will do. For Arm there is no 12, so
# lib/Support/OlderLibstdcxx.cpp makes up the difference. MLIR's own libraries need GCC 14's.
conda_packages() {
  case $1 in
  clang) echo "clangxx=22 lld=22 llvm-tools=22 sysroot_linux-64=2.28 libstdcxx-devel_linux-64=14
    libgcc-devel_linux-64=14 ccache cmake ninja flatbuffers=25 glslang=16 libvulkan-headers" ;;
  mlir) echo "mlir=21 llvmdev=21 lit zlib" ;;
  linux-x86_64) echo "sysroot_linux-64=2.28 libstdcxx-devel_linux-64=12 libgcc-devel_linux-64=12" ;;
  linux-aarch64) echo "sysroot_linux-aarch64=2.28 libstdcxx-devel_linux-aarch64=13 libgcc-devel_linux-aarch64=13" ;;
  emscripten) echo "emscripten=4.0.9" ;;
  rust) echo "rust=1.96 rust-src=1.96" ;;
  qemu) echo "qemu-execve-aarch64=10" ;;
  python3.11) echo "python=3.11 pip" ;;
  python3.12) echo "python=3.12 pip" ;;
  python3.14) echo "python=3.14 pip" ;;
  node20) echo "nodejs=20" ;;
  gcc) echo "gxx=14 binutils make pkg-config sysroot_linux-64=2.28" ;;
  llama.cpp) echo "llama.cpp=9222=cpu*" ;;
  whisper.cpp) echo "whisper.cpp=1.8.3" ;;
  shaders) echo "glslang=16 libvulkan-headers" ;;
  lavapipe) echo "mesa-lavapipe libvulkan-loader vulkan-validation-layers" ;;
  esac
}

# The licences of an environment's packages lie in the installer's cache, which may be emptied.
keep_licences() {
  local record from name
  mkdir -p "$1/licenses"
  for record in "$1"/conda-meta/*.json; do
    from=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses
    name=${record##*/}
    [[ ! -d $from ]] || cp -r "$from" "$1/licenses/${name%-*-*}"
  done
}

conda_installer() { type -P micromamba mamba conda | head -n 1 || true; }

# Makes $conda/NAME for each NAME, and makes it again when its packages change.
need_conda() {
  local name prefix wanted installer
  for name; do
    prefix=$conda/$name wanted=$(conda_packages "$name")
    [[ -e $prefix/complete && $(<"$prefix/complete") == "$wanted" ]] && continue
    [[ $(uname -sm) == "Linux x86_64" ]] ||
      fail "conda-forge has these tools for x86-64 Linux alone. docs/building.md shows how to build with CMake here."
    installer=$(conda_installer)
    [[ $installer ]] ||
      fail "needs micromamba, mamba or conda on the PATH, to install from conda-forge: $(xargs <<<"$wanted")"
    echo "Installing $name into $prefix, once."
    rm -rf "$prefix"
    # shellcheck disable=SC2086
    "$installer" create -q -y -p "$prefix" --override-channels -c conda-forge $wanted ||
      fail "could not install from conda-forge: $(xargs <<<"$wanted")"
    keep_licences "$prefix"
    echo "$wanted" >"$prefix/complete"
  done
} >&2

# Builds XNNPACK and the like for one of the packages.
need_third_party() {
  local prefix=$cache/third-party/$1 options=(-DWITH_GTEST=ON) recipe
  [[ $1 == macos-* ]] && options=()
  [[ $1 == wasm ]] && options+=(-DWITH_XNNPACK=OFF)
  recipe=$(cksum <"$root/cmake/third-party/CMakeLists.txt")
  [[ -e $prefix/complete && $(<"$prefix/complete") == "$recipe" ]] && return
  echo "Building the dependencies for $1 into $prefix. That takes a few minutes, once."
  rm -rf "$prefix"
  "$root/scripts/build-xnnpack.sh" "$prefix" --toolchain "$root/cmake/toolchains/$1.cmake" "${options[@]}"
  echo "$recipe" >"$prefix/complete"
}
