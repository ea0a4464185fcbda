model_mlir_compiler_library(Driver Diagnostics.cpp Estimates.cpp ReadModel.cpp Report.cpp Statistics.cpp
  WriteProgram.cpp
  LINK ModelMLIR::Conversion ModelMLIR::Import ModelMLIR::PTE ModelMLIR::Quantization ModelMLIR::Target)

file(READ ReportPage.html page)
file(CONFIGURE OUTPUT ReportPage.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ReportPage.html)
target_include_directories(ModelMLIRDriver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

model_mlir_compiler_library(Verify Execution.cpp Verify.cpp
  LINK ModelMLIR::Conversion ModelMLIR::Runtime ModelMLIR::Target ModelMLIR::Transforms)
