module {
  func.func @main(%arg0: tensor<?x5xf32> {model.dims = [#model.dim<"N">], model.name = "x"}, %arg1: tensor<5xf32> {model.name = "y"}) -> (tensor<?x5xf32> {model.name = "Abs_7:0"}, tensor<?x5xf32> {model.name = "Acos_8:0"}, tensor<?x5xf32> {model.name = "Asin_9:0"}, tensor<?x5xf32> {model.name = "Asinh_10:0"}, tensor<?x5xf32> {model.name = "Atan_11:0"}, tensor<?x5xf32> {model.name = "Atanh_12:0"}, tensor<?x5xf32> {model.name = "Ceil_13:0"}, tensor<?x5xf32> {model.name = "Cos_14:0"}, tensor<?x5xf32> {model.name = "Cosh_15:0"}, tensor<?x5xf32> {model.name = "Elu_16:0"}, tensor<?x5xf32> {model.name = "Erf_17:0"}, tensor<?x5xf32> {model.name = "Floor_18:0"}, tensor<?x5xf32> {model.name = "Gelu_19:0"}, tensor<?x5xf32> {model.name = "HardSwish_20:0"}, tensor<?x5xf32> {model.name = "LeakyRelu_21:0"}, tensor<?x5xf32> {model.name = "Neg_22:0"}, tensor<?x5xf32> {model.name = "Relu_23:0"}, tensor<?x5xf32> {model.name = "Round_24:0"}, tensor<?x5xf32> {model.name = "Sigmoid_25:0"}, tensor<?x5xf32> {model.name = "Sign_26:0"}, tensor<?x5xf32> {model.name = "Sin_27:0"}, tensor<?x5xf32> {model.name = "Sinh_28:0"}, tensor<?x5xf32> {model.name = "Softplus_29:0"}, tensor<?x5xf32> {model.name = "Tan_30:0"}, tensor<?x5xf32> {model.name = "Add_31:0"}, tensor<?x5xf32> {model.name = "Sub_32:0"}, tensor<?x5xf32> {model.name = "Mul_33:0"}, tensor<?x5xf32> {model.name = "Max_34:0"}, tensor<?x5xf32> {model.name = "Min_35:0"}, tensor<?x5xf32> {model.name = "Pow_36:0"}, tensor<5xf32> {model.name = "Log_37:0"}, tensor<5xf32> {model.name = "Sqrt_38:0"}, tensor<5xf32> {model.name = "Acosh_40:0"}, tensor<?x5xf32> {model.name = "Div_41:0"}, tensor<?x5xf32> {model.name = "Mod_42:0"}, tensor<?x5xf32> {model.name = "Gelu_43:0"}, tensor<5xf32> {model.name = "Mul_45:0"}, tensor<?x5xf32> {model.name = "Div_48:0"}, tensor<?x5xi32> {model.name = "Div_49:0"}, tensor<?x5xi1> {model.name = "And_50:0"}, tensor<?x5xi1> {model.name = "Or_51:0"}, tensor<?x5xi1> {model.name = "Xor_53:0"}, tensor<?x5xi1> {model.name = "LessOrEqual_54:0"}, tensor<?x5xf32> {model.name = "Where_55:0"}, tensor<?x5xui8> {model.name = "BitShift_58:0"}, tensor<?x5xui8> {model.name = "BitShift_61:0"}) {
    %0 = model.constant dense<5.000000e+01> : tensor<f32>
    %1 = model.constant dense<[3, -4, 5, 7, -1]> : tensor<5xi32>
    %2 = model.constant dense<0.000000e+00> : tensor<f32>
    %3 = model.constant dense<2> : tensor<i32>
    %4 = model.constant dense<0> : tensor<i32>
    %5 = model.constant dense<1.000000e+00> : tensor<f32>
    %6 = model.constant dense<1> : tensor<ui8>
    %7 = model.tanh %arg0 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %8 = model.exp %arg1 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>) -> tensor<5xf32>
    %9 = model.mul %7, %0 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>, tensor<f32>) -> tensor<?x5xf32>
    %10 = model.cast %9 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xi32>
    %11 = model.less %7, %2 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>, tensor<f32>) -> tensor<?x5xi1>
    %12 = model.mod %10, %3 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xi32>, tensor<i32>) -> tensor<?x5xi32>
    %13 = model.equal %12, %4 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xi32>, tensor<i32>) -> tensor<?x5xi1>
    %14 = model.abs %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %15 = model.acos %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %16 = model.asin %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %17 = model.asinh %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %18 = model.atan %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %19 = model.atanh %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %20 = model.ceil %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %21 = model.cos %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %22 = model.cosh %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %23 = model.elu %7 {alpha = 1.000000e+00 : f32, model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %24 = model.erf %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %25 = model.floor %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %26 = model.gelu %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %27 = model.hard_swish %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %28 = model.leaky_relu %7 {alpha = 0.00999999977 : f32, model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %29 = model.neg %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %30 = model.clamp %7 {min = 0.000000e+00 : f32, model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %31 = model.round %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %32 = model.sigmoid %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %33 = model.sign %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %34 = model.sin %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %35 = model.sinh %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %36 = model.softplus %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %37 = model.tan %7 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %38 = model.add %8, %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %39 = model.sub %8, %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %40 = model.mul %8, %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %41 = model.max %8, %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %42 = model.min %8, %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %43 = model.pow %8, %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<?x5xf32>) -> tensor<?x5xf32>
    %44 = model.log %8 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>) -> tensor<5xf32>
    %45 = model.sqrt %8 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>) -> tensor<5xf32>
    %46 = model.add %8, %5 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>, tensor<f32>) -> tensor<5xf32>
    %47 = model.acosh %46 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<5xf32>) -> tensor<5xf32>
    %48 = model.div %7, %8 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>, tensor<5xf32>) -> tensor<?x5xf32>
    %49 = model.rem %7, %8 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>, tensor<5xf32>) -> tensor<?x5xf32>
    %50 = model.gelu_tanh %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %51 = model.silu %8 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<5xf32>) -> tensor<5xf32>
    %52 = model.exp %7 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %53 = model.rsqrt %52 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xf32>) -> tensor<?x5xf32>
    %54 = model.div %10, %1 {model.reason = "xnnpack: the elements are not f32"} : (tensor<?x5xi32>, tensor<5xi32>) -> tensor<?x5xi32>
    %55 = model.and %11, %13 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xi1>, tensor<?x5xi1>) -> tensor<?x5xi1>
    %56 = model.or %11, %13 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xi1>, tensor<?x5xi1>) -> tensor<?x5xi1>
    %57 = model.not %13 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xi1>) -> tensor<?x5xi1>
    %58 = model.xor %11, %57 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xi1>, tensor<?x5xi1>) -> tensor<?x5xi1>
    %59 = model.less_equal %10, %1 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xi32>, tensor<5xi32>) -> tensor<?x5xi1>
    %60 = model.where %11, %7, %8 {model.reason = "xnnpack: the back end has no such operator"} : (tensor<?x5xi1>, tensor<?x5xf32>, tensor<5xf32>) -> tensor<?x5xf32>
    %61 = model.abs %10 {model.reason = "xnnpack: the elements are not f32"} : (tensor<?x5xi32>) -> tensor<?x5xi32>
    %62 = model.cast %61 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xi32>) -> tensor<?x5xui8>
    %63 = model.shift_left %62, %6 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xui8>, tensor<ui8>) -> tensor<?x5xui8>
    %64 = model.shift_right %62, %6 {model.reason = "xnnpack: a region for it would hold no operator that the back end speeds up"} : (tensor<?x5xui8>, tensor<ui8>) -> tensor<?x5xui8>
    return %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %47, %48, %49, %50, %51, %53, %54, %55, %56, %58, %59, %60, %63, %64 : tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>, tensor<5xf32>, tensor<?x5xf32>, tensor<?x5xi32>, tensor<?x5xi1>, tensor<?x5xi1>, tensor<?x5xi1>, tensor<?x5xi1>, tensor<?x5xf32>, tensor<?x5xui8>, tensor<?x5xui8>
  }
}

