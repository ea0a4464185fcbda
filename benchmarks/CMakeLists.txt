model_mlir_tool(micro-benchmarks micro.cpp LINK ModelMLIR::Runtime)
target_include_directories(micro-benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
model_mlir_tool(core-only core.cpp LINK ModelMLIR::RuntimeCore)
model_mlir_tool(endurance endurance.cpp LINK ModelMLIR::Runtime)
