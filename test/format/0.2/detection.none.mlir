module {
  func.func @main(%arg0: tensor<1x2x5x5xf32> {model.name = "x"}, %arg1: tensor<4x2xf32> {model.name = "corners"}) -> (tensor<1x2x3x3xf32> {model.name = "GridSample_3:0"}, tensor<4x2x2x2xf32> {model.name = "RoiAlign_4:0"}, tensor<?x3xi64> {model.name = "NonMaxSuppression_6:0"}, tensor<1x2x4x4xf32> {model.name = "MaxPool_7:0"}, tensor<1x2x4x4xi64> {model.name = "MaxPool_7:1"}) {
    %0 = model.constant dense<5.000000e-01> : tensor<1xf32>
    %1 = model.constant dense<3> : tensor<1xi64>
    %2 = model.constant dense<[[[0.205815271, 0.521256685, -0.0642673299, 0.683231711]]]> : tensor<1x1x4xf32>
    %3 = model.constant dense<0> : tensor<4xi64>
    %4 = model.constant dense<[[[[0.0725903735, -0.076270774], [0.369748205, 0.0605641119], [-0.309268862, 0.208767012]], [[0.752864778, 0.546797454], [-0.406301737, -0.730591475], [-0.359847665, 0.0238595661]], [[-1.34235716, -0.126319423], [-0.719327092, -0.422774762], [-0.314228088, -0.182615981]]]]> : tensor<1x3x3x2xf32>
    %5 = model.constant dense<2.000000e+00> : tensor<f32>
    %6 = model.constant dense<0xFF800000> : tensor<f32>
    %7 = model.permute %arg0 {perm = array<i64: 0, 2, 3, 1>} : (tensor<1x2x5x5xf32>) -> tensor<1x5x5x2xf32>
    %8 = model.abs %arg1 : (tensor<4x2xf32>) -> tensor<4x2xf32>
    %9 = model.add %8, %5 : (tensor<4x2xf32>, tensor<f32>) -> tensor<4x2xf32>
    %10 = model.concat %8, %9 {axis = 1 : i64} : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<4x4xf32>
    %11 = model.grid_sample %arg0, %4 {mode = "linear"} : (tensor<1x2x5x5xf32>, tensor<1x3x3x2xf32>) -> tensor<1x2x3x3xf32>
    %12 = model.roi_align %arg0, %10, %3 {half_pixel = true, height = 2 : i64, sampling_ratio = 0 : i64, scale = 1.000000e+00 : f32, width = 2 : i64} : (tensor<1x2x5x5xf32>, tensor<4x4xf32>, tensor<4xi64>) -> tensor<4x2x2x2xf32>
    %13 = model.unsqueeze %10 {axes = array<i64: 0>} : (tensor<4x4xf32>) -> tensor<1x4x4xf32>
    %14 = model.non_max_suppression %13, %2, %1, %0, %6 : (tensor<1x4x4xf32>, tensor<1x1x4xf32>, tensor<1xi64>, tensor<1xf32>, tensor<f32>) -> tensor<?x3xi64>
    %15 = model.max_pool %7 {dilations = array<i64: 1, 1>, kernel = array<i64: 2, 2>, layout = "channels_last", pads = array<i64: 0, 0, 0, 0>, strides = array<i64: 1, 1>} : (tensor<1x5x5x2xf32>) -> tensor<1x4x4x2xf32>
    %16 = model.permute %15 {perm = array<i64: 0, 3, 1, 2>} : (tensor<1x4x4x2xf32>) -> tensor<1x2x4x4xf32>
    %17 = model.arg_max_pool %arg0 {dilations = array<i64: 1, 1>, kernel = array<i64: 2, 2>, pads = array<i64: 0, 0, 0, 0>, strides = array<i64: 1, 1>} : (tensor<1x2x5x5xf32>) -> tensor<1x2x4x4xi64>
    return %11, %12, %14, %16, %17 : tensor<1x2x3x3xf32>, tensor<4x2x2x2xf32>, tensor<?x3xi64>, tensor<1x2x4x4xf32>, tensor<1x2x4x4xi64>
  }
}

