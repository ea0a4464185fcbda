model_mlir_tool(custom-kernel-example main.cpp LINK ModelMLIR::Runtime)
