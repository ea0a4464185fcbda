module {
  func.func @main(%arg0: tensor<?x4x6xf32> {model.dims = [#model.dim<"N">], model.name = "x"}, %arg1: tensor<2xi64> {model.name = "index"}) -> (tensor<?x1x6xf32> {model.name = "ReduceMax_1:0"}, tensor<?x1x6xf32> {model.name = "ReduceMean_2:0"}, tensor<?x1x6xf32> {model.name = "ReduceMin_3:0"}, tensor<?x1x6xf32> {model.name = "ReduceProd_4:0"}, tensor<1x4x6xf32> {model.name = "ReduceSum_5:0"}, tensor<?x4x1xi64> {model.name = "ArgMax_6:0"}, tensor<1x4x6xi64> {model.name = "ArgMin_7:0"}, tensor<?x4x6xf32> {model.name = "CumSum_8:0"}, tensor<?x4x6xf32> {model.name = "Softmax_9:0"}, tensor<?x4x6xf32> {model.name = "LogSoftmax_10:0"}, tensor<?x4x2xf32> {model.name = "TopK_11:0"}, tensor<?x4x2xi64> {model.name = "TopK_11:1"}, tensor<3x?xi64> {model.name = "NonZero_13:0"}, tensor<?xf32> {model.name = "Unique_15:0"}, tensor<6x4x?xf32> {model.name = "Transpose_16:0"}, tensor<?x8xf32> {model.name = "Reshape_17:0"}, tensor<?x4x12xf32> {model.name = "Tile_18:0"}, tensor<?x5x9xf32> {model.name = "Pad_19:0"}, tensor<?x4x3xf32> {model.name = "Slice_20:0"}, tensor<?x8x6xf32> {model.name = "Concat_23:0"}, tensor<4x6xf32> {model.name = "Squeeze_25:0"}, tensor<?x2x6xf32> {model.name = "Gather_26:0"}, tensor<1x2x2xf32> {model.name = "GatherElements_27:0"}, tensor<1x6xf32> {model.name = "GatherND_28:0"}, tensor<?x4x6xf32> {model.name = "ScatterElements_29:0"}, tensor<?x4x6xf32> {model.name = "ScatterND_30:0"}, tensor<?xi64> {model.name = "Range_32:0"}, tensor<?x?xf32> {model.name = "ConstantOfShape_33:0"}, tensor<?x6x2xf32> {model.name = "DFT_36:0"}) {
    %0 = model.constant_shape [6] : !model.shape<1>
    %1 = model.constant dense<0.000000e+00> : tensor<f32>
    %2 = model.constant_shape [-2] : !model.shape<1>
    %3 = model.constant_shape [0] : !model.shape<1>
    %4 = model.constant_shape [0, 1, 2, 0, 0, 1] : !model.shape<6>
    %5 = model.constant_shape [1, 1, 2] : !model.shape<3>
    %6 = model.constant_shape [-1, 8] : !model.shape<2>
    %7 = model.constant_shape [-1, 1] : !model.shape<2>
    %8 = model.constant_shape [-1] : !model.shape<1>
    %9 = model.constant_shape [2] : !model.shape<1>
    %10 = model.constant_shape [1] : !model.shape<1>
    %11 = model.constant dense<[0.0513291433, -0.053931579, 0.261451453, 0.0428252891, -0.218686104, 0.147620559]> : tensor<6xf32>
    %12 = model.constant dense<[[[0, 3], [2, 1]]]> : tensor<1x2x2xi64>
    %13 = model.constant dense<[[[0.922067284, 0.66968739], [-0.497615963, -0.894788146]]]> : tensor<1x2x2xf32>
    %14 = model.constant dense<[[-0.254450709, 0.0168712605, -0.949189841, -0.0893213227, -5.086410e-01, -0.298946887]]> : tensor<1x6xf32>
    %15 = model.constant dense<0> : tensor<i64>
    %16 = model.constant dense<7> : tensor<i64>
    %17 = model.unsqueeze %arg1 {axes = array<i64: 0>} : (tensor<2xi64>) -> tensor<1x2xi64>
    %18 = model.reduce_max %arg0 {axes = array<i64: 1>, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<?x1x6xf32>
    %19 = model.reduce_mean %arg0 {axes = array<i64: 1>, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<?x1x6xf32>
    %20 = model.reduce_min %arg0 {axes = array<i64: 1>, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<?x1x6xf32>
    %21 = model.reduce_prod %arg0 {axes = array<i64: 1>, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<?x1x6xf32>
    %22 = model.reduce_sum %arg0 {axes = array<i64: 0>, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<1x4x6xf32>
    %23 = model.arg_max %arg0 {axis = 2 : i64, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<?x4x1xi64>
    %24 = model.arg_min %arg0 {axis = 0 : i64, keep_dims = true} : (tensor<?x4x6xf32>) -> tensor<1x4x6xi64>
    %25 = model.cumulate %arg0, %10 : (tensor<?x4x6xf32>, !model.shape<1>) -> tensor<?x4x6xf32>
    %26 = model.softmax %arg0 {axis = 2 : i64} : (tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %27 = model.log_softmax %arg0 {axis = 2 : i64} : (tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %values, %indices = model.top_k %arg0, %9 {axis = 2 : i64} : (tensor<?x4x6xf32>, !model.shape<1>) -> (tensor<?x4x2xf32>, tensor<?x4x2xi64>)
    %28 = model.clamp %arg0 {min = 0.000000e+00 : f32} : (tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %29 = model.non_zero %28 : (tensor<?x4x6xf32>) -> tensor<3x?xi64>
    %30 = model.round %arg0 : (tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
    %31 = model.reshape %30, %8 : (tensor<?x4x6xf32>, !model.shape<1>) -> tensor<?xf32>
    %32 = model.reshape %30, %7 : (tensor<?x4x6xf32>, !model.shape<2>) -> tensor<?x1xf32>
    %first, %inverse, %counts = model.unique %32 {sorted = true} : (tensor<?x1xf32>) -> (tensor<?xi64>, tensor<?xi64>, tensor<?xi64>)
    %33 = model.gather %31, %first {axis = 0 : i64} : (tensor<?xf32>, tensor<?xi64>) -> tensor<?xf32>
    %34 = model.permute %arg0 {perm = array<i64: 2, 1, 0>} : (tensor<?x4x6xf32>) -> tensor<6x4x?xf32>
    %35 = model.reshape %arg0, %6 : (tensor<?x4x6xf32>, !model.shape<2>) -> tensor<?x8xf32>
    %36 = model.tile %arg0, %5 : (tensor<?x4x6xf32>, !model.shape<3>) -> tensor<?x4x12xf32>
    %37 = model.pad %arg0, %4 {axes = array<i64: 0, 1, 2>, mode = "reflect"} : (tensor<?x4x6xf32>, !model.shape<6>) -> tensor<?x5x9xf32>
    %38 = model.slice %arg0, %8, %3, %2 {axes = array<i64: 2>} : (tensor<?x4x6xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<?x4x3xf32>
    %39 = model.compute_shape [d0, 4, 6] of %arg0[0] : (tensor<?x4x6xf32>) -> !model.shape<3>
    %40 = model.expand %11, %39 : (tensor<6xf32>, !model.shape<3>) -> tensor<?x4x6xf32>
    %41 = model.concat %arg0, %40 {axis = 1 : i64} : (tensor<?x4x6xf32>, tensor<?x4x6xf32>) -> tensor<?x8x6xf32>
    %42 = model.slice %arg0, %3, %10, %10 {axes = array<i64: 0>} : (tensor<?x4x6xf32>, !model.shape<1>, !model.shape<1>, !model.shape<1>) -> tensor<?x4x6xf32>
    %43 = model.squeeze %42 {axes = array<i64: 0>} : (tensor<?x4x6xf32>) -> tensor<4x6xf32>
    %44 = model.gather %arg0, %arg1 {axis = 1 : i64} : (tensor<?x4x6xf32>, tensor<2xi64>) -> tensor<?x2x6xf32>
    %45 = model.gather_elements %arg0, %12 {axis = 1 : i64} : (tensor<?x4x6xf32>, tensor<1x2x2xi64>) -> tensor<1x2x2xf32>
    %46 = model.gather_nd %arg0, %17 : (tensor<?x4x6xf32>, tensor<1x2xi64>) -> tensor<1x6xf32>
    %47 = model.scatter_elements %arg0, %12, %13 {axis = 2 : i64, reduction = "add"} : (tensor<?x4x6xf32>, tensor<1x2x2xi64>, tensor<1x2x2xf32>) -> tensor<?x4x6xf32>
    %48 = model.scatter_nd %arg0, %17, %14 : (tensor<?x4x6xf32>, tensor<1x2xi64>, tensor<1x6xf32>) -> tensor<?x4x6xf32>
    %49 = model.compute_shape [d0 * 24] of %arg0[0] : (tensor<?x4x6xf32>) -> tensor<i64>
    %50 = model.range %15, %49, %16 : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %51 = model.to_shape %arg1 : (tensor<2xi64>) -> !model.shape<2>
    %52 = model.expand %1, %51 : (tensor<f32>, !model.shape<2>) -> tensor<?x?xf32>
    %53 = model.reduce_sum %arg0 {axes = array<i64: 1>} : (tensor<?x4x6xf32>) -> tensor<?x6xf32>
    %54 = model.unsqueeze %53 {axes = array<i64: 2>} : (tensor<?x6xf32>) -> tensor<?x6x1xf32>
    %55 = model.dft %54, %0 {axis = 1 : i64} : (tensor<?x6x1xf32>, !model.shape<1>) -> tensor<?x6x2xf32>
    return %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %values, %indices, %29, %33, %34, %35, %36, %37, %38, %41, %43, %44, %45, %46, %47, %48, %50, %52, %55 : tensor<?x1x6xf32>, tensor<?x1x6xf32>, tensor<?x1x6xf32>, tensor<?x1x6xf32>, tensor<1x4x6xf32>, tensor<?x4x1xi64>, tensor<1x4x6xi64>, tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<?x4x2xf32>, tensor<?x4x2xi64>, tensor<3x?xi64>, tensor<?xf32>, tensor<6x4x?xf32>, tensor<?x8xf32>, tensor<?x4x12xf32>, tensor<?x5x9xf32>, tensor<?x4x3xf32>, tensor<?x8x6xf32>, tensor<4x6xf32>, tensor<?x2x6xf32>, tensor<1x2x2xf32>, tensor<1x6xf32>, tensor<?x4x6xf32>, tensor<?x4x6xf32>, tensor<?xi64>, tensor<?x?xf32>, tensor<?x6x2xf32>
  }
}

