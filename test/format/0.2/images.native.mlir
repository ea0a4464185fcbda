module {
  func.func @main(%arg0: tensor<?x3x7x6xf32> {model.dims = [#model.dim<"N">], model.name = "x"}) -> (tensor<?x4x4x3xf32> {model.name = "MaxPool_11:0"}, tensor<?x4x4x3xf32> {model.name = "AveragePool_12:0"}, tensor<?x2x15x10xf32> {model.name = "ConvTranspose_13:0"}, tensor<?x4x3x9xf32> {model.name = "Resize_14:0"}, tensor<?x5xf32> {model.name = "Softmax_18:0"}) {
    %0 = model.constant dense<[[[[-0.21843417, -0.025302032], [0.259920865, -0.141562536], [-0.23828952, 0.821625828]], [[6.944900e-01, -0.641324639], [0.175727531, -0.292828888], [-0.237166494, -0.236293837]], [[-0.972132503, 0.293168634], [-0.653876602, -0.331767589], [0.543415368, -0.306708932]]], [[[-0.802574694, 1.15518177], [0.364674687, -0.393596381], [0.403069675, 0.290142208]], [[-0.238188371, -0.0977529138], [0.0816699713, 0.282908916], [-0.646323085, -0.00360567984]], [[-0.235906571, -0.280599058], [0.688975453, -0.433808386], [0.0678653643, 1.53301835]]], [[[-0.0386725292, -0.502400517], [-1.00833035, -0.349983275], [-0.324300289, -0.73657155]], [[0.339019865, 0.602198123], [-0.250004202, 0.795350372], [0.680223107, -0.628069043]], [[0.501199126, -0.590841472], [-0.0761693195, -0.884255945], [-0.236107975, -0.481927127]]], [[[-1.55316842, 1.27621198], [-0.571139455, -0.162235931], [0.648457705, -0.610611677]], [[-0.172836259, 1.009550e-01], [0.427292109, -0.0194175187], [-0.244484529, 0.533162296]], [[0.880333662, -0.46081695], [0.099608995, 0.402358472], [-0.191001147, 0.426374227]]]]> : tensor<4x3x3x2xf32>
    %1 = model.constant dense<[1.000000e+00, 1.000000e+00, 5.000000e-01, 1.500000e+00]> : tensor<4xf32>
    %2:4 = model.delegate "native"(%arg0) : (tensor<?x3x7x6xf32>) -> (tensor<?x7x6x4xf32>, tensor<?x4x4x3xf32>, tensor<?x4x4x3xf32>, tensor<?x5xf32>) {
    ^bb0(%arg1: tensor<?x3x7x6xf32>):
      %7 = model.constant dense<[[[1.54941225]], [[1.10920763]], [[1.43019891]]]> : tensor<3x1x1xf32>
      %8 = model.constant dense<[[[-2.2270813]], [[-1.18240738]], [[0.279489279]]]> : tensor<3x1x1xf32>
      %9 = model.constant dense<"0x7B18E5BECBA4863EDFF646BED7772CBDD51603BE54E324BDC28775BE1D8B8A3DC206FBBCA04E10BEBE0B323EED2AD53D5783D6BD1737943CE735293DEA5479BD458512BED9108C3D393DA23DB6A435BE6BD900BE6C724D3E3468B4BDB057CCBC38A4CABC0F932D3D487F1A3E8727933EEA85B13E1A2B093E661F78BE4195813E525A69BE742C953E6DDB8C3DA86602BE779D843E3C1F6EBE0004ACBDE1F8193E9CB560BA168866BEC376503DEC5E013E3D63AB3E2C7577BD5EE57DBE0975C3BD4FAA8F3E87BB9B3DCCA8813D2A27C13EF06CA93D91D34BBDD1069C3EA21B82BE81CA7BBEDE19823EDA5D02BE1178F83DD3A0F93DEF44383E350FE53D231FD9BE9AAC1A3C061E7F3E7C0D243CFD4DC53E97B514BEB9BB063EE79A143D6E6FA63E7FD9453ED390F9BD6C8A62BD608AF3BDE2CF94BD2A229B3EE887B33EED0757BEC793AABDDEF010BE698201BDF848AC3C54E6443D52B953BED6B16EBC70444B3EA90C2C3E64521F3D00D7FD3C6A537CBEBACC083E70C7E6BD07860CBE7B7315BE062884BE41C4F43D04048C3E18198ABE67B7DDBE2B170F3E5620C63D6948983D0246263EAA0A433E243FE5BDF78E653E"> : tensor<4x3x3x3xf32>
      %10 = model.constant dense<[0.393794119, 0.42203933, 0.0377968065, -0.713386952]> : tensor<4xf32>
      %11 = model.constant dense<[[[[-0.0450150333], [-0.256504864], [-0.474247247]], [[0.0861509367], [-0.189516485], [-0.343268156]], [[-3.476670e-01], [0.0894723609], [0.119557321]]], [[[0.440819144], [-0.00463822298], [0.347279906]], [[0.467421621], [0.383388549], [-0.788434684]], [[0.409561247], [0.113206662], [0.141257122]]], [[[0.123742469], [0.127585724], [0.106471412]], [[-0.119637765], [-0.633878409], [-0.0363049097]], [[-0.26791063], [0.360054463], [-9.625550e-02]]], [[[0.027825119], [-2.832020e-01], [-0.170207486]], [[-0.00384435407], [-0.495125055], [0.100228369]], [[-0.0353574194], [-0.395239949], [-0.799410998]]]]> : tensor<4x3x3x1xf32>
      %12 = model.constant dense<[0.256526053, -0.148792014, -0.265004218, -0.118077315]> : tensor<4xf32>
      %13 = model.constant dense<[[[[0.908237993, -0.0249004848, 0.0433096327, -0.743536412]]], [[[0.823669552, 4.587440e-01, 0.533467412, 0.023836365]]], [[[0.458327383, 0.185473412, 0.306594551, -0.0760964826]]], [[[-0.73694396, 0.514427185, -0.967479825, -0.119968332]]]]> : tensor<4x1x1x4xf32>
      %14 = model.constant dense<[-0.102261245, -0.521430075, 0.306561559, -0.100164853]> : tensor<4xf32>
      %15 = model.constant_shape [-1, 4] : !model.shape<2>
      %16 = model.constant dense<[[-0.298598826, 0.0730049387, -0.371523559, 1.04907727, -0.314900786], [-0.202621058, -0.476657242, -0.154790133, -0.00262783887, 0.343365729], [-0.273017913, -0.0830806345, -0.633473277, -0.370025516, 1.23243463], [0.465658098, -0.349463463, -0.598102212, -0.4362939, -0.00970044732]]> : tensor<4x5xf32>
      %17 = model.constant dense<[0.015530739, -0.332888186, -0.57537359, 6.361070e-01, 0.201999873]> : tensor<5xf32>
      %18 = model.mul %arg1, %7 : (tensor<?x3x7x6xf32>, tensor<3x1x1xf32>) -> tensor<?x3x7x6xf32>
      %19 = model.add %18, %8 : (tensor<?x3x7x6xf32>, tensor<3x1x1xf32>) -> tensor<?x3x7x6xf32>
      %20 = model.permute %19 {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x3x7x6xf32>) -> tensor<?x7x6x3xf32>
      %21 = model.conv %20, %9, %10 {dilations = array<i64: 1, 1>, layout = "channels_last", min = 0.000000e+00 : f32, pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x7x6x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<?x7x6x4xf32>
      %22 = model.conv %21, %11, %12 {dilations = array<i64: 1, 1>, groups = 4 : i64, layout = "channels_last", max = 6.000000e+00 : f32, min = 0.000000e+00 : f32, pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x7x6x4xf32>, tensor<4x3x3x1xf32>, tensor<4xf32>) -> tensor<?x7x6x4xf32>
      %23 = model.conv %22, %13, %14 residual(%21) {dilations = array<i64: 1, 1>, layout = "channels_last", pads = array<i64: 0, 0, 0, 0>, strides = array<i64: 1, 1>} : (tensor<?x7x6x4xf32>, tensor<4x1x1x4xf32>, tensor<4xf32>, tensor<?x7x6x4xf32>) -> tensor<?x7x6x4xf32>
      %24 = model.max_pool %23 {dilations = array<i64: 1, 1>, kernel = array<i64: 3, 3>, layout = "channels_last", pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 2, 2>} : (tensor<?x7x6x4xf32>) -> tensor<?x4x3x4xf32>
      %25 = model.permute %24 {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x4x3x4xf32>) -> tensor<?x4x4x3xf32>
      %26 = model.avg_pool %23 {dilations = array<i64: 1, 1>, kernel = array<i64: 3, 3>, layout = "channels_last", pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 2, 2>} : (tensor<?x7x6x4xf32>) -> tensor<?x4x3x4xf32>
      %27 = model.permute %26 {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x4x3x4xf32>) -> tensor<?x4x4x3xf32>
      %28 = model.reduce_mean %23 {axes = array<i64: 1, 2>, keep_dims = true} : (tensor<?x7x6x4xf32>) -> tensor<?x1x1x4xf32>
      %29 = model.reshape %28, %15 : (tensor<?x1x1x4xf32>, !model.shape<2>) -> tensor<?x4xf32>
      %30 = model.linear %29, %16, %17 {weight_layout = "in_out"} : (tensor<?x4xf32>, tensor<4x5xf32>, tensor<5xf32>) -> tensor<?x5xf32>
      %31 = model.softmax %30 {axis = 1 : i64} : (tensor<?x5xf32>) -> tensor<?x5xf32>
      model.yield %23, %25, %27, %31 : tensor<?x7x6x4xf32>, tensor<?x4x4x3xf32>, tensor<?x4x4x3xf32>, tensor<?x5xf32>
    }
    %3 = model.conv_transpose %2#0, %0 {dilations = array<i64: 1, 2>, layout = "channels_last", model.reason = "native: the back end has no such operator", output_padding = array<i64: 0, 0>, pads = array<i64: 0, 0, 0, 0>, strides = array<i64: 2, 1>} : (tensor<?x7x6x4xf32>, tensor<4x3x3x2xf32>) -> tensor<?x15x10x2xf32>
    %4 = model.permute %3 {model.reason = "native: a region for it would hold no operator that the back end speeds up", perm = array<i64: 0, 3, 1, 2>} : (tensor<?x15x10x2xf32>) -> tensor<?x2x15x10xf32>
    %5 = model.resize %2#0 scales(%1) {axes = array<i64: 0, 3, 1, 2>, mode = "linear", model.reason = "native: the back end has no such operator"} : (tensor<?x7x6x4xf32>, tensor<4xf32>) -> tensor<?x3x9x4xf32>
    %6 = model.permute %5 {model.reason = "native: a region for it would hold no operator that the back end speeds up", perm = array<i64: 0, 3, 1, 2>} : (tensor<?x3x9x4xf32>) -> tensor<?x4x3x9xf32>
    return %2#1, %2#2, %4, %6, %2#3 : tensor<?x4x4x3xf32>, tensor<?x4x4x3xf32>, tensor<?x2x15x10xf32>, tensor<?x4x3x9xf32>, tensor<?x5xf32>
  }
}

