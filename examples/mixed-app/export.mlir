// Gives the model's function the name `encode`, and a wrapper that C can call.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.readonly}) {
    %main = transform.structured.match ops{["func.func"]} attributes {sym_name = "main"} in %module
        : (!transform.any_op) -> !transform.any_op
    %name = transform.param.constant "encode" -> !transform.any_param
    transform.annotate %main "sym_name" = %name : !transform.any_op, !transform.any_param
    transform.annotate %main "llvm.emit_c_interface" : !transform.any_op
    transform.yield
  }
}
