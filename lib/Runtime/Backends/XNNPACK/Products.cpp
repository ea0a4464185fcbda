#include "Backends/XNNPACK/XnnOperator.h"
#include "Kernels/Strided.h"

#include <cstring>

namespace model_mlir::kernels {
namespace {

/// A weight that the region owns is packed once. Any other is packed into the workspace on each
/// run.
class Linear : public XnnOperator {
  static bool isStatic(const Call &call) { return call.owns(1) && (!call.has(2) || call.owns(2)); }

  xnn_status create(const Call &call) override {
    const auto &attrs = call.attrs<LinearAttrs>();
    const bool outFirst = attrs.weightLayout == WeightLayout::OutIn;
    const uint32_t flags = outFirst ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS;
    if (!isStatic(call))
      return xnn_create_dynamic_fully_connected_nc_f32(attrs.min, attrs.max, flags, &handle);
    const size_t in = call.input(1).shape[outFirst], out = call.input(1).shape[!outFirst];
    return xnn_create_fully_connected_nc_f32(in, out, in, out, weight, call.data(2), attrs.min,
                                             attrs.max, flags, nullptr,
                                             cacheFor(call, {'x', 'L', flags}), &handle);
  }

  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const size_t in = call.input(0).shape.back(), out = call.output().shape.back(),
                 rows = call.output().size() / out;
    return isStatic(call) ? xnn_reshape_fully_connected_nc_f32(handle, rows, pool)
                          : xnn_reshape_dynamic_fully_connected_nc_f32(handle, rows, in, out, in,
                                                                       out, &workspaceBytes,
                                                                       &workspaceAlignment, pool);
  }

  xnn_status setup(const Call &call, void *workspace) override {
    if (isStatic(call))
      return xnn_setup_fully_connected_nc_f32(handle, call.data(0), call.output().as());
    // Packing a transposed weight skips the padding after its last row, which kernels then read.
    constexpr int64_t kMostUnrolled = 16;
    if (call.attrs<LinearAttrs>().weightLayout == WeightLayout::InOut &&
        call.input(0).shape.back() % kMostUnrolled)
      std::memset(workspace, 0, workspaceBytes);
    return xnn_setup_dynamic_fully_connected_nc_f32(handle, workspace, call.data(0), call.data(1),
                                                    call.data(2), call.output().as());
  }
};

class Matmul : public XnnOperator {
  xnn_status create(const Call &) override {
    return xnn_create_batch_matrix_multiply_nc_f32(0, &handle);
  }

  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Shape &result = call.output().shape;
    const size_t rank = std::max<size_t>(result.size(), 3);
    auto padded = [&](const Shape &shape) {
      Shape sizes = Shape::filled(rank, 1);
      std::copy_backward(shape.begin(), shape.end(), sizes.end());
      return sizesOf(sizes.span());
    };
    return xnn_reshape_batch_matrix_multiply_nc_f32(
        handle, rank - 2, padded(call.input(0).shape).data(), padded(call.input(1).shape).data(),
        result[result.size() - 2], call.input(0).shape.back(), result.back(), &workspaceBytes,
        &workspaceAlignment, pool);
  }

  xnn_status setup(const Call &call, void *workspace) override {
    return xnn_setup_batch_matrix_multiply_nc_f32(handle, workspace, call.data(0), call.data(1),
                                                  call.output().as());
  }
};

} // namespace

XNNPACK_OPERATOR(Linear, linear, Linear);
XNNPACK_OPERATOR(Matmul, matmul, Matmul);

} // namespace model_mlir::kernels
