// Sobel's edge detector: the strength of the gradient at each inner pixel of a batch of images.
func.func @main(%image: tensor<?x1x8x8xf32> {model.name = "image", model.dims = [#model.dim<"batch">]})
    -> (tensor<?x1x6x6xf32> {model.name = "strength"}) {
  %sobel = model.constant dense<[[[[-1., 0., 1.], [-2., 0., 2.], [-1., 0., 1.]]],
                                 [[[-1., -2., -1.], [0., 0., 0.], [1., 2., 1.]]]]> : tensor<2x1x3x3xf32>
  %gradient = model.conv %image, %sobel
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>}
      : (tensor<?x1x8x8xf32>, tensor<2x1x3x3xf32>) -> tensor<?x2x6x6xf32>
  %squares = model.mul %gradient, %gradient
      : (tensor<?x2x6x6xf32>, tensor<?x2x6x6xf32>) -> tensor<?x2x6x6xf32>
  %sum = model.reduce_sum %squares {axes = array<i64: 1>, keep_dims = true}
      : (tensor<?x2x6x6xf32>) -> tensor<?x1x6x6xf32>
  %strength = model.sqrt %sum : (tensor<?x1x6x6xf32>) -> tensor<?x1x6x6xf32>
  return %strength : tensor<?x1x6x6xf32>
}
