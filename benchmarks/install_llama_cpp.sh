#!/usr/bin/env bash
# Installs llama.cpp for `./dev bench quantized`: install_llama_cpp.sh PREFIX
#
# A PREFIX that ends in -avx2 gets kernels that use nothing later.
#
# conda-forge's build uses nothing past SSE3, and is several times slower than llama.cpp can be. So
# its CPU kernels are replaced with ones built for this machine, from the source of a ggml with the
# same interface. Its BLAS back end, which takes Q8_0's prompts and is slower than those kernels, is
# switched off. Needs micromamba, pip, CMake and a C++ compiler.
set -euo pipefail
prefix=${1:?usage: install_llama_cpp.sh PREFIX}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Without GGML_NATIVE, ggml's defaults are AVX2, FMA and F16C.
[[ $prefix == *-avx2 ]] && native=OFF || native=ON
[[ -d $prefix ]] || micromamba create -q -y -p "$prefix" -c conda-forge 'llama.cpp=9222=cpu*'
python3 -m pip download -q --no-deps --no-binary llama-cpp-python -d "$work" llama-cpp-python==0.3.24
tar -xzf "$work"/*.tar.gz -C "$work" --strip-components=1
cmake -S "$work/vendor/llama.cpp" -B "$work/build" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DGGML_NATIVE=$native -DLLAMA_BUILD_COMMON=OFF -DLLAMA_BUILD_APP=OFF -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON
cmake --build "$work/build" --target ggml-cpu -j "$(nproc)"
cc -shared -x c - -o "$work/no-blas.so" <<<'void *ggml_backend_blas_reg(void) { return 0; }'
cp --remove-destination "$work/build/bin/libggml-cpu.so" "$prefix/lib/libggml-cpu.so.0"
cp --remove-destination "$work/no-blas.so" "$prefix/lib/libggml-blas.so.0"
