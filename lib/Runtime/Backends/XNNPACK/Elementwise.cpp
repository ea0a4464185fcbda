// Elementwise operators, and the others that have neither weights nor windows.

#include "Backends/XNNPACK/XnnOperator.h"

namespace model_mlir::kernels {
namespace {

template <xnn_unary_operator Kind> class Unary : public XnnOperator {
  xnn_status create(const Call &call) override {
    xnn_unary_params params = {};
    if (Kind == xnn_unary_clamp)
      params.clamp = {call.attrs<ClampAttrs>().min, call.attrs<ClampAttrs>().max};
    else if (Kind == xnn_unary_elu)
      params.elu = {call.attrs<EluAttrs>().alpha};
    else if (Kind == xnn_unary_leaky_relu)
      params.leaky_relu = {call.attrs<LeakyReluAttrs>().alpha};
    return xnn_create_unary_elementwise_nc(Kind, xnn_datatype_fp32, xnn_datatype_fp32, &params,
                                           nullptr, nullptr, 0, &handle);
  }
  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    return xnn_reshape_unary_elementwise_nc(handle, call.output().size(), 1, 1, 1, pool);
  }
  xnn_status setup(const Call &call, void *) override {
    return xnn_setup_unary_elementwise_nc(handle, call.data(0), call.output().data);
  }
};

template <xnn_binary_operator Kind> class Binary : public XnnOperator {
  xnn_status create(const Call &) override {
    return xnn_create_binary_elementwise_nd(Kind, xnn_datatype_fp32, nullptr, nullptr, nullptr, 0,
                                            &handle);
  }
  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Shape &a = call.input(0).shape, &b = call.input(1).shape;
    return xnn_reshape_binary_elementwise_nd(handle, a.size(), sizesOf(a.span()).data(), b.size(),
                                             sizesOf(b.span()).data(), pool);
  }
  xnn_status setup(const Call &call, void *) override {
    return xnn_setup_binary_elementwise_nd(handle, call.data(0), call.data(1), call.output().data);
  }
};

class Softmax : public XnnOperator {
  xnn_status create(const Call &) override { return xnn_create_softmax_nc_f32(0, &handle); }
  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const size_t width = call.output().shape.back();
    return xnn_reshape_softmax_nc_f32(handle, width, width, width, call.output().size() / width,
                                      pool);
  }
  xnn_status setup(const Call &call, void *) override {
    return xnn_setup_softmax_nc_f32(handle, call.data(0), call.output().as());
  }
};

class Permute : public XnnOperator {
  xnn_status create(const Call &) override { return xnn_create_transpose_nd_x32(0, &handle); }
  xnn_status reshape(const Call &call, pthreadpool_t pool) override {
    const Shape &shape = call.input(0).shape;
    return xnn_reshape_transpose_nd_x32(handle, shape.size(), sizesOf(shape.span()).data(),
                                        sizesOf(call.attrs<PermuteAttrs>().perm).data(), pool);
  }
  xnn_status setup(const Call &call, void *) override {
    return xnn_setup_transpose_nd_x32(handle, call.data(0), call.output().data);
  }
};

} // namespace

XNNPACK_OPERATOR(Abs, abs, Unary<xnn_unary_abs>);
XNNPACK_OPERATOR(Ceil, ceil, Unary<xnn_unary_ceiling>);
XNNPACK_OPERATOR(Clamp, clamp, Unary<xnn_unary_clamp>);
XNNPACK_OPERATOR(Elu, elu, Unary<xnn_unary_elu>);
XNNPACK_OPERATOR(Floor, floor, Unary<xnn_unary_floor>);
XNNPACK_OPERATOR(Gelu, gelu, Unary<xnn_unary_gelu>);
XNNPACK_OPERATOR(HardSwish, hard_swish, Unary<xnn_unary_hardswish>);
XNNPACK_OPERATOR(LeakyRelu, leaky_relu, Unary<xnn_unary_leaky_relu>);
XNNPACK_OPERATOR(Neg, neg, Unary<xnn_unary_negate>);
XNNPACK_OPERATOR(Round, round, Unary<xnn_unary_bankers_rounding>);
XNNPACK_OPERATOR(Sigmoid, sigmoid, Unary<xnn_unary_sigmoid>);
XNNPACK_OPERATOR(Tanh, tanh, Unary<xnn_unary_tanh>);
XNNPACK_OPERATOR(Div, div, Binary<xnn_binary_divide>);
XNNPACK_OPERATOR(Max, max, Binary<xnn_binary_maximum>);
XNNPACK_OPERATOR(Min, min, Binary<xnn_binary_minimum>);
XNNPACK_OPERATOR(Mul, mul, Binary<xnn_binary_multiply>);
XNNPACK_OPERATOR(Sub, sub, Binary<xnn_binary_subtract>);
XNNPACK_OPERATOR(Softmax, softmax, Softmax);
XNNPACK_OPERATOR(Permute, permute, Permute);

} // namespace model_mlir::kernels
