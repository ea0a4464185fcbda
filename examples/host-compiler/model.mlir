!pixels = tensor<1x2x2xf32>

func.func @main(%x: !pixels) -> !pixels {
  %weight = model.constant dense<[[[1., 1.]], [[1., -1.]]]> : tensor<2x1x2xf32>
  %two = model.constant dense<2.> : tensor<f32>
  %squares = "acme.square"(%x) : (!pixels) -> !pixels
  %mixed = model.conv %squares, %weight {layout = "channels_last", strides = array<i64: 1>,
      dilations = array<i64: 1>, pads = array<i64: 0, 0>} : (!pixels, tensor<2x1x2xf32>) -> !pixels
  %sums = tosa.add %mixed, %squares : (!pixels, !pixels) -> !pixels
  %bounded = model.clamp %sums {min = 2. : f32, max = 18. : f32} : (!pixels) -> !pixels
  %halves = model.div %bounded, %two : (!pixels, tensor<f32>) -> !pixels
  %whole = model.floor %halves : (!pixels) -> !pixels
  return %whole : !pixels
}
